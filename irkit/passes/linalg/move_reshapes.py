"""Patterns that clear reshapes from between structured ops, so that the ops can fuse.

An op is rebuilt with its loops split to match the finer side of the reshape. Expansions thus move
towards the inputs and collapses towards the results. Loops only ever get finer, so this ends.
"""

import math
from collections.abc import Sequence

from irkit.dialects import linalg, tensor
from irkit.dialects.views import Groups
from irkit.ir import AffineMap, Expr, Value
from irkit.ir.affine import as_dim, dim, dims_in
from irkit.passes.linalg.restructure import accesses, is_static_on_tensors, over_other_loops
from irkit.rewrite import Rewriter, pattern

# The last axis of a reduction's result fills the vector lanes. Cutting it into pieces that are no
# multiple of this would idle lanes in the hot loop, which costs more than any fusion gains.
WHOLE_VECTORS = 16


@pattern(tensor.ExpandShape)
def expand_producer(op: tensor.ExpandShape, rewriter: Rewriter) -> Value | None:
    """generic(expand(generic(x))) -> generic(generic(expand(x)))"""
    producer = op.source.defined_by(linalg.Generic)
    feeds_generic = any(isinstance(user, linalg.Generic) for user in op.result.users)
    if not (producer and feeds_generic and op.source.sole_user and len(producer.results) == 1):
        return None
    splits_lanes = op.reassociation and len(op.reassociation[-1]) > 1
    if producer.reduction_loops and splits_lanes and op.result.shape[-1] % WHOLE_VECTORS:
        rewriter.decline("not moved above a reduction, whose vector lanes it would split")
        return None
    factors = _factors(producer, producer.output_maps[0], op.result, op.reassociation)
    if not factors:
        return None
    rewriter.location = producer.location
    (result,) = _split_loops(rewriter, producer, factors)
    return tensor.reshape(rewriter, result, op.result.shape)


@pattern(linalg.Generic)
def expand_consumer(op: linalg.Generic, rewriter: Rewriter) -> Sequence[Value] | None:
    """generic(collapse(generic(x))) -> collapse(generic(generic(x)))"""
    if op.reduction_loops:
        return None
    for value, map in zip(op.inputs, op.input_maps, strict=True):
        collapse = value.defined_by(tensor.CollapseShape)
        if not (collapse and collapse.source.defined_by(linalg.Generic)):
            continue
        is_only_use = value.sole_user and collapse.source.sole_user
        if is_only_use and (factors := _factors(op, map, collapse.source, collapse.reassociation)):
            return _split_loops(rewriter, op, factors)
    return None


def _factors(
    op: linalg.Generic, map: AffineMap, fine: Value, groups: Groups
) -> list[list[int]] | None:
    """What each loop splits into if the operand with `map` takes the shape of `fine`."""
    is_static = is_static_on_tensors(op) and fine.shaped_type.is_static
    if not is_static or map.positions is None or 1 in fine.shape:
        return None
    factors = [[extent] for extent in op.extents]
    for loop, group in zip(map.positions, groups, strict=True):
        factors[loop] = [fine.shape[axis] for axis in group]
    in_sums = dims_in(*(expr for each in op.maps for expr in each.results if as_dim(expr) is None))
    return None if any(len(factors[loop]) > 1 for loop in in_sums) else factors


def _split_loops(
    rewriter: Rewriter, op: linalg.Generic, factors: list[list[int]]
) -> Sequence[Value]:
    pieces: list[list[tuple[Expr, int]]] = []
    iterators: list[str] = []
    for kind, extents in zip(op.iterators, factors, strict=True):
        pieces.append([(dim(len(iterators) + i), extent) for i, extent in enumerate(extents)])
        iterators += [kind] * len(extents)
    loops = [
        sum(index * math.prod(extents[i + 1 :]) for i, (index, _) in enumerate(piece))
        for piece, extents in zip(pieces, factors, strict=True)
    ]
    operands = []
    for old, new in zip(accesses(op), accesses(op, loops), strict=True):
        axes: list[tuple[Expr, int]] = []
        for old_index, new_index, size in zip(old.indices, new.indices, old.shape, strict=True):
            loop = as_dim(old_index)
            axes += [(new_index, size)] if loop is None else pieces[loop]
        operands.append(old.reshaped(rewriter, axes))
    return over_other_loops(rewriter, op, operands, iterators, loops)

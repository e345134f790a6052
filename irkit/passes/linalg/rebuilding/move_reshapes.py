"""Patterns that clear reshapes from between structured ops, so that the ops can fuse.

An op is rebuilt with its loops split to match the finer side of the reshape. Expansions thus move
towards the inputs and collapses towards the results. Loops only ever get finer, so this ends.
"""

import math
from collections.abc import Sequence

from irkit.analysis.operands import accesses, has_work_on_tensors, is_broadcast
from irkit.analysis.selectors import would_lose_selectors
from irkit.analysis.widening import widening_in
from irkit.dialects import linalg, tensor
from irkit.dialects.reshaping import reshape
from irkit.dialects.shapes import sizes_of
from irkit.dialects.views import Groups, Reshape
from irkit.ir import DYNAMIC, AffineMap, Builder, Expr, Value
from irkit.ir.affine import as_dim, dim, dims_in
from irkit.passes.general.canonicalizations.tensor import merge_reshapes, reshape_of_empty
from irkit.rewrite import Rewriter, pattern
from irkit.transforms.restructure import blank_like, over_other_loops

# The last axis of a reduction's result fills the vector lanes. Cutting it into pieces that are no
# multiple of this would idle lanes in the hot loop, which costs more than any fusion gains.
WHOLE_VECTORS = 16

# Grouped-query attention repeats the heads of its keys. A step of a decoder reads each element so
# seldom that the copy takes longer than the contraction. With more queries it is better to keep the
# loops whole, which lets the softmax share the kernel.
MAX_READS = 32

Splits = dict[int, tuple[int, ...]]
"""For each loop to be split, the axes of the finer shape that it becomes."""


@pattern(tensor.ExpandShape)
def expand_producer(op: tensor.ExpandShape, rewriter: Rewriter) -> Value | None:
    """generic(expand(generic(x))) -> generic(generic(expand(x)))"""
    producer = op.source.defined_by(linalg.Generic)
    # The groups of narrow weights cut up the loops of their matmul alone.
    users = (user for user in op.result.users if isinstance(user, linalg.Generic))
    feeds_generic = any(not widening_in(user) for user in users)
    if not (producer and feeds_generic and op.source.sole_user and len(producer.results) == 1):
        return None
    splits_lanes = op.reassociation and len(op.reassociation[-1]) > 1
    if producer.reduction_loops and splits_lanes and not _fills_vectors(op.result.shape[-1]):
        rewriter.decline("not moved above a reduction, whose vector lanes it would split")
        return None
    splits = _splits(producer, producer.output_maps[0], op.result, op.reassociation)
    if not splits:
        return None
    rewriter.location = producer.location
    (result,) = _split_loops(rewriter, producer, splits, op.result)
    return reshape(rewriter, result, sizes_of(rewriter, op.result))


def _fills_vectors(size: int) -> bool:
    return size != DYNAMIC and size % WHOLE_VECTORS == 0


@pattern(linalg.Generic)
def expand_consumer(op: linalg.Generic, rewriter: Rewriter) -> Sequence[Value] | None:
    """generic(collapse(generic(x))) -> collapse(generic(generic(x)))"""
    for value, map in zip(op.inputs, op.input_maps, strict=True):
        collapse = value.defined_by(tensor.CollapseShape)
        producer = collapse.source.defined_by(linalg.Generic) if collapse else None
        if not collapse or not producer or would_lose_selectors(producer, op, map):
            continue
        if op.reduction_loops:
            pays = is_broadcast(producer) and _reads_seldom(op, map)
        else:
            pays = bool(value.sole_user and collapse.source.sole_user)
        splits = _splits(op, map, collapse.source, collapse.reassociation) if pays else None
        if splits and splits.keys().isdisjoint(op.reduction_loops):
            return _split_loops(rewriter, op, splits, collapse.source)
    return None


def _reads_seldom(op: linalg.Generic, map: AffineMap) -> bool:
    """Whether it is a contraction to which a copy of the operand with `map` would be a burden."""
    others = (n for loop, n in enumerate(op.extents) if loop not in (map.positions or ()))
    return len(op.inputs) == 2 and math.prod(n for n in others if n != DYNAMIC) <= MAX_READS


def _splits(op: linalg.Generic, map: AffineMap, fine: Value, groups: Groups) -> Splits | None:
    """How the loops split if the operand with `map` takes the shape of `fine`, if they can."""
    if not has_work_on_tensors(op) or map.positions is None or 1 in fine.shape:
        return None
    pairs = zip(map.positions, groups, strict=True)
    splits = {loop: group for loop, group in pairs if len(group) > 1}
    in_sums = dims_in(*(expr for each in op.maps for expr in each.results if as_dim(expr) is None))
    # The place along a split loop is affine in its pieces only if the inner ones have static sizes.
    counted = {index.loop for index in op.walk(linalg.Index)} & splits.keys()
    is_affine = all(fine.shape[axis] != DYNAMIC for loop in counted for axis in splits[loop][1:])
    return splits if is_affine and in_sums.isdisjoint(splits) else None


def _split_loops(b: Builder, op: linalg.Generic, splits: Splits, fine: Value) -> Sequence[Value]:
    sizes = sizes_of(b, fine)
    pieces: dict[int | None, list[tuple[Expr, Expr]]] = {}
    loops: list[Expr] = []
    iterators: list[str] = []
    for loop, kind in enumerate(op.iterators):
        first = len(iterators)
        iterators += [kind] * len(splits.get(loop, [loop]))
        loops.append(dim(first))
        if loop in splits:
            pieces[loop] = [(dim(first + i), sizes[axis]) for i, axis in enumerate(splits[loop])]
            for index, size in pieces[loop][1:]:
                loops[loop] = loops[loop] * size + index
    operands = []
    for old, new in zip(accesses(op), accesses(op, loops), strict=True):
        axes: list[tuple[Expr, Expr]] = []
        for before, after, size in zip(old.indices, new.indices, old.sizes(b), strict=True):
            axes += pieces.get(as_dim(before), [(after, size)])
        operands.append(old.reshaped(b, axes))
    return over_other_loops(b, op, operands, iterators, loops)


@pattern(tensor.CollapseShape, tensor.ExpandShape)
def reshape_of_fill(op: Reshape, rewriter: Rewriter) -> Value | None:
    """reshape(fill(x)) -> fill(x)"""
    if not op.source.defined_by(linalg.Fill):
        return None
    return blank_like(rewriter, op.source, sizes_of(rewriter, op.result))


ABSORB_RESHAPES = merge_reshapes, reshape_of_empty, reshape_of_fill
"""Patterns that clear away the reshapes with which `over_other_loops` surrounds an op."""

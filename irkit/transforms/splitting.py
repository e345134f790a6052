"""Computing a reduction in independent parts, and combining those."""

from irkit.analysis.extents import extents_of
from irkit.analysis.footprints import why_not_tileable
from irkit.analysis.operands import Access, accesses
from irkit.dialects import linalg
from irkit.dialects.reshaping import reshape
from irkit.dialects.shapes import sizes_of
from irkit.expressions.sizes import inserted
from irkit.ir import DYNAMIC, Builder, Expr
from irkit.ir.affine import as_dim, dim, dims_in
from irkit.transforms.illegal import Illegal
from irkit.transforms.partial_results import (
    accumulators_along,
    combine_parts,
    neutral_accumulators,
    peel_tail,
    replace_and_tidy,
    why_not_in_parts,
)
from irkit.transforms.restructure import rebuilt


def why_not_splittable(op: linalg.Structured, loop: int, parts: int) -> str | None:
    if loop not in op.reduction_loops or parts < 1:
        return "it needs a reduction loop, and a positive number of parts"
    if reason := why_not_in_parts(op, loop) or why_not_tileable(op, loop, 1):
        return reason
    if op.extents[loop] != DYNAMIC:
        return f"it has fewer than {parts} terms" if op.extents[loop] < parts else None
    indices = (index for map in op.maps for index in map.results if loop in dims_in(index))
    is_counted = any(index.loop == loop for index in op.walk(linalg.Index))
    if is_counted or any(as_dim(index) is None for index in indices):
        return "it computes with its place along a loop of unknown length"
    return None


def split_reduction(
    op: linalg.Structured,
    loop: int,
    parts: int,
    *,
    position: int = 0,
    axis: int = 0,
    interleaved: bool = False,
) -> linalg.Generic:
    """Replace `op` by partial results and their combination.

    Returns the op for the partial results. It has a new loop at `position` that counts the parts,
    which lie along `axis` of its results. Neighbouring terms are in the same part, unless they are
    `interleaved`.
    """
    if reason := why_not_splittable(op, loop, parts):
        raise Illegal(op, f"reduction not split: {reason}")
    ranks = [len(op.outputs[i].shape) for i in accumulators_along(op, loop)]
    if not 0 <= position <= len(op.iterators) or not 0 <= axis <= min(ranks, default=axis):
        raise Illegal(op, "reduction not split: its results have no such axis for the parts")
    length = extents_of(Builder.before(op), op)[loop] // parts
    op = peel_tail(op, loop, length * parts)
    b, accumulators, count = Builder.before(op), accumulators_along(op, loop), len(op.inputs)
    loops: list[Expr] = [dim(old + (old >= position)) for old in range(len(op.iterators))]
    part, term = dim(position), loops[loop]
    loops[loop] = term * parts + part if interleaved else term + part * length
    pieces = [(term, length), (part, parts)] if interleaved else [(part, parts), (term, length)]

    operands = []
    for number, (old, new) in enumerate(zip(accesses(op), accesses(op, loops), strict=True)):
        if number - count in accumulators:
            start = neutral_accumulators(b, op, number - count, inserted(old.sizes(b), axis, parts))
            operands.append(Access(start, inserted(new.indices, axis, part)))
            continue
        axes: list[tuple[Expr, Expr]] = []
        for before, after, size in zip(old.indices, new.indices, old.sizes(b), strict=True):
            axes += pieces if as_dim(before) == loop else [(after, size)]
        operands.append(old.reshaped(b, axes))

    partial = rebuilt(b, op, operands, inserted(op.iterators, position, linalg.PARALLEL), loops)
    results = [
        combine_parts(b, op, i, new, axis)
        if i in accumulators
        else reshape(b, new, sizes_of(b, old))
        for i, (new, old) in enumerate(zip(partial.results, op.results, strict=True))
    ]
    replace_and_tidy(op, results)
    return partial

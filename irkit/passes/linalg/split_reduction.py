"""`linalg-split-reduction`: compute a long reduction in parts that threads can share.

    %sum = linalg.generic ins(%x : tensor<4096xf32>) outs(%start : tensor<f32>) { addf }

with 8 parts becomes

    %rows = tensor.expand_shape %x into tensor<8x512xf32>
    %partial = linalg.generic ins(%rows) outs(%zeros : tensor<8xf32>) { addf }
    %sum = linalg.generic ins(%partial) outs(%start : tensor<f32>) { addf }

Terms that do not fill the parts evenly are added by one more op. The parts are fixed at compile
time, so the result does not depend on which thread runs which.
"""

import math

from irkit.dialects import linalg
from irkit.dialects.reshaping import reshape
from irkit.dialects.shapes import sizes_of
from irkit.ir import DYNAMIC, Builder, Expr, Op, remark
from irkit.ir.affine import as_dim, ceildiv, dim, dims_in
from irkit.passes.linalg.analyses.extents import extents_assumed, extents_of
from irkit.passes.linalg.analyses.strides import bytes_touched, read_inputs
from irkit.passes.linalg.analyses.sweeps import is_sweep, sweeps_columns
from irkit.passes.linalg.rebuilding.partial_results import (
    combine_parts,
    neutral_totals,
    peel_tail,
    replace_and_tidy,
    totals_along,
    why_not_in_parts,
)
from irkit.passes.linalg.rebuilding.restructure import Access, accesses, generic_over, inline_body
from irkit.passes.linalg.tiling.tiles import why_not_tileable
from irkit.passes.linalg.vectors.accumulation import MAX_CHAIN
from irkit.passes.schedule.attribute import SCHEDULE
from irkit.passes.schedule.tasks import TASKS_PER_THREAD, near_divisor, threads_for
from irkit.passes.schedule.weights import constant_origin
from irkit.passes.target import Target, target_of
from irkit.rewrite import Pass, register_pass

# Partial results are written and read once more. With so many terms in each, that does not show.
MIN_TERMS_PER_PART = 32

# A part of a product adds at least so many terms in registers.
MIN_DEPTH = 256

# With this many independent results for each thread, a reduction needs no parts.
ENOUGH_TASKS_PER_THREAD = 4


def why_not_splittable(op: linalg.Structured, loop: int, parts: int) -> str | None:
    if reason := why_not_in_parts(op, loop) or why_not_tileable(op, loop, 1):
        return reason
    if op.extents[loop] != DYNAMIC:
        return f"it has fewer than {parts} terms" if op.extents[loop] < parts else None
    indices = (index for map in op.maps for index in map.results if loop in dims_in(index))
    is_counted = any(index.loop == loop for index in op.walk(linalg.Index))
    if is_counted or any(as_dim(index) is None for index in indices):
        return "it computes with its place along a loop of unknown length"
    return None


def split_reduction(op: linalg.Structured, loop: int, parts: int) -> linalg.Generic:
    """Replace `op` by partial results and their combination. `why_not_splittable` must allow it.

    Returns the op for the partial results. Its first loop counts the parts, and the loops of `op`
    follow.
    """
    length = extents_of(Builder.before(op), op)[loop] // parts
    op = peel_tail(op, loop, length * parts)
    b, totals, count = Builder.before(op), totals_along(op, loop), len(op.inputs)
    loops: list[Expr] = [dim(old + 1) for old in range(len(op.iterators))]
    loops[loop] += dim(0) * length
    pieces = [(dim(0), parts), (dim(loop + 1), length)]

    operands = []
    for position, (old, new) in enumerate(zip(accesses(op), accesses(op, loops), strict=True)):
        if position - count in totals:
            start = neutral_totals(b, op, position - count, [parts, *old.sizes(b)])
            operands.append(Access(start, (dim(0), *new.indices)))
            continue
        axes: list[tuple[Expr, Expr]] = []
        for before, after, size in zip(old.indices, new.indices, old.sizes(b), strict=True):
            axes += pieces if as_dim(before) == loop else [(after, size)]
        operands.append(old.reshaped(b, axes))

    partial = generic_over(
        b,
        operands[:count],
        operands[count:],
        [linalg.PARALLEL, *op.iterators],
        lambda b, elements: inline_body(b, op, elements, loops),
    )
    results = [
        combine_parts(b, op, i, new, 0) if i in totals else reshape(b, new, sizes_of(b, old))
        for i, (new, old) in enumerate(zip(partial.results, op.results, strict=True))
    ]
    replace_and_tidy(op, results)
    return partial


def _parts_of_product(op: linalg.Structured, target: Target) -> int:
    """One for each thread, if they would otherwise all read the smaller input, or lack tiles.

    A layer with constant weights gains more from keeping its epilogue in registers.
    """
    extents, threads = extents_assumed(op), threads_for([op], target)
    read = read_inputs(op)
    if len(read) < 2 or math.prod(extents[i] for i in op.reduction_loops) < threads * MIN_DEPTH:
        return 1
    results, smaller = bytes_touched(op, len(op.inputs)), min(bytes_touched(op, i) for i in read)
    lacks_tiles = results < threads * target.registers * target.vector_bytes
    has_weights = any(constant_origin(op.inputs[position]) for position in read)
    rereads = not has_weights and smaller > max(2 * results, target.l2_bytes // 2)
    return threads if lacks_tiles or rereads else 1


def _parts_wanted(op: linalg.Structured, target: Target) -> int:
    """Enough for the threads, and for no total that waits in memory to take too many terms."""
    if not is_sweep(op):
        return _parts_of_product(op, target)
    extents, threads = extents_assumed(op), threads_for([op], target)
    terms = math.prod(extents[loop] for loop in op.reduction_loops)
    # Threads that divided the columns would each read a piece of every row.
    independent = op.parallel_loops[:-1] if sweeps_columns(op) else op.parallel_loops
    tasks = math.prod(extents[loop] for loop in independent)
    lacks_tasks = threads > 1 and tasks < ENOUGH_TASKS_PER_THREAD * threads
    parts = ceildiv(threads * TASKS_PER_THREAD, tasks) if lacks_tasks else 1
    if sweeps_columns(op):
        parts = max(parts, ceildiv(terms, MAX_CHAIN // 2))
    return int(min(parts, terms // MIN_TERMS_PER_PART))


def _split_for(op: linalg.Structured, target: Target) -> None:
    """Split the outermost loops, so that each part reads one stretch of memory."""
    wanted = _parts_wanted(op, target)
    loop = next((loop for loop in op.reduction_loops if op.extents[loop] > 1), None)
    if wanted < 2 or loop is None:
        return
    extent = op.extents[loop]
    parts = near_divisor(extent, min(wanted, extent))
    if (partial := _try_split(op, loop, parts)) and parts == extent and is_sweep(partial):
        _split_for(partial, target)


def _try_split(op: linalg.Structured, loop: int, parts: int) -> linalg.Generic | None:
    if reason := why_not_splittable(op, loop, parts):
        remark(f"reduction not split: {reason}", op.location)
        return None
    return split_reduction(op, loop, parts)


@register_pass("linalg-split-reduction")
class SplitReduction(Pass):
    """Split reductions that have too few results to keep the target's threads busy."""

    parts: int = 0  # split the first reduction loop of every op into so many, whatever the target

    def run(self, root: Op) -> None:
        target = target_of(root)
        for op in root.walk(linalg.Structured):
            if not op.reduction_loops or SCHEDULE in op.attributes:
                continue
            if self.parts > 1:
                _try_split(op, op.reduction_loops[0], self.parts)
            elif not self.parts:
                _split_for(op, target)

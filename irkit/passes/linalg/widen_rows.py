"""`linalg-widen-rows`: take several short rows as one, so that they fill whole vectors.

    %y = linalg.generic ins(%x : tensor<800x3xf32>, %scale : tensor<3xf32>) { mulf }

for vectors of 8 becomes

    %scales = linalg.generic ins(%scale) outs(... : tensor<8x3xf32>)
    %y = linalg.generic ins(%x : tensor<100x24xf32>, %scales : tensor<24xf32>) { mulf }

with reshapes around it. A sum of the rows likewise gets 24 accumulators, which are then added up to
3. Where it is the rows that have operands or accumulators of their own, as the groups of a group
norm do, those are repeated along the rows instead, and all rows become one.
"""

import math
from collections.abc import Sequence

from irkit.analysis.extents import extents_assumed
from irkit.analysis.operands import Access, accesses
from irkit.analysis.sweeps import is_sweep, swept_map
from irkit.analysis.vectorizability import lanes_for, why_not_unrollable
from irkit.dialects import linalg, tensor
from irkit.dialects.conventions import SCHEDULE
from irkit.dialects.reshaping import reshape
from irkit.dialects.shapes import sizes_of
from irkit.expressions.sizes import inserted
from irkit.ir import DYNAMIC, AffineMap, Builder, Expr, Op, Value, remark
from irkit.ir.affine import dim, dims, dims_in
from irkit.passes.fusion.groups import groups_in
from irkit.passes.linalg.collapse_loops import is_contiguous
from irkit.passes.linalg.rebuilding.move_reshapes import ABSORB_RESHAPES
from irkit.rewrite import Pass, apply_greedily, register_pass
from irkit.targets.cpu import target_of
from irkit.transforms.partial_results import (
    accumulators_along,
    combine_parts,
    neutral_accumulators,
    peel_tail,
    replace_and_tidy,
    why_not_in_parts,
)
from irkit.transforms.restructure import rebuilt

# In a row of this many vectors, one that is partly empty costs little.
LONG_ROW_VECTORS = 4

# Each vector of accumulators waits for its last addition. So many of them keep up with the L2
# cache.
MIN_ACCUMULATOR_VECTORS = 3

# Repeating the operands and adding up the accumulators has to be spread over this many wide rows.
MIN_WIDE_ROWS = 8


def _rows_to_join(op: linalg.Generic, columns: int) -> int:
    """How many rows together fill whole vectors; 1 if the rows are best left alone."""
    lanes = lanes_for([op], target_of(op))
    if columns == DYNAMIC or columns >= LONG_ROW_VECTORS * lanes:
        return 1
    rows = lanes // math.gcd(lanes, columns)
    while op.reduction_loops and rows * columns < MIN_ACCUMULATOR_VECTORS * lanes:
        rows *= 2
    return rows


def _why_not_reshape(op: linalg.Generic, row: int, column: int) -> str | None:
    if any(index.loop in (row, column) for index in op.walk(linalg.Index)):
        return "it computes with its position"
    for access in accesses(op):
        has_rows = access.indices[-2:] == (dim(row), dim(column))
        if has_rows and not is_contiguous((access.value, len(access.indices) - 2)):
            return "an operand has gaps between its rows"
    return None


def _why_not_widen(op: linalg.Generic, row: int, column: int, rows: int) -> str | None:
    if op.extents[row] < rows * MIN_WIDE_ROWS:
        return "it is not known to have enough rows"
    for position, access in enumerate(accesses(op)):
        ending = tuple(dim(loop) for loop in (row, column) if loop in dims_in(*access.indices))
        runs_along = ending[-1:] == (dim(column),) and access.indices[-len(ending) :] == ending
        if (ending or position >= len(op.inputs)) and not runs_along:
            return "an operand does not run along the rows"
    return _why_not_reshape(op, row, column) or why_not_in_parts(op, row)


def _widen(op: linalg.Structured, row: int, column: int, rows: int) -> None:
    """Every `rows` rows become one. Those that are left over go to an op of their own."""
    op = peel_tail(op, row, op.extents[row] // rows * rows)
    b, count, accumulators = Builder.before(op), len(op.inputs), accumulators_along(op, row)
    wide: dict[Expr, Expr] = {
        dim(row): op.extents[row] // rows,
        dim(column): op.extents[column] * rows,
    }

    operands = []
    for position, access in enumerate(accesses(op)):
        value = access.value
        axes = zip(access.indices, access.sizes(b), strict=True)
        sizes = [wide.get(index, size) for index, size in axes]
        if position - count in accumulators:
            value = neutral_accumulators(b, op, position - count, sizes)
        elif dim(column) in access.indices:
            if dim(row) not in access.indices:
                value = _repeat(b, value, len(sizes) - 1, rows)
            value = reshape(b, value, sizes)
        operands.append(Access(value, access.indices))
    widened = rebuilt(b, op, operands, op.iterators, dims(len(op.iterators)))
    _replace(b, op, widened, accumulators, depth=1, parts=rows)


def _why_not_merge(op: linalg.Generic, row: int, column: int) -> str | None:
    extents = extents_assumed(op)
    if row in op.reduction_loops or DYNAMIC in (op.extents[row], op.extents[column]):
        return "its rows are summed, or their number is not known"
    for access in accesses(op):
        used = dims_in(*access.indices)
        ending = tuple(dim(loop) for loop in (row, column) if loop in used)
        if ending and (ending[0] != dim(row) or access.indices[-len(ending) :] != ending):
            return "an operand does not run along the rows"
        uses = math.prod(size for loop, size in enumerate(extents) if loop not in {*used, column})
        if len(ending) == 1 and uses < MIN_WIDE_ROWS:
            return "an operand is too large to repeat"
    return _why_not_reshape(op, row, column) or why_not_in_parts(op, column)


def _merge(op: linalg.Generic, row: int, column: int) -> None:
    """The loop over the rows takes in the one along them."""
    b, count, columns = Builder.before(op), len(op.inputs), op.extents[column]
    kept = [loop for loop in range(len(op.iterators)) if loop != column]
    loops: list[Expr] = [dim(kept.index(i)) if i in kept else 0 for i in range(len(op.iterators))]
    accumulators = accumulators_along(op, column)

    operands = []
    for position, (old, new) in enumerate(zip(accesses(op), accesses(op, loops), strict=True)):
        if dim(row) not in old.indices:
            operands.append(new)
            continue
        axis = old.indices.index(dim(row))
        sizes = [*old.sizes(b)[:axis], op.extents[row] * columns]
        if position - count in accumulators:
            value = neutral_accumulators(b, op, position - count, sizes)
        elif dim(column) in old.indices:
            value = reshape(b, old.value, sizes)
        else:
            value = reshape(b, _repeat(b, old.value, axis + 1, columns), sizes)
        operands.append(Access(value, new.indices[: axis + 1]))

    merged = rebuilt(b, op, operands, [op.iterators[loop] for loop in kept], loops)
    _replace(b, op, merged, accumulators, depth=0, parts=columns)


def _replace(
    b: Builder, op: linalg.Structured, wide: Op, accumulators: Sequence[int], depth: int, parts: int
) -> None:
    """The partial accumulators of `wide` lie along a further axis, with `depth` axes after it."""
    results = []
    for output, (old, new) in enumerate(zip(op.results, wide.results, strict=True)):
        if output in accumulators:
            axis = old.shaped_type.rank - depth
            partial = reshape(b, new, inserted(sizes_of(b, old), axis, parts))
            results.append(combine_parts(b, op, output, partial, axis))
        else:
            results.append(reshape(b, new, sizes_of(b, old)))
    replace_and_tidy(op, results)


def _repeat(b: Builder, value: Value, axis: int, count: int) -> Value:
    """`value` with a new axis, along which it does not change."""
    blank = tensor.empty(b, inserted(sizes_of(b, value), axis, count), value.shaped_type.element)
    rank = blank.shaped_type.rank
    old_axes = [each for each in range(rank) if each != axis]
    maps = [AffineMap.projection(rank, old_axes), AffineMap.identity(rank)]
    iterators = [linalg.PARALLEL] * rank
    return linalg.generic(b, [value], [blank], maps, iterators, lambda _, x: x[:1]).results[0]


def _widen_if_short(op: linalg.Generic) -> bool:
    swept = swept_map(op) if is_sweep(op) or not op.reduction_loops else None
    if not swept or len(loops := swept.positions or ()) < 2 or SCHEDULE in op.attributes:
        return False
    row, column = loops[-2:]
    if 0 in op.extents or why_not_unrollable(op):
        return False
    if (rows := _rows_to_join(op, op.extents[column])) == 1:
        return False
    leaves_lanes_idle = op.extents[column] % lanes_for([op], target_of(op)) != 0
    if not (reason := _why_not_widen(op, row, column, rows)):
        _widen(op, row, column, rows)
    elif leaves_lanes_idle and not _why_not_merge(op, row, column):
        _merge(op, row, column)
    else:
        remark(f"rows not widened: {reason}", op.location)
        return False
    return True


@register_pass("linalg-widen-rows")
class WidenRows(Pass):
    """Join the rows of elementwise ops and of sums of columns until they fill whole vectors."""

    def run(self, root: Op) -> None:
        for block in root.blocks_with(linalg.Generic):
            # An op of a group has to keep the shape of the others, but for a sum and its epilogue.
            ops = [
                op
                for group in groups_in(block)
                for op in group.producers or [group.root]
                if isinstance(op, linalg.Generic) and op.on_tensors and group.row_loops is None
            ]
            widened = [op for op in ops if _widen_if_short(op)]
            if widened and block.parent_op:
                apply_greedily(block.parent_op, ABSORB_RESHAPES)

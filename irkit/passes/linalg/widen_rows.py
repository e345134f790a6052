"""`linalg-widen-rows`: take several short rows as one, so that they fill whole vectors.

    %y = linalg.generic ins(%x : tensor<800x3xf32>, %scale : tensor<3xf32>) { mulf }

for vectors of 8 becomes

    %scales = linalg.generic ins(%scale) outs(... : tensor<8x3xf32>)
    %y = linalg.generic ins(%x : tensor<100x24xf32>, %scales : tensor<24xf32>) { mulf }

with reshapes around it. A sum of the rows likewise gets 24 totals, which are then added up to 3.
"""

import math
from collections.abc import Sequence

from irkit.dialects import linalg, tensor
from irkit.dialects.reshaping import reshape
from irkit.dialects.shapes import sizes_of
from irkit.ir import DYNAMIC, AffineMap, Builder, Expr, Op, Value, remark
from irkit.ir.affine import dim, dims, dims_in
from irkit.passes.kernels.grouping import groups_in
from irkit.passes.linalg.collapse_loops import is_contiguous
from irkit.passes.linalg.partial_results import (
    combine_parts,
    neutral_totals,
    peel_tail,
    replace_and_tidy,
    totals_along,
    why_not_in_parts,
)
from irkit.passes.linalg.restructure import (
    ABSORB_RESHAPES,
    Access,
    accesses,
    generic_over,
    inline_body,
)
from irkit.passes.linalg.sweeps import sweeps_columns, swept_map
from irkit.passes.schedule.attribute import SCHEDULE
from irkit.passes.schedule.vectors import lanes_for
from irkit.passes.target import target_of
from irkit.rewrite import Pass, apply_greedily, register_pass

# In a row of this many vectors, one that is partly empty costs little.
LONG_ROW_VECTORS = 4

# Each vector of totals waits for its last addition. So many of them keep up with the L2 cache.
MIN_TOTAL_VECTORS = 3

# Repeating the operands and adding up the totals has to be spread over this many wide rows.
MIN_WIDE_ROWS = 8


def _rows_to_join(op: linalg.Generic, columns: int) -> int:
    lanes = lanes_for([op], target_of(op))
    if columns == DYNAMIC or columns >= LONG_ROW_VECTORS * lanes:
        return 1
    rows = lanes // math.gcd(lanes, columns)
    while op.reduction_loops and rows * columns < MIN_TOTAL_VECTORS * lanes:
        rows *= 2
    return rows


def _why_not(op: linalg.Generic, row: int, column: int, rows: int) -> str | None:
    if op.extents[row] < rows * MIN_WIDE_ROWS:
        return "it is not known to have enough rows"
    if any(index.loop in (row, column) for index in op.walk(linalg.Index)):
        return "it computes with its position"
    for access in accesses(op):
        used = [dim(loop) for loop in (row, column) if loop in dims_in(*access.indices)]
        if used and (used[-1] != dim(column) or list(access.indices[-len(used) :]) != used):
            return "an operand does not run along the rows"
        if len(used) == 2 and not is_contiguous((access.value, len(access.indices) - 2)):
            return "an operand has gaps between its rows"
    return why_not_in_parts(op, row)


def _widen(op: linalg.Structured, row: int, column: int, rows: int) -> None:
    op = peel_tail(op, row, op.extents[row] // rows * rows)
    b, count, totals = Builder.before(op), len(op.inputs), totals_along(op, row)
    wide = {dim(row): op.extents[row] // rows, dim(column): op.extents[column] * rows}

    operands = []
    for position, access in enumerate(accesses(op)):
        value = access.value
        sizes = [wide.get(*each) for each in zip(access.indices, access.sizes(b), strict=True)]
        if position - count in totals:
            value = neutral_totals(b, op, position - count, sizes)
        elif dim(column) in access.indices:
            value = reshape(
                b, value if dim(row) in access.indices else _repeat(b, value, rows), sizes
            )
        operands.append(Access(value, access.indices))

    def body(b: Builder, elements: Sequence[Value]) -> list[Value]:
        return inline_body(b, op, elements, dims(len(op.iterators)))

    results = []
    widened = generic_over(b, operands[:count], operands[count:], op.iterators, body)
    for output, (old, new) in enumerate(zip(op.results, widened.results, strict=True)):
        if output in totals:
            partial = reshape(b, new, _with_rows(b, old, rows))
            results.append(combine_parts(b, op, output, partial, old.shaped_type.rank - 1))
        else:
            results.append(reshape(b, new, sizes_of(b, old)))
    replace_and_tidy(op, results)


def _with_rows(b: Builder, value: Value, rows: int) -> list[Expr]:
    *outer, columns = sizes_of(b, value)
    return [*outer, rows, columns]


def _repeat(b: Builder, value: Value, rows: int) -> Value:
    """`value` with a new axis before its last, along which it does not change."""
    blank = tensor.empty(b, _with_rows(b, value, rows), value.shaped_type.element)
    rank = blank.shaped_type.rank
    maps = [AffineMap.projection(rank, [*range(rank - 2), rank - 1]), AffineMap.identity(rank)]
    iterators = [linalg.PARALLEL] * rank
    return linalg.generic(b, [value], [blank], maps, iterators, lambda _, x: x[:1]).results[0]


def _widen_if_short(op: linalg.Generic) -> bool:
    swept = swept_map(op) if sweeps_columns(op) or not op.reduction_loops else None
    if not swept or len(loops := swept.positions or ()) < 2 or SCHEDULE in op.attributes:
        return False
    row, column = loops[-2:]
    if (rows := _rows_to_join(op, op.extents[column])) == 1:
        return False
    if reason := _why_not(op, row, column, rows):
        remark(f"rows not widened: {reason}", op.location)
        return False
    _widen(op, row, column, rows)
    return True


@register_pass("linalg-widen-rows")
class WidenRows(Pass):
    """Join the rows of elementwise ops and of sums of columns until they fill whole vectors."""

    def run(self, root: Op) -> None:
        for block in dict.fromkeys(op.parent for op in root.walk(linalg.Generic) if op.parent):
            # An op of a group has to keep the shape of the others, but for a sum and its epilogue.
            ops = [
                op
                for group in groups_in(block, exports=True)
                for op in group.producers or [group.root]
                if isinstance(op, linalg.Generic) and op.on_tensors and group.row_loops is None
            ]
            widened = [op for op in ops if _widen_if_short(op)]
            if widened and block.parent_op:
                apply_greedily(block.parent_op, ABSORB_RESHAPES)

"""The schedules of groups that work row by row, as softmax and layer norm do."""

import math
from collections.abc import Callable
from dataclasses import replace

from irkit.dialects import linalg
from irkit.ir import DYNAMIC
from irkit.ir.affine import dims
from irkit.passes.kernels.grouping import Group, works_by_rows
from irkit.passes.linalg.analyses.extents import extents_assumed
from irkit.passes.linalg.rebuilding.restructure import accesses
from irkit.passes.linalg.vectorize import why_not_unrollable
from irkit.passes.linalg.vectors.lanes import why_not_vectorizable
from irkit.passes.schedule.attribute import REGISTER, Level, Schedule
from irkit.passes.schedule.recipes import schedule_elementwise, schedule_reduction
from irkit.passes.schedule.tasks import even_tasks
from irkit.passes.schedule.vectors import lanes_for
from irkit.passes.target import Target

# The arithmetic on a longer row hides the wait for its totals. Shorter ones go so many at once.
SHORT_ROW_VECTORS, ROWS_AT_ONCE = 32, 8

# Rows up to this long are faster with a lane each, though each element then moves on its own.
MAX_LANE_ROW = 7

# The code for such rows has all ops once for each element.
MAX_LANE_OPS = 400


def schedule_rows(group: Group, row_loops: int, target: Target, threads: int) -> None:
    """A row or a few at a time go through all of the ops, each of which sweeps them in vectors."""
    count = _rows_at_once(group, row_loops, target) if row_loops else 0
    _attach(group, row_loops, count, threads, lambda op: _along_row(op, row_loops, target))


def schedule_rows_in_lanes(group: Group, row_loops: int, target: Target, threads: int) -> None:
    """Each lane takes a row of its own, so that none idles and no total has to cross them."""
    lanes = lanes_for(group.ops, target)

    def unrolled(op: linalg.Structured) -> Schedule:
        unroll = tuple(op.extents[loop] for loop in op.reduction_loops)
        return Schedule(lanes=lanes, lane_loop=row_loops - 1, unroll=unroll)

    _attach(group, row_loops, lanes, threads, unrolled)


def row_loops_for_lanes(group: Group, target: Target) -> int | None:
    """How many loops count the rows, if those are so short that each should have a lane."""
    first, lanes = group.ops[-1], lanes_for(group.ops, target)
    row_loops = group.row_loops
    if row_loops is None:
        row_loops = len(first.parallel_loops) - (not first.reduction_loops)
    if row_loops < 1 or lanes == 1 or not all(_fits_lanes(op, row_loops) for op in group.ops):
        return None
    passed = (each for op in group.ops for each in accesses(op) if each.value.owner in group.ops)
    if any(each.indices[:row_loops] != dims(row_loops) for each in passed):
        return None
    lengths = [math.prod(op.extents[row_loops:]) for op in group.ops]
    size = sum(length * len(op.children()) for op, length in zip(group.ops, lengths, strict=True))
    has_totals = any(op.reduction_loops for op in group.ops)
    longest = min(MAX_LANE_ROW, lanes - 1) if has_totals else (lanes - 1) // 2
    is_short = 1 < max(lengths) <= longest and size <= MAX_LANE_OPS
    return row_loops if is_short and extents_assumed(first)[row_loops - 1] >= lanes else None


def _fits_lanes(op: linalg.Structured, row_loops: int) -> bool:
    is_static = DYNAMIC not in op.extents[row_loops:] and 0 not in op.extents
    return (
        is_static
        and works_by_rows(op, row_loops)
        and all(map.positions is not None for map in op.maps)
        and all(map is op.output_maps[0] for map in op.output_maps)
        and not why_not_unrollable(op)
        and not why_not_vectorizable(op, row_loops - 1)
    )


def _attach(
    group: Group,
    row_loops: int,
    count: int,
    threads: int,
    within_rows: Callable[[linalg.Structured], Schedule],
) -> None:
    """The root cuts tiles of `count` rows, and pulls the other ops into them."""
    root, shared = group.root, tuple[Level, ...]()
    if row_loops:
        rows = dict.fromkeys(range(row_loops), 1) | {row_loops - 1: count}
        tile = Level(REGISTER, tuple(rows.get(loop, 0) for loop in range(len(root.iterators))))
        shared = *even_tasks(root, rows, threads), tile
    own = within_rows(root)
    replace(own, levels=(*shared, *own.levels)).attach(root)
    for op in group.producers:
        replace(within_rows(op), depth=len(shared)).attach(op)


def _rows_at_once(group: Group, row_loops: int, target: Target) -> int:
    """Each op waits for a total of the last. Other short rows fill that time, if they are near."""
    length = max(math.prod(extents_assumed(op)[row_loops:]) for op in group.ops)
    count = group.root.extents[row_loops - 1]
    if count == DYNAMIC or length > SHORT_ROW_VECTORS * lanes_for(group.ops, target):
        return 1
    return math.gcd(count, ROWS_AT_ONCE)


def _along_row(op: linalg.Structured, row_loops: int, target: Target) -> Schedule:
    if op.reduction_loops:
        return schedule_reduction(op, lanes_for([op], target), target, 1, row_loops)
    if len(op.iterators) > row_loops:
        return schedule_elementwise(op, target, 1)
    if not row_loops or why_not_vectorizable(op, row_loops - 1):
        return Schedule(lanes=1)
    return Schedule(lanes=lanes_for([op], target), lane_loop=row_loops - 1)

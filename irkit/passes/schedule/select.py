"""`select-schedule`: decide how each linalg op is tiled, fused and vectorized for the target.

    %c = linalg.generic ins(%a, %b) outs(%zeros) {...}

gets

    irkit.schedule = {levels = [...], lane_loop = 1, lanes = 16, packed_input = 1, panel = 64}

and nothing else changes. A group of ops in which one already has a schedule is left to its author.
`recipes` schedules single ops; this file joins those schedules for each kind of group.
"""

from collections.abc import Collection
from dataclasses import replace

from irkit.dialects import linalg
from irkit.ir import Op, remark
from irkit.passes.kernels.bands import band_ending_in
from irkit.passes.kernels.chains import chain_ending_in
from irkit.passes.kernels.grouping import Group, group_ending_in
from irkit.passes.linalg.analyses.sweeps import has_elementwise_results
from irkit.passes.linalg.vectorize import only_initializes, why_not_unrollable
from irkit.passes.linalg.vectors.lanes import why_not_vectorizable
from irkit.passes.schedule import vectors
from irkit.passes.schedule.attribute import SCHEDULE, Level, Schedule
from irkit.passes.schedule.bands import put_into_bands
from irkit.passes.schedule.chains import loops_fixed_by, put_into_blocks, target_within
from irkit.passes.schedule.columns import has_column_schedule, schedule_columns
from irkit.passes.schedule.recipes import (
    in_pieces_if_long,
    schedule_elementwise,
    schedule_reduction,
)
from irkit.passes.schedule.rows import row_loops_for_lanes, schedule_rows, schedule_rows_in_lanes
from irkit.passes.schedule.tasks import even_tasks, threads_for
from irkit.passes.target import Target, target_of
from irkit.rewrite import Pass, register_pass


def _reduction_schedule(
    op: linalg.Structured, lanes: int, target: Target, threads: int, fixed_loops: Collection[int]
) -> Schedule:
    if has_column_schedule(op, lanes):
        return schedule_columns(op, lanes, target, threads)
    if has_elementwise_results(op):
        return Schedule(tuple(even_tasks(op, dict.fromkeys(op.parallel_loops, 1), threads)))
    return schedule_reduction(op, lanes, target, threads, fixed_loops=fixed_loops)


def _schedule_with_epilogue(
    group: Group, target: Target, threads: int, fixed_loops: Collection[int]
) -> None:
    """The epilogue takes over the levels of the reduction, and pulls the reduction into them."""
    root, (op,) = group.root, group.producers
    lanes = vectors.lanes_for([root, op], target)
    schedule = _reduction_schedule(op, lanes, target, threads, fixed_loops)
    read_at = root.input_maps[root.inputs.index(op.results[0])].positions or ()
    root_loop = dict(zip(op.parallel_loops, read_at, strict=True))
    own_loop = {outer: inner for inner, outer in root_loop.items()}
    levels = tuple(
        Level(
            level.kind,
            tuple(level.sizes[own_loop[loop]] for loop in range(len(own_loop))),
            tuple(root_loop[loop] for loop in level.tiled_loops),
        )
        for level in schedule.levels
        if not _cuts_reduction(op, level)
    )
    lane_loop = root_loop.get(schedule.lane_loop) if schedule.lanes > 1 else None
    if lane_loop is None:
        Schedule(levels, lanes=1).attach(root)
    elif why_not_vectorizable(root, lane_loop):
        Schedule(levels).attach(root)
    else:
        own = Schedule(levels, lanes=schedule.lanes, lane_loop=lane_loop)
        in_pieces_if_long(root, own).attach(root)
    cut = (i for i, level in enumerate(schedule.levels) if _cuts_reduction(op, level))
    depth = next(cut, len(schedule.levels))
    _attach_reduction(op, replace(schedule, levels=schedule.levels[depth:], depth=depth), target)


def _cuts_reduction(op: linalg.Structured, level: Level) -> bool:
    return any(level.sizes[loop] for loop in op.reduction_loops)


def _attach_reduction(op: linalg.Structured, schedule: Schedule, target: Target) -> None:
    schedule.attach(op)
    cuts = [i for i, level in enumerate(schedule.levels) if _cuts_reduction(op, level)]
    if cuts and (fill := op.outputs[0].defined_by(linalg.Fill)) and fill.results[0].sole_user:
        # The totals wait in memory between the blocks, so they have to be cleared there.
        own = schedule_elementwise(fill, target, 1)
        replace(own, depth=schedule.depth + cuts[0]).attach(fill)


def _schedule_group(
    group: Group, target: Target, threads: int, fixed_loops: Collection[int] = ()
) -> None:
    """`fixed_loops` are those of the last op that a level around the group cuts to one step."""
    root = group.root
    if row_loops := row_loops_for_lanes(group, target):
        schedule_rows_in_lanes(group, row_loops, target, threads)
    elif group.row_loops is not None:
        schedule_rows(group, group.row_loops, target, threads)
    elif group.producers:
        _schedule_with_epilogue(group, target, threads, fixed_loops)
    elif root.reduction_loops:
        lanes = vectors.lanes_for([root], target)
        schedule = _reduction_schedule(root, lanes, target, threads, fixed_loops)
        _attach_reduction(root, schedule, target)
    else:
        schedule_elementwise(root, target, threads).attach(root)


@register_pass("select-schedule")
class SelectSchedule(Pass):
    """Give each linalg op a schedule for the module's target."""

    def run(self, root: Op) -> None:
        target, done = target_of(root), set[Op]()
        for op in reversed(root.walk(linalg.Structured)):
            if op in done or SCHEDULE in op.attributes or only_initializes(op):
                continue
            group = group_ending_in(op, exports=True)
            if any(SCHEDULE in producer.attributes for producer in group.producers):
                group = Group(op)
            done.update(group.producers)
            chain = chain_ending_in(group, target)
            if reason := why_not_unrollable(op):
                remark(f"left as plain loops: {reason}", op.location)
            elif band := band_ending_in(group, target):
                done.update(band.ops)
                groups = [group, *filter(None, [band.source])]
                threads = threads_for([each for link in groups for each in link.ops], target)
                for link in groups:
                    _schedule_group(link, target, 1, range(band.row_loop))
                put_into_bands(band, target, threads)
            elif len(chain.groups) > 1 and not any(SCHEDULE in o.attributes for o in chain.ops):
                done.update(chain.ops)
                for link in chain.groups:
                    fixed_loops = loops_fixed_by(chain, link.ops[-1])
                    _schedule_group(link, target_within(chain, link, target), 1, fixed_loops)
                put_into_blocks(chain, target, threads_for(chain.ops, target))
            else:
                _schedule_group(group, target, threads_for(group.ops, target))

"""Other schedules that a kernel might run faster with, for a search to try."""

from collections.abc import Iterator
from dataclasses import replace

from irkit.dialects import func, linalg
from irkit.passes.schedule.attribute import REGISTER, Level, Schedule, schedule_of
from irkit.passes.schedule.saved import Plan, follow, plan_of, unscheduled
from irkit.passes.schedule.select import SelectSchedule
from irkit.passes.target import Target


def for_other_machines(kernel: func.Func, target: Target) -> Iterator[Plan]:
    """What `select-schedule` would choose if the machine were a little different.

    That changes all that depends on one of its estimates at once, and in a way that fits together.
    """
    registers, l1, l2 = target.registers, target.l1_bytes, target.l2_bytes
    for other in (
        replace(target, l2_bytes=l2 * 2),
        replace(target, l2_bytes=l2 // 2),
        replace(target, registers=registers * 7 // 8),
        replace(target, registers=registers * 9 // 8),
        replace(target, threads=1),
        replace(target, l1_bytes=l1 * 4, l2_bytes=l2 * 8),
        replace(target, l1_bytes=l1 // 2, l2_bytes=l2 // 4),
        replace(target, registers=registers * 3 // 4),
        replace(target, threads=target.threads * 4 if target.threads > 1 else 1),
    ):
        copy = unscheduled(kernel)
        other.attach(copy)
        SelectSchedule().run(copy)
        yield plan_of(copy)


def neighbours(kernel: func.Func, plan: Plan) -> Iterator[Plan]:
    """The plans that differ in the order or in one size of one level of tiles for the caches."""
    follow(plan, copy := unscheduled(kernel))
    for op in copy.walk(linalg.Structured):
        schedule = schedule_of(op) or Schedule()
        for depth, level in enumerate(schedule.levels):
            before, after = schedule.levels[:depth], schedule.levels[depth + 1 :]
            for changed in _changes(level, after, op.extents) if level.kind != REGISTER else ():
                replace(schedule, levels=(*before, changed, *after)).attach(op)
                yield plan_of(copy)
        schedule.attach(op)


def _changes(level: Level, inner: tuple[Level, ...], extents: tuple[int, ...]) -> Iterator[Level]:
    if len(level.tiled_loops) > 1:
        yield replace(level, order=tuple(reversed(level.tiled_loops)))
    for loop in level.tiled_loops:
        size, granules = level.sizes[loop], [each.sizes[loop] for each in inner if each.sizes[loop]]
        sizes = [2 * size, 4 * size] if size < extents[loop] else []
        # A tile must still hold whole inner tiles, since packed panels are as wide as those.
        if granules and size >= 2 * granules[0]:
            sizes.append(size // (2 * granules[0]) * granules[0])
        for other in sizes:
            yield replace(level, sizes=(*level.sizes[:loop], other, *level.sizes[loop + 1 :]))

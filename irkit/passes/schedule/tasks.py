"""Choosing the outermost tiles: the tasks that threads share."""

import math
from collections.abc import Sequence

from irkit.dialects import linalg
from irkit.ir.affine import ceildiv
from irkit.passes.linalg.analyses.extents import extents_assumed, has_dynamic_batch
from irkit.passes.schedule.attribute import PARALLEL, Level
from irkit.passes.target import Target

# Waking the threads takes a microsecond or two, and their caches are cold. A core does this many
# scalar operations, in vectors, in several times that.
MIN_PARALLEL_WORK = 200_000

# A batch of unknown size gets threads if one of this size would.
ASSUMED_BATCH = 8

# What moving one element counts for, beside one operation on it.
ACCESS_WORK = 4

# With this many tasks for each thread, one task more or less hardly matters.
TASKS_PER_THREAD = 16

# The part of a task that one thread typically has left when the others are done.
LATENESS = 0.15

# Above this, sizes and numbers of pieces are tried by doubling, which keeps huge ops quick to plan.
EVERY_CUT_UP_TO = 64

# Likewise. Beside a tile of twice this size, the code for a remainder hardly matters.
MAX_DIVISORS_TRIED = 1 << 16


def threads_for(ops: Sequence[linalg.Structured], target: Target) -> int:
    work = sum(
        math.prod(extents_assumed(op))
        * (ASSUMED_BATCH if has_dynamic_batch(op) else 1)
        * (len(op.children()) + (0 if op.reduction_loops else ACCESS_WORK * len(op.operands)))
        for op in ops
    )
    return target.threads if work >= MIN_PARALLEL_WORK else 1


def even_tasks(op: linalg.Structured, granules: dict[int, int], threads: int) -> list[Level]:
    """Tasks that are runs of the results, in multiples of `granules` along the loops listed."""
    if threads == 1:
        return []
    extents = extents_assumed(op)
    steps = {loop: ceildiv(extents[loop], granule) for loop, granule in granules.items()}
    budget = max(math.prod(steps.values()) // (threads * TASKS_PER_THREAD), 1)
    sizes = [0] * len(extents)
    for loop in reversed(granules):
        if budget < steps[loop]:
            sizes[loop] = near_divisor(steps[loop], budget) * granules[loop]
        budget = max(budget // steps[loop], 1)
    if has_dynamic_batch(op):
        sizes[0] = 1
    return [Level(PARALLEL, tuple(sizes), tuple(granules))]


def near_divisor(count: int, most: int) -> int:
    """Equal tiles need no remainder code, which is worth halving their size for."""
    sizes = range(most, most // 2, -1)[:MAX_DIVISORS_TRIED]
    return next((size for size in sizes if count % size == 0), most)


def even_sizes(count: int) -> list[int]:
    """The sizes that cut `count` into pieces which are as equal as can be."""
    root = math.isqrt(count) + 1
    doublings = range((root // EVERY_CUT_UP_TO).bit_length())
    small = [*range(1, min(root, EVERY_CUT_UP_TO) + 1), *(EVERY_CUT_UP_TO << n for n in doublings)]
    return sorted({ceildiv(count, pieces) for n in small for pieces in (n, ceildiv(count, n))})


def rounds(tasks: int, threads: int) -> float:
    """How many tasks' time they all take. Threads differ in speed, so the last is a bit late."""
    return float(ceildiv(tasks, threads)) + (LATENESS if threads > 1 else 0)

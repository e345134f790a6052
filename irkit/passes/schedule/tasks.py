"""Choosing the outermost tiles: the tasks that threads share, each sized for a core's cache."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from irkit.dialects import linalg
from irkit.ir.affine import ceildiv, dims_in
from irkit.ir.types import byte_width, element_of
from irkit.passes.linalg.extents import extents_assumed, has_dynamic_batch
from irkit.passes.schedule.attribute import CACHE, PARALLEL, Level
from irkit.passes.schedule.registers import Tile
from irkit.passes.schedule.vectors import depends_on, read_inputs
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

# The share of the L2 cache for the panels of a product; the rest is for what streams through.
PANEL_SHARE = 0.5

# Rows that take no more than this share can stay while the panels pass by.
ROW_SHARE = 0.5

# A single panel may take this share, rather than have its reduction cut up.
LONE_PANEL_SHARE = 0.75

# When the reduction is cut up, the totals of this many rows wait in memory between the pieces.
MAX_WAITING_ROWS = 256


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
            sizes[loop] = _near_divisor(steps[loop], budget) * granules[loop]
        budget = max(budget // steps[loop], 1)
    if has_dynamic_batch(op):
        sizes[0] = 1
    return [Level(PARALLEL, tuple(sizes), tuple(granules))]


def _near_divisor(count: int, most: int) -> int:
    """Equal tiles need no remainder code, which is worth halving their size for."""
    return next((size for size in range(most, most // 2, -1) if count % size == 0), most)


@dataclass(frozen=True)
class ProductTasks:
    tasks: Level
    reduction_blocks: Level | None  # for a panel that is too long for the cache


def product_tasks(
    op: linalg.Structured,
    tile: Tile,
    lane_loop: int,
    panel_input: int,
    *,
    packs_in_task: bool,
    target: Target,
    threads: int,
) -> ProductTasks:
    """Each task keeps some panels of one input in the L2 cache while rows of the other pass by.

    A thread takes neighbouring tasks, and those share their panels.
    """
    extents, width = extents_assumed(op), tile.sizes[lane_loop]
    element_bytes = byte_width(op.inputs[panel_input].shaped_type.element)
    depth = math.prod(extents[i] for i in op.reduction_loops if depends_on(op, panel_input, i))
    panel_bytes, panels = depth * width * element_bytes, ceildiv(extents[lane_loop], width)
    others = [i for i in op.parallel_loops if i != lane_loop]
    batch_loops = [i for i in others if depends_on(op, panel_input, i)]
    row_loops = [i for i in others if i not in batch_loops]
    batches, rows = (math.prod(extents[i] for i in loops) for loops in (batch_loops, row_loops))

    row_bytes = sum(_bytes(op, i) for i in read_inputs(op) if i != panel_input)

    # Threads that divide the panels each read all rows, and the other way round: divide the larger.
    blocks = ceildiv(panels, max(int(target.l2_bytes * PANEL_SHARE) // panel_bytes, 1))
    if batches < threads and (blocks > 1 or packs_in_task or _bytes(op, panel_input) >= row_bytes):
        blocks = min(ceildiv(blocks, threads) * threads, panels)
    if not packs_in_task and blocks > 1 and row_bytes <= target.l2_bytes * ROW_SHARE:
        blocks = panels  # the rows stay in the cache instead, and leave room to prefetch a panel
    sizes = [0 if i in op.reduction_loops else size for i, size in enumerate(tile.sizes)]
    sizes[lane_loop] = ceildiv(panels, blocks) * width

    is_too_long = panel_bytes > target.l2_bytes * LONE_PANEL_SHARE and rows > math.prod(
        tile.sizes[i] for i in row_loops
    )
    if packs_in_task or is_too_long:
        # A task now has a cost of its own to spread over its rows, so it takes all that it can.
        count = batches * ceildiv(extents[lane_loop], sizes[lane_loop])
        is_balanced = count % threads == 0 or count >= TASKS_PER_THREAD * threads
        share = ceildiv(rows, 1 if is_balanced else threads)
        budget = min(share, MAX_WAITING_ROWS) if is_too_long else share
        for loop in reversed(row_loops):
            size = ceildiv(extents[loop], ceildiv(extents[loop], budget))
            sizes[loop] = ceildiv(size, tile.sizes[loop]) * tile.sizes[loop]
            budget = max(budget // extents[loop], 1)
    order = (*batch_loops, lane_loop, *row_loops)
    tasks = Level(PARALLEL if threads > 1 else CACHE, tuple(sizes), order)
    pieces = ceildiv(panel_bytes, int(target.l2_bytes * PANEL_SHARE))
    return ProductTasks(tasks, _reduction_blocks(op, pieces) if is_too_long else None)


def _bytes(op: linalg.Structured, position: int) -> int:
    extents, loops = extents_assumed(op), map(dims_in, op.maps[position].results)
    elements = math.prod(sum(extents[i] - 1 for i in axis) + 1 for axis in loops)
    return elements * byte_width(element_of(op.inputs[position].type))


def _reduction_blocks(op: linalg.Structured, pieces: int) -> Level:
    """Cut the reduction into at least so many pieces, along its outermost loops."""
    extents = extents_assumed(op)
    sizes = [0] * len(extents)
    for loop in op.reduction_loops:
        if pieces > 1:
            sizes[loop] = ceildiv(extents[loop], pieces)
            pieces = ceildiv(pieces, extents[loop])
    return Level(CACHE, tuple(sizes))

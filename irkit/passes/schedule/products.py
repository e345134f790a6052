"""The outer tiles of a product: some panels of one input stay in the L2 cache while rows of the
other pass by. A thread takes neighbouring tasks, and those share their panels."""

import math
from collections.abc import Iterable

from irkit.dialects import linalg
from irkit.ir.affine import ceildiv, dims_in
from irkit.ir.types import byte_width, element_of
from irkit.passes.linalg.extents import extents_assumed
from irkit.passes.schedule.attribute import CACHE, PARALLEL, Level
from irkit.passes.schedule.tasks import TASKS_PER_THREAD
from irkit.passes.schedule.vectors import depends_on, read_inputs
from irkit.passes.target import Target

# The share of the L2 cache for the panels of a product; the rest is for what streams through.
PANEL_SHARE = 0.5

# Rows that take no more than this share can stay while the panels pass by.
ROW_SHARE = 0.5

# A single panel may take this share, rather than have its reduction cut up.
LONE_PANEL_SHARE = 0.75

# When the reduction is cut up, the totals of this many rows wait in memory between the pieces.
MAX_WAITING_ROWS = 256


class Product:
    """A product's loops by their roles, given its register tile."""

    def __init__(
        self,
        op: linalg.Structured,
        tile: tuple[int, ...],
        lane_loop: int,
        panel_input: int,
        target: Target,
    ) -> None:
        self.op, self.tile, self.lane_loop, self.panel_input = op, tile, lane_loop, panel_input
        self.extents, self.l2_bytes = extents_assumed(op), target.l2_bytes
        others = [i for i in op.parallel_loops if i != lane_loop]
        self.batch_loops = [i for i in others if depends_on(op, panel_input, i)]
        self.row_loops = [i for i in others if i not in self.batch_loops]
        depth = self._points(i for i in op.reduction_loops if depends_on(op, panel_input, i))
        self.panel_bytes = depth * tile[lane_loop] * self._element_bytes(panel_input)

    def outer_levels(self, threads: int, *, packs_in_task: bool) -> list[Level]:
        """The tasks, and then blocks of the reduction if a panel is too long for the cache."""
        is_reused = self._points(self.row_loops) > math.prod(self.tile[i] for i in self.row_loops)
        is_too_long = is_reused and self.panel_bytes > self.l2_bytes * LONE_PANEL_SHARE
        sizes = [0 if i in self.op.reduction_loops else size for i, size in enumerate(self.tile)]
        sizes[self.lane_loop] *= self._panels_per_task(threads, packs_in_task)
        if packs_in_task or is_too_long:
            # A task now has a cost of its own to spread over its rows, so it takes all that it can.
            rows = self._fair_share_of_rows(sizes[self.lane_loop], threads)
            self._take_rows(sizes, min(rows, MAX_WAITING_ROWS) if is_too_long else rows)
        order = (*self.batch_loops, self.lane_loop, *self.row_loops)
        tasks = Level(PARALLEL if threads > 1 else CACHE, tuple(sizes), order)
        return [tasks, self._reduction_blocks()] if is_too_long else [tasks]

    def _panels_per_task(self, threads: int, packs_in_task: bool) -> int:
        panels: int = ceildiv(self.extents[self.lane_loop], self.tile[self.lane_loop])
        blocks = ceildiv(panels, max(int(self.l2_bytes * PANEL_SHARE) // self.panel_bytes, 1))
        row_bytes = sum(self._bytes(i) for i in read_inputs(self.op) if i != self.panel_input)
        # Threads that divide the panels each read all rows, and vice versa: divide the larger.
        divides_panels = blocks > 1 or packs_in_task or self._bytes(self.panel_input) >= row_bytes
        if divides_panels and self._points(self.batch_loops) < threads:
            blocks = min(ceildiv(blocks, threads) * threads, panels)
        if blocks > 1 and not packs_in_task and row_bytes <= self.l2_bytes * ROW_SHARE:
            return 1  # the rows stay in the cache instead, and leave room to prefetch a panel
        return int(ceildiv(panels, blocks))

    def _fair_share_of_rows(self, columns: int, threads: int) -> int:
        """All of them, if the blocks of columns alone keep the threads equally busy."""
        tasks = self._points(self.batch_loops) * ceildiv(self.extents[self.lane_loop], columns)
        is_balanced = tasks % threads == 0 or tasks >= TASKS_PER_THREAD * threads
        return int(ceildiv(self._points(self.row_loops), 1 if is_balanced else threads))

    def _take_rows(self, sizes: list[int], rows: int) -> None:
        """Grow a task to about so many rows, in whole register tiles, keeping tasks alike."""
        for loop in reversed(self.row_loops):
            extent = self.extents[loop]
            even_size = ceildiv(extent, ceildiv(extent, rows))
            sizes[loop] = ceildiv(even_size, self.tile[loop]) * self.tile[loop]
            rows = max(rows // extent, 1)

    def _reduction_blocks(self) -> Level:
        """Cut the reduction, along its outermost loops, until a piece of a panel fits its share."""
        pieces = ceildiv(self.panel_bytes, int(self.l2_bytes * PANEL_SHARE))
        sizes = [0] * len(self.extents)
        for loop in self.op.reduction_loops:
            if pieces > 1:
                sizes[loop] = ceildiv(self.extents[loop], pieces)
                pieces = ceildiv(pieces, self.extents[loop])
        return Level(CACHE, tuple(sizes))

    def _points(self, loops: Iterable[int]) -> int:
        return math.prod(self.extents[loop] for loop in loops)

    def _bytes(self, position: int) -> int:
        axes = map(dims_in, self.op.maps[position].results)
        elements = math.prod(sum(self.extents[i] - 1 for i in loops) + 1 for loops in axes)
        return elements * self._element_bytes(position)

    def _element_bytes(self, position: int) -> int:
        return byte_width(element_of(self.op.inputs[position].type))

"""Carrying the tiles of an operand from global to shared memory, by way of registers.

The two halves are separate so that the arithmetic on one tile can hide the wait for the next.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from irkit.dialects import constants, linalg
from irkit.ir import Builder, Expr, Value
from irkit.ir.types import byte_width
from irkit.passes.gpu.schedules.attribute import Product
from irkit.passes.gpu.target import ACCESS_BYTES
from irkit.passes.gpu.threads.axes import Axis, Point
from irkit.passes.gpu.threads.unrolled import guarded
from irkit.passes.linalg.analyses.strides import is_contiguous
from irkit.passes.linalg.vectors.lanes import LANE, LaneBuilder


@dataclass(frozen=True)
class Side:
    """The rows or the columns of a product, and the run of them that this block has."""

    axis: Axis
    start: Expr
    size: int


class Staging:
    """Neighbouring threads carry neighbouring vectors, whichever way the operand lies in memory."""

    def __init__(
        self, op: linalg.Structured, position: int, side: Side, depth: Axis, schedule: Product
    ) -> None:
        self.source, self.map = op.inputs[position], op.maps[position]
        self.side, self.depth, self.steps = side, depth, schedule.tile[2]
        self.element, self._threads = self.source.shaped_type.element, schedule.threads

        deep, across = (is_contiguous(op, position, a.loops[-1]) for a in (depth, side.axis))
        self.along_depth = deep or not across
        along, self._line = (depth, self.steps) if self.along_depth else (side.axis, side.size)
        self._lane_loop, self.lanes = along.loops[-1], 1
        if deep or across:
            self.lanes = min(ACCESS_BYTES // byte_width(self.element), self._share, self._line)
            while along.extents[-1] % self.lanes != 0:
                self.lanes //= 2

    @property
    def _share(self) -> int:
        return self.side.size * self.steps // self._threads

    def places(self, thread: Expr) -> list[tuple[Expr, Expr]]:
        """Where in the tile each of a thread's vectors starts: along the side, and in depth."""
        in_line = self._line // self.lanes
        offset, at_once = thread % in_line * self.lanes, self._threads // in_line
        lines = [thread // in_line + i * at_once for i in range(self._share // self.lanes)]
        return [(line, offset) if self.along_depth else (offset, line) for line in lines]

    def load(self, b: Builder, thread: Expr, batch: Point, first: Expr) -> list[Value]:
        """A thread's share of the tile whose depth starts at `first`. Terms past the end are 0."""
        zero = LaneBuilder(b, {}).spread(constants.number(b, 0, self.element), self.lanes)
        side, lanes_across = self.side, 1 if self.along_depth else self.lanes
        loaded: list[Value] = []
        for across, deep in self.places(thread):
            across = side.axis.clamped(b, side.start + across, side.size, lanes_across)
            point = batch | side.axis.point(across) | self.depth.point(first + deep)
            exists = self.depth.holds(b, first + deep, self.steps)
            loaded += guarded(b, exists, [zero], partial(self._read, point))
        return loaded

    def _read(self, point: Point, b: Builder) -> Sequence[Value]:
        loops = [point.get(loop, 0) for loop in range(self.map.num_dims)]
        if self.lanes > 1:
            loops[self._lane_loop] += LANE
        return [LaneBuilder(b, {}).read(self.source, self.map(*loops), self.lanes)]

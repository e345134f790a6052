"""Where the tiles of a task lie along one axis, which they need not divide.

The last tile moves back until it fits, and keeps only the results that the one before it lacks. If
the axis may be shorter than a tile, it gets a margin instead.
"""

from dataclasses import dataclass

from irkit.analysis.divisibility import divisor_of
from irkit.dialects import affine
from irkit.ir import Builder, Expr


@dataclass(frozen=True)
class TileRow:
    tile: int  # the results of a tile
    step: int  # those of a task
    start: Expr  # the first of this task
    end: Expr  # the length of the axis
    origin: Expr  # the first that this task's tiles compute

    @staticmethod
    def of(b: Builder, tile: int, step: int, start: Expr, end: Expr) -> "TileRow":
        row = TileRow(tile, step, start, end, start)
        origin = affine.minimum(b, start, end - row.span) if row.moves_back else start
        return TileRow(tile, step, start, end, origin)

    @property
    def moves_back(self) -> bool:
        return isinstance(self.end, int) and self.end >= self.tile and self.end % self.step != 0

    @property
    def margin(self) -> int:
        return 0 if self.moves_back or divisor_of(self.end) % self.step == 0 else self.step

    @property
    def span(self) -> int:
        """How many results the task's tiles compute, from `origin` on."""
        return (
            min(self.step, self.end) if self.moves_back and isinstance(self.end, int) else self.step
        )

    def offset(self, b: Builder, number: Expr) -> Expr:
        """Where a tile starts, from `origin`."""
        unmoved = self.start - self.origin + number * self.tile
        return affine.minimum(b, unmoved, self.span - self.tile) if self.moves_back else unmoved

    def inside(self, b: Builder, offset: Expr) -> Expr:
        """The nearest place that is not in the margin."""
        return affine.minimum(b, offset, self.end - 1 - self.origin) if self.margin else offset

"""What the two ways of multiplying tiles in shared memory have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from irkit.ir import Builder, Expr, MemRefType, Type, Value
from irkit.passes.gpu.products.staging import Staging
from irkit.passes.gpu.schedules.attribute import Product

STAGES = 2  # one tile is multiplied while the next arrives


class Tile(NamedTuple):
    operand: Staging
    buffer: Value  # in shared memory


class Place(NamedTuple):
    """Where an element is in the buffer of a tile, whichever way that is laid out."""

    stage: Expr
    across: Expr  # along the rows of the left operand, or the columns of the right one
    deep: Expr


class Core(ABC):
    """Decides how the tiles lie in shared memory, and which results each thread computes."""

    lanes: int  # so many of a thread's results are neighbours in a row

    def __init__(self, schedule: Product, total_type: Type) -> None:
        self.schedule, self.total_type = schedule, total_type

    @abstractmethod
    def buffer_type(self, operand: Staging) -> MemRefType:
        """For all the stages of an operand."""

    @abstractmethod
    def store(self, b: Builder, tile: Tile, at: Place, value: Value) -> None:
        """Put a vector, which runs as the operand does in global memory, into a tile."""

    @abstractmethod
    def zeros(self, b: Builder) -> list[Value]:
        """A thread's totals before the first term."""

    @abstractmethod
    def multiply(
        self, b: Builder, thread: Expr, tiles: Sequence[Tile], stage: Expr, totals: Sequence[Value]
    ) -> Sequence[Value]:
        """The totals after the terms that are in one stage."""

    @abstractmethod
    def results(self, b: Builder, totals: Sequence[Value]) -> Sequence[Value]:
        """The totals as vectors of `lanes` results."""

    @abstractmethod
    def place(self, thread: Expr, number: Expr) -> tuple[Expr, Expr]:
        """The row and the column within the tile at which one of those vectors starts."""

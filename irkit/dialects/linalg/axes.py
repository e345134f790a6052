"""Structured ops whose maps follow from a list of axes."""

from __future__ import annotations

from collections.abc import Sequence

from irkit.dialects.checks import check_axes, check_permutation
from irkit.dialects.linalg.named import Named
from irkit.dialects.linalg.structured import PARALLEL, REDUCTION, Structured, dialect
from irkit.ir import AffineMap, Attr, Builder, Value, kinds


class Rearrangement(Named):
    @staticmethod
    def divide_operands(count: int) -> Sequence[int]:
        return 1, 1

    def compute(self, b: Builder, *elements: Value) -> Value:
        return elements[0]


@dialect.op("transpose")
class Transpose(Rearrangement):
    """Reorders axes: axis `i` of the output is axis `permutation[i]` of the input."""

    permutation = Attr(kinds.INTS)
    format = "custom<Destinations> `permutation` `=` $permutation attr-dict custom<ImpliedBody>"

    @property
    def maps(self) -> tuple[AffineMap, ...]:
        inverse = map(self.permutation.index, range(self.rank))
        return AffineMap.projection(self.rank, inverse), AffineMap.identity(self.rank)

    def verify(self) -> None:
        check_permutation(self, self.permutation, self.rank)
        super().verify()


@dialect.op("broadcast")
class Broadcast(Rearrangement):
    """Repeats the input along the given axes of the output."""

    dimensions = Attr(kinds.INTS)
    format = "custom<Destinations> `dimensions` `=` $dimensions attr-dict custom<ImpliedBody>"

    @property
    def maps(self) -> tuple[AffineMap, ...]:
        return _without(self.rank, self.dimensions), AffineMap.identity(self.rank)

    def verify(self) -> None:
        check_axes(self, self.dimensions, self.rank)
        super().verify()


@dialect.op("map")
class Map(Structured):
    """Applies its body to the elements of inputs that all have the output's shape."""

    format = "custom<Payload> custom<Destinations> attr-dict custom<LongBody>"

    @staticmethod
    def divide_operands(count: int) -> Sequence[int]:
        return count - 1, 1

    @property
    def payload_operands(self) -> list[Value]:
        return self.body.block.arguments[:-1]

    @property
    def maps(self) -> tuple[AffineMap, ...]:
        return (AffineMap.identity(len(self.iterators)),) * len(self.operands)

    @property
    def iterators(self) -> tuple[str, ...]:
        return (PARALLEL,) * len(self.outputs[0].shape)


@dialect.op("reduce")
class Reduce(Structured):
    """Folds the given axes of each input into the output that goes with it."""

    dimensions = Attr(kinds.INTS)
    format = (
        "custom<Payload> custom<Destinations> `dimensions` `=` $dimensions "
        "attr-dict custom<LongBody>"
    )

    @staticmethod
    def divide_operands(count: int) -> Sequence[int]:
        return (max(count // 2, 1),) * 2

    @property
    def payload_operands(self) -> list[Value]:
        *inputs, total = self.body.block.arguments
        return [total, *inputs]

    @property
    def maps(self) -> tuple[AffineMap, ...]:
        rank, count = len(self.iterators), len(self.inputs)
        return (AffineMap.identity(rank),) * count + (_without(rank, self.dimensions),) * count

    @property
    def iterators(self) -> tuple[str, ...]:
        rank = len(self.outputs[0].shape) + len(self.dimensions)
        return tuple(REDUCTION if axis in self.dimensions else PARALLEL for axis in range(rank))

    def verify(self) -> None:
        check_axes(self, self.dimensions, len(self.iterators))
        if list(self.dimensions) != sorted(self.dimensions):
            raise self.error("expects its dimensions in increasing order")
        super().verify()


def _without(rank: int, axes: Sequence[int]) -> AffineMap:
    return AffineMap.projection(rank, (axis for axis in range(rank) if axis not in axes))

"""The least and the greatest result of an op on integers, given those of its operands."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from itertools import product

from irkit.dialects import arith
from irkit.ir import Op, Type
from irkit.ir.affine import ceildiv
from irkit.ir.types import IntegerType, element_of, index


@dataclass(frozen=True)
class Interval:
    low: int
    high: int

    @staticmethod
    def around(numbers: Iterable[int]) -> Interval:
        ordered = sorted(numbers)
        return Interval(ordered[0], ordered[-1])

    @staticmethod
    def of_type(type: Type) -> Interval:
        """Signless integers count as signed."""
        element = element_of(type)
        bits = element.width if isinstance(element, IntegerType) else 64
        low = 0 if isinstance(element, IntegerType) and element.sign == "u" else -(2 ** (bits - 1))
        return Interval(low, low + 2**bits - 1)

    @property
    def magnitude(self) -> int:
        return max(-self.low, self.high)

    def __or__(self, other: Interval) -> Interval:
        return Interval(min(self.low, other.low), max(self.high, other.high))

    def __contains__(self, other: Interval) -> bool:
        return self | other == self

    def shifted(self, offset: int) -> Interval:
        return Interval(self.low + offset, self.high + offset)

    def unsigned(self, type: Type) -> Interval:
        """The same bits of a signless type, read without a sign."""
        return self if self.low >= 0 else Interval(0, 2 * Interval.of_type(type).high + 1)

    def combined(self, other: Interval, function: Callable[[int, int], int]) -> Interval:
        """For a function that only rises or only falls as either argument grows."""
        corners = product((self.low, self.high), (other.low, other.high))
        return Interval.around(function(*corner) for corner in corners)


def union(intervals: Iterable[Interval]) -> Interval:
    return reduce(Interval.__or__, intervals)


ANY_INDEX = Interval.of_type(index)


def divided(operator: str, lhs: Interval, rhs: Interval) -> Interval:
    if rhs.low < 1:
        return ANY_INDEX
    if operator == "mod":
        return Interval(0, min(rhs.high - 1, lhs.high) if lhs.low >= 0 else rhs.high - 1)
    return lhs.combined(rhs, ceildiv if operator == "ceildiv" else int.__floordiv__)


def _bits(lhs: Interval, rhs: Interval) -> Interval:
    return Interval(0, 2 ** max(lhs.high, rhs.high).bit_length() - 1)


_Rule = Callable[[Interval, Interval], Interval]

_RULES: dict[type[Op], _Rule] = {
    arith.AddI: lambda a, b: a.combined(b, int.__add__),
    arith.SubI: lambda a, b: a.combined(b, int.__sub__),
    arith.MulI: lambda a, b: a.combined(b, int.__mul__),
    arith.MinSI: lambda a, b: a.combined(b, min),
    arith.MaxSI: lambda a, b: a.combined(b, max),
    arith.FloorDivSI: lambda a, b: divided("floordiv", a, b),
    arith.CeilDivSI: lambda a, b: divided("ceildiv", a, b),
    arith.DivSI: lambda a, b: divided("floordiv", a, b) | divided("ceildiv", a, b),
    arith.ShRSI: lambda a, b: a.combined(b, int.__rshift__) if b.low >= 0 else a | Interval(-1, 0),
    arith.RemSI: lambda a, b: Interval(-b.magnitude * (a.low < 0), b.magnitude),
}

# These hold only where neither operand is negative.
_UNSIGNED_RULES: dict[type[Op], _Rule] = {
    arith.MinUI: _RULES[arith.MinSI],
    arith.MaxUI: _RULES[arith.MaxSI],
    arith.AndI: lambda a, b: Interval(0, min(a.high, b.high)),
    arith.OrI: _bits,
    arith.XOrI: _bits,
    arith.ShLI: lambda a, b: a.combined(b, lambda number, by: number << min(by, 64)),
    **dict.fromkeys((arith.RemUI, arith.RemSI), lambda a, b: Interval(0, min(a.high, b.high))),
    **dict.fromkeys(
        (arith.DivUI, arith.DivSI, arith.FloorDivSI),
        lambda a, b: divided("floordiv", a, b) if b.low else Interval(0, a.high),
    ),
    **dict.fromkeys((arith.CeilDivUI, arith.ShRUI), lambda a, _: Interval(0, a.high)),
}


def result_of(op: arith.IntegerBinary, lhs: Interval, rhs: Interval) -> Interval:
    """Arithmetic that may wrap around may give anything."""
    rule = _UNSIGNED_RULES.get(type(op)) if min(lhs.low, rhs.low) >= 0 else None
    rule, whole = rule or _RULES.get(type(op)), Interval.of_type(op.result.type)
    return found if rule and (found := rule(lhs, rhs)) in whole else whole

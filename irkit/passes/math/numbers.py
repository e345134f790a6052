"""Scalars and vectors with Python's operators, so that a formula builds its own ops."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

from irkit.dialects import arith, math
from irkit.ir import Builder, Op, Value
from irkit.ir.types import f32, i32, with_element

Real: TypeAlias = "Float | float"


@dataclass(frozen=True)
class _Number:
    b: Builder
    value: Value

    def operand(self, other: Self | float) -> Value:
        """`other` as a value of our type."""
        if isinstance(other, _Number):
            return other.value
        return arith.constant(self.b, other, self.value.type)

    def apply(self, op: type[Op], *operands: Self | float) -> Self:
        return type(self)(self.b, self.b.value(op, *map(self.operand, operands)))

    def cast(self, op: type[Op], element: Any) -> Value:
        return self.b.value(op, self.value, result=with_element(self.value.type, element))


class Float(_Number):
    """A float. Comparisons give values for `where`, and are false for NaN."""

    def __add__(self, other: Real) -> Float:
        return self.apply(arith.AddF, self, other)

    def __sub__(self, other: Real) -> Float:
        return self.apply(arith.SubF, self, other)

    def __rsub__(self, other: float) -> Float:
        return self.apply(arith.SubF, other, self)

    def __mul__(self, other: Real) -> Float:
        return self.apply(arith.MulF, self, other)

    def __truediv__(self, other: Real) -> Float:
        return self.apply(arith.DivF, self, other)

    def __rtruediv__(self, other: float) -> Float:
        return self.apply(arith.DivF, other, self)

    def __neg__(self) -> Float:
        return self.apply(arith.NegF, self)

    def __abs__(self) -> Float:
        return self.apply(math.AbsF, self)

    def __lt__(self, other: Real) -> Value:
        return self._compare("olt", other)

    def __gt__(self, other: Real) -> Value:
        return self._compare("ogt", other)

    def equals(self, other: Real) -> Value:
        return self._compare("oeq", other)

    def differs_from(self, other: Real) -> Value:
        return self._compare("une", other)

    def like(self, number: float) -> Float:
        return Float(self.b, self.operand(number))

    def at_most(self, bound: float) -> Float:
        """NaN stays NaN."""
        return self.apply(arith.MinimumF, self, bound)

    def at_least(self, bound: float) -> Float:
        return self.apply(arith.MaximumF, self, bound)

    def with_sign_of(self, other: Float) -> Float:
        return self.apply(math.CopySign, self, other)

    def sqrt(self) -> Float:
        return self.apply(math.Sqrt, self)

    def bits(self) -> Bits:
        """Those of an f32."""
        return Bits(self.b, self.cast(arith.Bitcast, i32))

    def _compare(self, predicate: str, other: Real) -> Value:
        return self.b.value(arith.CmpF, self.value, self.operand(other), predicate=predicate)


class Bits(_Number):
    """An i32."""

    def __add__(self, other: Bits | int) -> Bits:
        return self.apply(arith.AddI, self, other)

    def __sub__(self, other: Bits | int) -> Bits:
        return self.apply(arith.SubI, self, other)

    def __lshift__(self, amount: int) -> Bits:
        return self.apply(arith.ShLI, self, amount)

    def __rshift__(self, amount: int) -> Bits:
        return self.apply(arith.ShRSI, self, amount)

    def as_float(self) -> Float:
        """The float that has these bits."""
        return Float(self.b, self.cast(arith.Bitcast, f32))

    def to_float(self) -> Float:
        """The float that has this value."""
        return Float(self.b, self.cast(arith.SIToFP, f32))


def fma(a: Float, b: Real, c: Real) -> Float:
    return a.apply(math.Fma, a, b, c)


def where(condition: Value, true: Real, false: Real) -> Float:
    model = true if isinstance(true, Float) else false
    assert isinstance(model, Float), "one of the choices must have a type"
    choices = model.operand(true), model.operand(false)
    return Float(model.b, model.b.value(arith.Select, condition, *choices))


def polynomial(x: Float, coefficients: Sequence[float]) -> Float:
    """Horner's rule. The lowest power comes first."""
    total = fma(x, coefficients[-1], coefficients[-2])
    for coefficient in reversed(coefficients[:-2]):
        total = fma(total, x, coefficient)
    return total

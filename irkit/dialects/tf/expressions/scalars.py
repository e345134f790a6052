"""Single elements, with Python's operators building `arith` and `math` ops."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np

from irkit.dialects import arith, math
from irkit.dialects.tf.sizes import Invalid
from irkit.ir import Builder, Op, Type, Value
from irkit.ir.elements import dtype_of
from irkit.ir.types import FloatType, IntegerType, element_of, i1, i64, index, with_element

ScalarLike: TypeAlias = "Scalar | float"


def signless(type: Type) -> Type:
    """The scalar or tensor type that stands for `type` below the `tf` dialect."""
    element = element_of(type)
    is_integer = isinstance(element, IntegerType)
    return with_element(type, IntegerType(_width(element))) if is_integer else type


def is_unsigned(type: Type) -> bool:
    return type is i1 or (isinstance(type, IntegerType) and type.sign == "u")


def _width(type: Type) -> int:
    return type.width if isinstance(type, IntegerType | FloatType) else 64


class Scalar:
    """A value in the body of a structured op. `type` is its type as TensorFlow sees it."""

    def __init__(self, b: Builder, value: Value, type: Type) -> None:
        self.b, self.value, self.type = b, value, type

    @staticmethod
    def constant(b: Builder, number: float, type: Type) -> Scalar:
        return Scalar(b, arith.constant(b, number, signless(type)), type)

    @property
    def is_float(self) -> bool:
        return isinstance(self.type, FloatType)

    @property
    def is_unsigned(self) -> bool:
        return is_unsigned(self.type)

    @property
    def width(self) -> int:
        return _width(self.type)

    def like(self, other: ScalarLike) -> Scalar:
        """`other` as a scalar of this one's type."""
        if not isinstance(other, Scalar):
            return Scalar.constant(self.b, other, self.type)
        if other.type is not self.type:
            raise Invalid(f"mixes elements of types {self.type} and {other.type}")
        return other

    def apply(self, op: type[Op], *others: ScalarLike) -> Scalar:
        """The result of an op whose operands and result all have one type."""
        operands = [self.like(other).value for other in others]
        return Scalar(self.b, self.b.value(op, self.value, *operands), self.type)

    def combine(
        self, other: ScalarLike, floating: type[Op], signed: type[Op], unsigned: type[Op]
    ) -> Scalar:
        return self.apply(
            floating if self.is_float else unsigned if self.is_unsigned else signed, other
        )

    def compare(self, other: ScalarLike, floating: str, signed: str, unsigned: str) -> Scalar:
        op = arith.CmpF if self.is_float else arith.CmpI
        predicate = floating if self.is_float else unsigned if self.is_unsigned else signed
        outcome = self.b.value(op, self.value, self.like(other).value, predicate=predicate)
        return Scalar(self.b, outcome, i1)

    def __add__(self, other: ScalarLike) -> Scalar:
        return self.combine(other, arith.AddF, arith.AddI, arith.AddI)

    def __sub__(self, other: ScalarLike) -> Scalar:
        return self.combine(other, arith.SubF, arith.SubI, arith.SubI)

    def __mul__(self, other: ScalarLike) -> Scalar:
        return self.combine(other, arith.MulF, arith.MulI, arith.MulI)

    def __truediv__(self, other: ScalarLike) -> Scalar:
        """As in C: integers round towards zero, and the quotient must exist."""
        return self.combine(other, arith.DivF, arith.DivSI, arith.DivUI)

    def __mod__(self, other: ScalarLike) -> Scalar:
        """As in C: the remainder has the sign of the dividend."""
        return self.combine(other, arith.RemF, arith.RemSI, arith.RemUI)

    def __rtruediv__(self, other: float) -> Scalar:
        return self.like(other) / self

    def __neg__(self) -> Scalar:
        return self.apply(arith.NegF) if self.is_float else self.like(0) - self

    def __abs__(self) -> Scalar:
        return self if self.is_unsigned else self.apply(math.AbsF if self.is_float else math.AbsI)

    def __and__(self, other: ScalarLike) -> Scalar:
        return self.apply(arith.AndI, other)

    def __or__(self, other: ScalarLike) -> Scalar:
        return self.apply(arith.OrI, other)

    def __xor__(self, other: ScalarLike) -> Scalar:
        return self.apply(arith.XOrI, other)

    def __invert__(self) -> Scalar:
        return self ^ -1

    def __lshift__(self, other: ScalarLike) -> Scalar:
        return self.apply(arith.ShLI, other)

    def __rshift__(self, other: ScalarLike) -> Scalar:
        return self.apply(arith.ShRUI if self.is_unsigned else arith.ShRSI, other)

    def __lt__(self, other: ScalarLike) -> Scalar:
        return self.compare(other, "olt", "slt", "ult")

    def __le__(self, other: ScalarLike) -> Scalar:
        return self.compare(other, "ole", "sle", "ule")

    def __gt__(self, other: ScalarLike) -> Scalar:
        return self.compare(other, "ogt", "sgt", "ugt")

    def __ge__(self, other: ScalarLike) -> Scalar:
        return self.compare(other, "oge", "sge", "uge")

    def equals(self, other: ScalarLike) -> Scalar:
        return self.compare(other, "oeq", "eq", "eq")

    def differs_from(self, other: ScalarLike) -> Scalar:
        return self.compare(other, "une", "ne", "ne")

    def __bool__(self) -> bool:
        raise TypeError("a Scalar has no value until run time; use select()")

    def clamp(self, low: ScalarLike, high: ScalarLike) -> Scalar:
        return maximum(minimum(self, high), low)

    def cast(self, type: Type) -> Scalar:
        """Convert as `tf.Cast` does."""
        if type is self.type:
            return self
        if type is i1:
            return self.differs_from(0)
        if index in (self.type, type):
            other = type if self.type is index else self.type
            if isinstance(other, FloatType) or is_unsigned(other):
                return self.cast(i64).cast(type)
            return self._convert(arith.IndexCast, type)
        widens = _width(type) > self.width
        if isinstance(type, FloatType):
            if self.is_float:
                return self._convert(arith.ExtF if widens else arith.TruncF, type)
            return self._convert(arith.UIToFP if self.is_unsigned else arith.SIToFP, type)
        if self.is_float:
            return self._saturate(type)
        if widens:
            return self._convert(arith.ExtUI if self.is_unsigned else arith.ExtSI, type)
        if _width(type) < self.width:
            return self._convert(arith.TruncI, type)
        return Scalar(self.b, self.value, type)

    def bitcast(self, type: Type) -> Scalar:
        """The same bits as another type of this width."""
        if signless(type) is self.value.type:
            return Scalar(self.b, self.value, type)
        return self._convert(arith.Bitcast, type)

    def _convert(self, op: type[Op], type: Type) -> Scalar:
        return Scalar(self.b, self.b.value(op, self.value, result=signless(type)), type)

    def _saturate(self, type: Type) -> Scalar:
        """A float that the integer type cannot hold must not reach C, where that is undefined."""
        limits = np.iinfo(dtype_of(type))
        too_low, too_high = self < limits.min, self >= limits.max + 1
        safe = select((self >= limits.min) & ~too_high, self, 0)
        converted = safe._convert(arith.FPToUI if is_unsigned(type) else arith.FPToSI, type)
        return select(too_low, limits.min, select(too_high, limits.max, converted))


def select(condition: Scalar, if_true: ScalarLike, if_false: ScalarLike) -> Scalar:
    """One of two values, of which at least one is a Scalar and gives the type."""
    model = if_true if isinstance(if_true, Scalar) else if_false
    assert isinstance(model, Scalar)
    choices = model.like(if_true).value, model.like(if_false).value
    return Scalar(model.b, model.b.value(arith.Select, condition.value, *choices), model.type)


def maximum(x: Scalar, y: ScalarLike) -> Scalar:
    return x.combine(y, arith.MaximumF, arith.MaxSI, arith.MaxUI)


def minimum(x: Scalar, y: ScalarLike) -> Scalar:
    return x.combine(y, arith.MinimumF, arith.MinSI, arith.MinUI)


def exp(x: Scalar) -> Scalar:
    return x.apply(math.Exp)

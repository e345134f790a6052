"""Ops that change the type of elements."""

from __future__ import annotations

import operator
from collections.abc import Callable

from irkit.dialects.tf.base import Primitive, tf_op
from irkit.dialects.tf.expressions import Point, Scalar, Tensor, TensorBuilder
from irkit.dialects.tf.sizes import (
    SizeArithmetic,
    Sizes,
    Unknown,
    at_least,
    same,
    shape_of,
    unknown,
)
from irkit.dialects.tf.types import Numbers
from irkit.ir import Builder, Operand, Result, Type, Value
from irkit.ir.constraints import AnyTensor
from irkit.ir.types import IntegerType, byte_width, element_of, i32, i64


@tf_op
class Cast(Primitive, SizeArithmetic):
    """Converts elements. It also joins two types of which one says more about the shape."""

    x = Operand(AnyTensor)

    def infer(self) -> Sizes:
        return shape_of(self.x)

    def lower(self, b: TensorBuilder) -> Tensor:
        x = b.tensor(self.x)
        return x if x.element is self.element else b.map(lambda x: x.cast(self.element), x)

    def entries(self, entries_of: Callable[[Value], Sizes]) -> Sizes:
        if not {element_of(self.x.type), self.element} <= {i32, i64}:
            raise Unknown
        sizes = entries_of(self.x)
        return [unknown() if isinstance(s, int) and abs(s) >= 2**31 else s for s in sizes]


@tf_op
class Bitcast(Primitive):
    """The same bytes as another type. The pieces of a wider element lie along the last axis."""

    input = Operand(Numbers)
    result = Result(Numbers)

    @property
    def _widths(self) -> tuple[int, int]:
        return 8 * byte_width(element_of(self.input.type)), 8 * byte_width(self.element)

    def infer(self) -> Sizes:
        old, new = self._widths
        if old >= new:
            return [*shape_of(self.input), *([old // new] if old > new else [])]
        *shape, pieces = at_least(self.input, 1)
        same(pieces, new // old, "numbers of given and needed pieces")
        return shape

    def lower(self, b: TensorBuilder) -> Tensor:
        x, shape, (old, new) = b.tensor(self.input), shape_of(self.result), self._widths
        source, target = IntegerType(old, "u"), IntegerType(new, "u")

        def piece(at: Point) -> Scalar:
            return (x[at[:-1]].bitcast(source) >> b.index(at[-1] * new).cast(source)).cast(target)

        def placed(at: Point, over: Point) -> Scalar:
            return x[at + over].bitcast(source).cast(target) << b.index(over[0] * old).cast(target)

        bits = x
        if old > new:
            bits = b.compute(shape, piece)
        elif old < new:
            bits = b.reduce(operator.or_, shape, x.shape[-1:], placed)
        return b.map(lambda bits: bits.bitcast(self.element), bits)


def fitted(b: Builder, value: Value, type: Type) -> Value:
    """`value` as a type that may say more or less about its shape."""
    return value if value.type is type else b.value(Cast, value, result=type)

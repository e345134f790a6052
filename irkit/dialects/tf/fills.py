"""Ops that make a tensor from a few numbers, or by repeating another."""

from __future__ import annotations

import math
import operator
from typing import Any, ClassVar

from irkit.dialects.tf.base import Parameter, Primitive, tf_op
from irkit.dialects.tf.expressions import Point, Scalar, Tensor, TensorBuilder, select
from irkit.dialects.tf.sizes import (
    Invalid,
    Sizes,
    Unknown,
    axis_in,
    broadcast,
    constant_array,
    entries,
    integer,
    integers,
    same_shape,
    shape_of,
    unknown,
)
from irkit.dialects.tf.types import Integers, Numbers, is_integer
from irkit.ir import Attr, Operand, kinds
from irkit.ir.constraints import AnyTensor
from irkit.ir.types import index


@tf_op
class Fill(Primitive):
    """A tensor whose every element is one value."""

    dims = Parameter()
    value = Operand(AnyTensor)

    def infer(self) -> Sizes:
        return entries(self.dims)

    def lower(self, b: TensorBuilder) -> Tensor:
        return b.full(shape_of(self.result), b.tensor(self.value), self.element)


class FillLike(Primitive):
    number: ClassVar[int]

    x = Operand(AnyTensor)

    def infer(self) -> Sizes:
        return shape_of(self.x)

    def lower(self, b: TensorBuilder) -> Tensor:
        return b.full(shape_of(self.result), self.number, self.element)


@tf_op
class ZerosLike(FillLike):
    """Zeros in the shape of `x`."""

    number = 0


@tf_op
class OnesLike(FillLike):
    """Ones in the shape of `x`."""

    number = 1


@tf_op
class Range(Primitive):
    """The numbers from `start` up to but not including `limit`, `delta` apart."""

    start = Parameter(Numbers)
    limit = Parameter(Numbers)
    delta = Parameter(Numbers)

    def _bounds(self) -> list[Any]:
        if is_integer(self.element):
            return list(map(integer, self.operands))
        arrays = [array for value in self.operands if (array := constant_array(value)) is not None]
        if len(arrays) < len(self.operands):
            raise Unknown
        return [array.flat[0] for array in arrays]  # NumPy scalars, which round as the type does

    def infer(self) -> Sizes:
        try:
            start, limit, delta = self._bounds()
        except Unknown:
            return [unknown()]
        if delta == 0 or not math.isfinite(count := (limit - start) / delta) or count < 0:
            raise Invalid(f"cannot get from {start} to {limit} in steps of {delta}")
        return [-((start - limit) // delta) if is_integer(self.element) else math.ceil(count)]

    def lower(self, b: TensorBuilder) -> Tensor:
        start, _, delta = self._bounds()
        return b.compute(
            shape_of(self.result), lambda at: b.index(at[0]).cast(self.element) * delta + start
        )


@tf_op
class BroadcastTo(Primitive):
    """Stretches a tensor to a shape."""

    input = Operand(AnyTensor)
    shape = Parameter()

    def infer(self) -> Sizes:
        wanted = entries(self.shape)
        return same_shape(broadcast(shape_of(self.input), wanted), wanted)

    def lower(self, b: TensorBuilder) -> Tensor:
        return b.compute(shape_of(self.result), b.tensor(self.input).broadcast_at)


@tf_op
class Tile(Primitive):
    """Repeats a tensor along each axis."""

    input = Operand(AnyTensor)
    multiples = Parameter()

    def infer(self) -> Sizes:
        multiples = entries(self.multiples)
        return list(map(operator.mul, shape_of(self.input, len(multiples)), multiples))

    def lower(self, b: TensorBuilder) -> Tensor:
        x = b.tensor(self.input)
        copies = [n for pair in zip(integers(self.multiples), x.shape, strict=True) for n in pair]
        return b.compute(copies, lambda at: x[at[1::2]]).reshape(shape_of(self.result))


@tf_op
class OneHot(Primitive):
    """Turns each index into a vector that is `on_value` there and `off_value` elsewhere."""

    indices = Operand(Integers)
    depth = Parameter()
    on_value = Operand(AnyTensor)
    off_value = Operand(AnyTensor)
    axis = Attr(kinds.INT)

    def infer(self) -> Sizes:
        shape_of(self.on_value, 0), shape_of(self.off_value, 0)
        shape = shape_of(self.indices)
        axis = axis_in(self.axis, len(shape) + 1)
        return [*shape[:axis], *entries(self.depth), *shape[axis:]]

    def lower(self, b: TensorBuilder) -> Tensor:
        indices, on, off = map(b.tensor, (self.indices, self.on_value, self.off_value))
        axis = axis_in(self.axis, indices.rank + 1)

        def element(at: Point) -> Scalar:
            wanted = indices[at[:axis] + at[axis + 1 :]].cast(index)
            return select(wanted.equals(b.index(at[axis])), on[()], off[()])

        return b.compute(shape_of(self.result), element)

"""Ops that read a tensor's shape, or give its elements another one."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence

import numpy as np

from irkit.dialects.tf.base import INT_LIST, Composite, Parameter, Primitive, node, tf_op
from irkit.dialects.tf.expressions import Tensor, TensorBuilder
from irkit.dialects.tf.sizes import (
    Invalid,
    SizeArithmetic,
    Sizes,
    axis_in,
    broadcast,
    entries,
    integer,
    integers,
    shape_of,
    shape_text,
    static,
    unknown,
)
from irkit.dialects.tf.types import Integers
from irkit.ir import Attr, Builder, Expr, Operand, Operands, Result, Results, TensorType, Value
from irkit.ir.constraints import AnyTensor
from irkit.ir.elements import dtype_of


class ShapeQuery(Primitive, SizeArithmetic):
    input = Operand(AnyTensor)
    result = Result(Integers)

    def infer(self) -> Sizes:
        return ()

    def lower(self, b: TensorBuilder) -> Tensor:
        return b.from_sizes(self.entries(entries), self.element).reshape(shape_of(self.result))


@tf_op
class Shape(ShapeQuery):
    """The size of each axis."""

    def infer(self) -> Sizes:
        is_ranked = isinstance(self.input.type, TensorType)
        return [len(self.input.shape) if is_ranked else unknown()]

    def entries(self, entries_of: Callable[[Value], Sizes]) -> Sizes:
        return shape_of(self.input)


@tf_op
class Size(ShapeQuery):
    """The number of elements."""

    def entries(self, entries_of: Callable[[Value], Sizes]) -> Sizes:
        return [_product(shape_of(self.input))]


@tf_op
class Rank(ShapeQuery):
    """The number of axes."""

    def entries(self, entries_of: Callable[[Value], Sizes]) -> Sizes:
        return [len(shape_of(self.input))]


@tf_op
class ShapeN(Composite):
    """The shapes of several tensors."""

    inputs = Operands(AnyTensor)
    outputs = Results(Integers)

    def decompose(self, b: Builder) -> Sequence[Value]:
        both = zip(self.inputs, self.outputs, strict=False)
        return [node(b, Shape, x, result=shape.type) for x, shape in both]


@tf_op
class BroadcastArgs(Primitive):
    """The shape that two shapes broadcast to."""

    first = Parameter()
    second = Parameter()

    def infer(self) -> Sizes:
        return [len(broadcast(entries(self.first), entries(self.second)))]

    def lower(self, b: TensorBuilder) -> Tensor:
        shape = broadcast(integers(self.first), integers(self.second))
        return b.constant(np.array(shape, dtype_of(self.element)))


class Reshaping(Primitive, SizeArithmetic):
    """An op that keeps the elements in their order."""

    input = Operand(AnyTensor)

    def lower(self, b: TensorBuilder) -> Tensor:
        return b.tensor(self.input).reshape(shape_of(self.result))

    def entries(self, entries_of: Callable[[Value], Sizes]) -> Sizes:
        return entries_of(self.input)


@tf_op
class Reshape(Reshaping):
    """The same elements in another shape, of which one size may be -1 for "what is left"."""

    shape = Parameter()

    def infer(self) -> Sizes:
        wanted = entries(self.shape)
        if not isinstance(self.input.type, TensorType):
            return [unknown() if size == -1 else size for size in wanted]
        shape = shape_of(self.input)
        left = _left_over(shape, [size for size in wanted if size != -1])
        result = [left if size == -1 else size for size in wanted]
        before, after = _product(shape), _product(result)
        differ = isinstance(before, int) and isinstance(after, int) and before != after
        if differ or wanted.count(-1) > 1:
            raise Invalid(f"cannot reshape {shape_text(shape)} to {shape_text(wanted)}")
        return result


def _left_over(shape: Sizes, taken: Sizes) -> Expr:
    """The number of elements in `shape` divided by that in `taken`."""
    numerator, denominator = list(shape), []
    for size in taken:
        if size in numerator:  # this also cancels sizes that are unknown, or zero
            numerator.remove(size)
        elif size != 0:
            denominator.append(size)
    return _product(numerator) // _product(denominator)


def _product(sizes: Sizes) -> Expr:
    return functools.reduce(operator.mul, sizes, 1)


@tf_op
class ExpandDims(Reshaping):
    """Adds an axis of size 1."""

    axis = Parameter()

    def infer(self) -> Sizes:
        shape = shape_of(self.input)
        axis = axis_in(integer(self.axis), len(shape) + 1)
        return [*shape[:axis], 1, *shape[axis:]]


@tf_op
class Squeeze(Reshaping):
    """Removes the given axes of size 1, or all of them."""

    squeeze_dims = Attr(INT_LIST)

    def infer(self) -> Sizes:
        shape = shape_of(self.input)
        if not self.squeeze_dims:
            return [size for size in static(shape) if size != 1]
        axes = {axis_in(axis, len(shape)) for axis in self.squeeze_dims}
        if any(isinstance(shape[axis], int) and shape[axis] != 1 for axis in axes):
            raise Invalid(f"cannot remove axes {sorted(axes)} from shape {shape_text(shape)}")
        return [size for axis, size in enumerate(shape) if axis not in axes]

"""The gradients of convolutions. That of the input is a transposed convolution."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

from irkit.dialects.tf.base import INT_LIST, Composite, Parameter, node, tf_op
from irkit.dialects.tf.convolutions import (
    Conv2DBackpropInput,
    Depthwise,
    Filtering,
    TransposedConvolution,
    count_groups,
)
from irkit.dialects.tf.expressions import Point, Scalar, Tensor, TensorBuilder
from irkit.dialects.tf.shapes import Shape
from irkit.dialects.tf.sizes import Invalid, Sizes, entries, same_shape, shape_of, shape_text
from irkit.dialects.tf.types import Numbers
from irkit.dialects.tf.windows import Windowed, padded, positions
from irkit.ir import Attr, Builder, Operand, Result, Value
from irkit.ir.types import UnrankedTensorType, element_of, i64


@tf_op
class DepthwiseConv2dNativeBackpropInput(Depthwise, TransposedConvolution):
    """The gradient of `DepthwiseConv2dNative` with respect to its input."""


class FilterGradient(Filtering):
    """A contraction of the input with the gradient, over the batch and the window's places."""

    input = Operand(Numbers)
    filter_sizes = Parameter()
    gradient = Operand(Numbers)

    @property
    def filter_shape(self) -> Sizes:
        if len(sizes := entries(self.filter_sizes)) != self.rank:
            raise Invalid(f"needs {self.rank} filter sizes, but got {shape_text(sizes)}")
        return sizes

    def infer(self) -> Sizes:
        convolved = self.convolved(shape_of(self.input, self.rank))
        same_shape(convolved, shape_of(self.gradient, self.rank))
        return self.filter_shape

    def lower(self, b: TensorBuilder) -> Tensor:
        x = padded(self.to_channels_last(b.tensor(self.input)), self.windows)
        gradient = self.to_channels_last(b.tensor(self.gradient))
        *window, depth, features = self.grouped_shape
        groups = count_groups(x.shape[-1], depth)
        # Axes of size 1 are left out, so that the last one is always worth vectorizing.
        sizes = {"channel": depth, "group": groups, "feature": features // groups}
        sizes = {axis: size for axis, size in sizes.items() if size != 1}
        reading = [axis for axis in ("group", "channel") if axis in sizes]
        writing = [axis for axis in ("group", "feature") if axis in sizes]
        places = gradient.shape[:-1]
        x = x.reshape([*x.shape[:-1], *map(sizes.__getitem__, reading)])
        gradient = gradient.reshape([*places, *map(sizes.__getitem__, writing)])

        def term(at: Point, over: Point) -> Scalar:
            taps, loops = at[: len(window)], dict(zip(sizes, at[len(window) :], strict=True))
            pixel = positions(self.windows[1:-1], over[1:], taps)
            seen = x[over[0], *pixel, *(loops[axis] for axis in reading)]
            return seen * gradient[*over, *(loops[axis] for axis in writing)]

        return b.sum([*window, *sizes.values()], places, term).reshape(shape_of(self.result))


@tf_op
class Conv2DBackpropFilter(FilterGradient):
    """The gradient of `Conv2D` with respect to its filter."""


@tf_op
class Conv3DBackpropFilterV2(FilterGradient):
    """The gradient of `Conv3D` with respect to its filter."""

    rank = 5


@tf_op
class DepthwiseConv2dNativeBackpropFilter(Depthwise, FilterGradient):
    """The gradient of `DepthwiseConv2dNative` with respect to its filter."""


class GradientByExample(Composite, Windowed):
    """A gradient that takes the operand which it belongs to, in place of that operand's sizes."""

    by_sizes: ClassVar[type[Filtering]]

    input = Operand(Numbers)
    filter = Operand(Numbers)
    gradient = Operand(Numbers)
    result = Result(Numbers)
    strides = Attr(INT_LIST)
    dilations = Attr(INT_LIST)

    def decompose(self, b: Builder) -> Sequence[Value]:
        operands = [self.input, self.filter, self.gradient]
        position = 1 if issubclass(self.by_sizes, FilterGradient) else 0
        operands[position] = node(b, Shape, operands[position], result=UnrankedTensorType(i64))
        settings: dict[str, Any] = {
            part.name: getattr(self, part.name) for part in self.declaration.attributes
        }
        result = UnrankedTensorType(element_of(self.gradient.type))
        return [node(b, self.by_sizes, *operands, result=result, **settings)]


@tf_op
class Conv2DBackpropInputV2(GradientByExample):
    """Like `Conv2DBackpropInput`, given the input."""

    by_sizes = Conv2DBackpropInput


@tf_op
class Conv2DBackpropFilterV2(GradientByExample):
    """Like `Conv2DBackpropFilter`, given the filter."""

    by_sizes = Conv2DBackpropFilter

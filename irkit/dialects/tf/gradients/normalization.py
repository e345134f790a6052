"""The gradients of biases and of normalizations."""

from __future__ import annotations

import operator
from collections.abc import Sequence

from irkit.dialects.math import PowF, Rsqrt
from irkit.dialects.tf.base import FLOAT, Composite, MultiPrimitive, Primitive, node, tf_op
from irkit.dialects.tf.expressions import Point, Scalar, Tensor, TensorBuilder
from irkit.dialects.tf.formats import Formatted
from irkit.dialects.tf.pooling import pooled
from irkit.dialects.tf.reductions import Sum, reduced
from irkit.dialects.tf.sizes import Sizes, at_least, product, same_shape, shape_of
from irkit.dialects.tf.types import Floats, Numbers
from irkit.dialects.tf.windows import Window
from irkit.ir import Attr, Builder, Operand, Result, Value, kinds


@tf_op
class BiasAddGrad(Composite, Formatted):
    """The sum of each channel."""

    gradient = Operand(Numbers)
    result = Result(Numbers)

    def decompose(self, b: Builder) -> Sequence[Value]:
        axes = self.channels_last(range(len(at_least(self.gradient, 2))))
        return [node(b, Sum, self.gradient, axes[:-1])]


@tf_op
class FusedBatchNormGrad(MultiPrimitive, Formatted):
    """The gradients of `FusedBatchNorm`, given the mean and the variance that it normalized by."""

    gradient = Operand(Floats)
    x = Operand(Floats)
    scale = Operand(Floats)
    mean = Operand(Floats)
    variance = Operand(Floats)
    x_gradient = Result(Floats)
    scale_gradient = Result(Floats)
    offset_gradient = Result(Floats)
    unused_1 = Result(Floats)
    unused_2 = Result(Floats)
    epsilon = Attr(FLOAT)
    is_training = Attr(kinds.BOOL)

    def result_shapes(self) -> Sequence[Sizes]:
        shape = same_shape(at_least(self.x, 2), shape_of(self.gradient))
        vectors = (shape_of(vector, 1) for vector in (self.scale, self.mean, self.variance))
        channels = same_shape(self.channels_last(shape)[-1:], *vectors)
        return [shape, channels, channels, [0], [0]]

    def lower(self, b: TensorBuilder) -> Sequence[Tensor]:
        x, gradient, scale, mean = map(b.tensor, (self.x, self.gradient, self.scale, self.mean))
        narrow, wide = x.element, scale.element
        *axes, channel = self.channels_last(range(x.rank))
        count = product([x.shape[axis] for axis in axes])

        gradient = b.map(lambda gradient: gradient.cast(wide), gradient)
        inverse = b.map(lambda v: (v + self.epsilon).apply(Rsqrt), b.tensor(self.variance))

        def centered(at: Point) -> Scalar:
            return x[at].cast(wide) - mean[at[channel]]

        total = reduced(gradient, axes, operator.add)
        moment = reduced(
            b.compute(x.shape, lambda at: gradient[at] * centered(at)), axes, operator.add
        )
        factor = b.map(operator.mul, scale, inverse)
        average = b.map(lambda total: total / b.number(count, wide), total)
        slope = b.map(lambda m, i: i * i * (m / b.number(count, wide)), moment, inverse)

        def x_gradient(at: Point) -> Scalar:
            part = gradient[at]
            if self.is_training:  # the statistics depend on x too
                part = part - average[at[channel]] - centered(at) * slope[at[channel]]
            return (part * factor[at[channel]]).cast(narrow)

        unused = b.empty([0], wide)
        scale_gradient = b.map(operator.mul, moment, inverse)
        return b.compute(x.shape, x_gradient), scale_gradient, total, unused, unused


@tf_op
class FusedBatchNormGradV2(FusedBatchNormGrad):
    """Like `FusedBatchNormGrad`, where `x` may be narrower than the statistics."""


@tf_op
class FusedBatchNormGradV3(FusedBatchNormGrad):
    """Like `FusedBatchNormGradV2`, with a further operand that only GPU kernels read."""

    reserve_space_3 = Operand(Floats)


@tf_op
class LRNGrad(Primitive):
    """The gradient of `LRN`."""

    gradient = Operand(Floats)
    input = Operand(Floats)
    output = Operand(Floats)
    depth_radius = Attr(kinds.INT)
    bias = Attr(FLOAT)
    alpha = Attr(FLOAT)
    beta = Attr(FLOAT)

    def infer(self) -> Sizes:
        return same_shape(*(shape_of(operand, 4) for operand in self.operands))

    def lower(self, b: TensorBuilder) -> Tensor:
        gradient, x, y = map(b.tensor, self.operands)
        windows = [Window()] * 3 + [Window(2 * self.depth_radius + 1, padding=None)]
        energy = pooled(b.map(lambda x: x * x, x), windows, operator.add, 0)
        norm = b.map(lambda energy: energy * self.alpha + self.bias, energy)
        pulls = b.map(lambda gradient, y, norm: gradient * y / norm, gradient, y, norm)

        def element(gradient: Scalar, x: Scalar, norm: Scalar, pull: Scalar) -> Scalar:
            return gradient * norm.apply(PowF, -self.beta) - x * pull * (2 * self.alpha * self.beta)

        return b.map(element, gradient, x, norm, pooled(pulls, windows, operator.add, 0))

"""The gradients of pooling, and the pooling that tells where its maxima are."""

from __future__ import annotations

import operator
from collections.abc import Sequence

from irkit.dialects.tf.base import INT_LIST, MultiPrimitive, Parameter, tf_op
from irkit.dialects.tf.expressions import Point, Scalar, Tensor, TensorBuilder, maximum, select
from irkit.dialects.tf.expressions.scattering import require_within, rows_at, scatter_sum
from irkit.dialects.tf.pooling import FixedPooling, Pooling, coverage, pooled
from irkit.dialects.tf.sizes import (
    Invalid,
    Sizes,
    entries,
    integers,
    product,
    same_shape,
    shape_of,
    shape_text,
)
from irkit.dialects.tf.sweeps import NOWHERE, Sweep
from irkit.dialects.tf.types import Floats, Integers, Numbers, lowest
from irkit.dialects.tf.windows import Sliding, Window, Windowed
from irkit.ir import Attr, Operand, Result, kinds
from irkit.ir.types import element_of, i1, i64

# In three dimensions, TensorFlow gives the gradient to all elements this close to the maximum.
_NEAR_TIE = 1e-5


def _peaks(sweep: Sweep, x: Tensor) -> Tensor:
    """The largest number under each window. NaN is passed over."""
    floor = lowest(x.element)
    numbers = x.b.map(lambda x: select(x.equals(x), x, floor), x)
    return pooled(numbers, sweep.all_windows, maximum, floor)


def _first_equal(sweep: Sweep, x: Tensor, peaks: Tensor) -> Tensor:
    x = sweep.padded(x)
    return sweep.winners(lambda at, taps: x[sweep.under(at, taps)].equals(peaks[at]))


def _first_largest(sweep: Sweep, x: Tensor) -> Tensor:
    if sweep.suits_taps:
        return sweep.first_largest(x, lowest(x.element))
    return _first_equal(sweep, x, _peaks(sweep, x))


class PoolingGradient(Pooling):
    output = Operand(Numbers)
    gradient = Operand(Numbers)

    def infer(self) -> Sizes:
        same_shape(super().infer(), shape_of(self.output, self.rank), shape_of(self.gradient))
        return shape_of(self.input, self.rank)

    def lower(self, b: TensorBuilder) -> Tensor:
        operands = self.input, self.output, self.gradient
        x, y, gradient = (self.to_channels_last(b.tensor(operand)) for operand in operands)
        sweep = Sweep(b, self.spatial(self.windows), x.shape)
        return self.to_format(self.apply(sweep, x, y, gradient))

    def apply(self, sweep: Sweep, x: Tensor, y: Tensor, gradient: Tensor) -> Tensor:
        return sweep.to_winners(_first_largest(sweep, x), gradient)


class SecondGradient(PoolingGradient):
    def infer(self) -> Sizes:
        same_shape(shape_of(self.input, self.rank), shape_of(self.gradient))
        return same_shape(Pooling.infer(self), shape_of(self.output))

    def apply(self, sweep: Sweep, x: Tensor, y: Tensor, gradient: Tensor) -> Tensor:
        winners, numbers = _first_equal(sweep, x, y), sweep.numbers()
        gradient = sweep.padded(gradient)

        def term(at: Point, taps: Point) -> Scalar:
            pixel = sweep.under(at, taps)
            return select(winners[at].equals(numbers[pixel[1:-1]]), gradient[pixel], 0)

        return x.b.sum(sweep.places, sweep.taps, term)


@tf_op
class MaxPoolGrad(PoolingGradient, FixedPooling):
    """The gradient of `MaxPool`. It goes to the first of equal maxima."""


@tf_op
class MaxPoolGradV2(PoolingGradient):
    """Like `MaxPoolGrad`, with the window given by operands."""

    ksize = Parameter()
    strides = Parameter()

    @property
    def windows(self) -> list[Window]:
        return self.slide(integers(self.ksize), integers(self.strides))


@tf_op
class MaxPool3DGrad(PoolingGradient, FixedPooling):
    """The gradient of `MaxPool3D`. It goes in full to each of equal maxima."""

    rank = 5

    def apply(self, sweep: Sweep, x: Tensor, y: Tensor, gradient: Tensor) -> Tensor:
        def share(gradient: Scalar, peak: Scalar, x: Scalar) -> Scalar:
            return select(abs(x - peak) < _NEAR_TIE, gradient, 0)

        return sweep.to_all(share, gradient, y, x=x)


@tf_op
class MaxPoolGradGrad(SecondGradient, FixedPooling):
    """The gradient of `MaxPoolGrad`: the element of `gradient` at each window's first maximum."""


@tf_op
class MaxPoolGradGradV2(SecondGradient, MaxPoolGradV2):
    """Like `MaxPoolGradGrad`, with the window given by operands."""


@tf_op
class MaxPool3DGradGrad(MaxPoolGradGrad):
    """Like `MaxPoolGradGrad`, for volumes."""

    rank = 5


@tf_op
class AvgPoolGrad(Sliding):
    """The gradient of `AvgPool`."""

    input_sizes = Parameter()
    gradient = Operand(Floats)
    ksize = Attr(INT_LIST)
    strides = Attr(INT_LIST)

    def infer(self) -> Sizes:
        if len(shape := entries(self.input_sizes)) != self.rank:
            raise Invalid(f"needs {self.rank} input sizes, but got {shape_text(shape)}")
        places = map(Window.count, self.slide(self.ksize, self.strides), shape)
        same_shape(list(places), shape_of(self.gradient, self.rank))
        return shape

    def lower(self, b: TensorBuilder) -> Tensor:
        windows, shape = self.slide(self.ksize, self.strides), shape_of(self.result)
        counts = coverage(b, windows, shape, self.element)
        shares = b.map(operator.truediv, b.tensor(self.gradient), counts)
        sweep = Sweep(b, self.spatial(windows), self.channels_last(shape))
        return self.to_format(sweep.to_all(lambda share: share, self.to_channels_last(shares)))


@tf_op
class AvgPool3DGrad(AvgPoolGrad):
    """The gradient of `AvgPool3D`."""

    rank = 5


@tf_op
class MaxPoolWithArgmax(MultiPrimitive, Windowed):
    """`MaxPool`, and the row-major position of each maximum in its image or in the whole batch."""

    input = Operand(Numbers)
    output = Result(Numbers)
    argmax = Result(Integers)
    ksize = Attr(INT_LIST)
    strides = Attr(INT_LIST)
    include_batch_in_index = Attr(kinds.BOOL)

    def result_shapes(self) -> Sequence[Sizes]:
        windows = self.slide(self.ksize, self.strides)
        return [list(map(Window.count, windows, shape_of(self.input, 4)))] * 2

    def lower(self, b: TensorBuilder) -> Sequence[Tensor]:
        x = b.tensor(self.input)
        sweep = Sweep(b, self.spatial(self.slide(self.ksize, self.strides)), x.shape)
        peaks = _peaks(sweep, x)
        winners = _first_equal(sweep, x, peaks)
        firsts = sweep.winners(lambda at, taps: b.number(True, i1))  # for windows of all NaN

        def position(at: Point) -> Scalar:
            pixel = select(winners[at].equals(NOWHERE), firsts[at], winners[at]).cast(i64)
            if self.include_batch_in_index:
                pixel += b.number(at[0], i64) * b.number(product(sweep.lengths), i64)
            flat = pixel * b.number(x.shape[3], i64) + b.number(at[3], i64)
            return flat.cast(element_of(self.argmax.type))

        return peaks, b.compute(peaks.shape, position)


class ByArgmax(FixedPooling):
    gradient = Operand(Numbers)
    argmax = Operand(Integers)
    include_batch_in_index = Attr(kinds.BOOL)

    def positions(self, b: TensorBuilder) -> Tensor:
        """The positions of the maxima in the whole batch."""
        argmax, shape = b.tensor(self.argmax), shape_of(self.input)
        step = 0 if self.include_batch_in_index else product(shape[1:])
        positions = b.compute(
            argmax.shape,
            lambda at: argmax[at].cast(i64) + b.number(at[0], i64) * b.number(step, i64),
        )
        require_within(positions, product(shape), "the position of a maximum")
        return positions


@tf_op
class MaxPoolGradWithArgmax(ByArgmax):
    """The gradient of `MaxPoolWithArgmax`."""

    def infer(self) -> Sizes:
        same_shape(super().infer(), shape_of(self.gradient), shape_of(self.argmax))
        return shape_of(self.input, 4)

    def lower(self, b: TensorBuilder) -> Tensor:
        shape, gradient = shape_of(self.result), b.tensor(self.gradient)
        return scatter_sum([product(shape)], [self.positions(b)], gradient).reshape(shape)


@tf_op
class MaxPoolGradGradWithArgmax(ByArgmax):
    """The gradient of `MaxPoolGradWithArgmax`."""

    def infer(self) -> Sizes:
        same_shape(shape_of(self.input, 4), shape_of(self.gradient))
        return same_shape(super().infer(), shape_of(self.argmax))

    def lower(self, b: TensorBuilder) -> Tensor:
        gradient = b.tensor(self.gradient)
        return rows_at(gradient.reshape([gradient.size]), self.positions(b))

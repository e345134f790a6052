"""Grayscale dilation: a convolution with the maximum for the sum, and the sum for the product."""

from __future__ import annotations

from irkit.dialects.tf.base import INT_LIST, tf_op
from irkit.dialects.tf.expressions import Point, Scalar, Tensor, TensorBuilder, maximum, select
from irkit.dialects.tf.sizes import Sizes, same, same_shape, shape_of, static
from irkit.dialects.tf.sweeps import NOWHERE, Sweep
from irkit.dialects.tf.types import Numbers, finite_range
from irkit.dialects.tf.windows import Sliding, Window
from irkit.ir import Attr, Operand


class _Dilation(Sweep):
    def __init__(self, windows: tuple[Window, ...], x: Tensor, filter: Tensor) -> None:
        super().__init__(x.b, windows, x.shape)
        self.x, self.filter, self.pixels = self.padded(x), filter, self.numbers()

    def pixel(self, at: Point, taps: Point) -> Scalar:
        return self.pixels[self.under(at, taps)[1:-1]]

    def _term(self, at: Point, taps: Point) -> Scalar:
        """Margins, NaN and negative infinity all count as the lowest finite number."""
        total = self.x[self.under(at, taps)] + self.filter[*taps, at[-1]]
        floor = finite_range(total.type)[0]
        return select(self.pixel(at, taps).differs_from(NOWHERE) & (total > floor), total, floor)

    def peaks(self) -> Tensor:
        return self.b.reduce(maximum, self.places, self.taps, self._term)

    def first_peaks(self) -> Tensor:
        peaks = self.peaks()
        return self.winners(lambda at, taps: self._term(at, taps).equals(peaks[at]))


class Morphological(Sliding):
    input = Operand(Numbers)
    filter = Operand(Numbers)
    strides = Attr(INT_LIST)
    rates = Attr(INT_LIST)

    @property
    def windows(self) -> tuple[Window, ...]:
        sizes = [1, *static(shape_of(self.filter, 3)[:2]), 1]
        return self.spatial(self.slide(sizes, self.strides, self.rates))

    def infer(self) -> Sizes:
        batch, *lengths, channels = shape_of(self.input, 4)
        channels = same(channels, shape_of(self.filter, 3)[2], "channels in the input and filter")
        return [batch, *map(Window.count, self.windows, lengths), channels]

    def dilation(self, b: TensorBuilder) -> _Dilation:
        return _Dilation(self.windows, b.tensor(self.input), b.tensor(self.filter))


@tf_op
class Dilation2D(Morphological):
    """The largest sum of a pixel and the filter's element over it, in each channel."""

    def lower(self, b: TensorBuilder) -> Tensor:
        return self.dilation(b).peaks()


@tf_op
class Dilation2DBackpropInput(Morphological):
    """The gradient of `Dilation2D` with respect to its input."""

    gradient = Operand(Numbers)

    def infer(self) -> Sizes:
        same_shape(super().infer(), shape_of(self.gradient))
        return shape_of(self.input, 4)

    def lower(self, b: TensorBuilder) -> Tensor:
        dilation = self.dilation(b)
        return dilation.to_winners(dilation.first_peaks(), b.tensor(self.gradient))


@tf_op
class Dilation2DBackpropFilter(Morphological):
    """The gradient of `Dilation2D` with respect to its filter."""

    gradient = Operand(Numbers)

    def infer(self) -> Sizes:
        same_shape(super().infer(), shape_of(self.gradient))
        return shape_of(self.filter, 3)

    def lower(self, b: TensorBuilder) -> Tensor:
        dilation, gradient = self.dilation(b), b.tensor(self.gradient)
        winners = dilation.first_peaks()

        def term(at: Point, over: Point) -> Scalar:
            place = *over, at[-1]
            pixel = dilation.pixel(place, at[:-1])
            has_won = winners[place].equals(pixel) & pixel.differs_from(NOWHERE)
            return select(has_won, gradient[place], 0)

        return b.sum(shape_of(self.result), gradient.shape[:-1], term)

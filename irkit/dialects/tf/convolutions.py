"""Convolutions: plain, grouped, depthwise and transposed."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from irkit.dialects.tf.base import INT_LIST, Parameter, tf_op
from irkit.dialects.tf.expressions import Point, Scalar, Span, Tensor, TensorBuilder
from irkit.dialects.tf.sizes import (
    Invalid,
    Sizes,
    divided,
    entries,
    same,
    same_shape,
    shape_of,
    shape_text,
    static,
)
from irkit.dialects.tf.types import Numbers
from irkit.dialects.tf.windows import Sliding, Window, padded, positions
from irkit.ir import Attr, Expr, Operand


def convolve(x: Tensor, filter: Tensor, windows: Sequence[Window], shape: Sizes) -> Tensor:
    """The convolution of a padded image, channels last, with a window for each spatial axis."""

    def term(at: Point, over: Point) -> Scalar:
        (batch, *place, feature), (*taps, channel) = at, over
        pixel = positions(windows, place, taps)
        return x[batch, *pixel, channel] * filter[*taps, channel, feature]

    return x.b.sum(shape, filter.shape[:-1], term)


def _convolve_groups(x: Tensor, filter: Tensor, windows: Sequence[Window], shape: Sizes) -> Tensor:
    """Each group of features sees its own group of channels."""
    channels, depth = static([x.shape[-1], filter.shape[-2]])
    groups = channels // depth
    features = [groups, shape[-1] // groups]
    x = x.reshape([*x.shape[:-1], groups, depth])
    filter = filter.reshape([*filter.shape[:-1], *features])

    def term(at: Point, over: Point) -> Scalar:
        (batch, *place, group, feature), (*taps, channel) = at, over
        pixel = positions(windows, place, taps)
        return x[batch, *pixel, group, channel] * filter[*taps, channel, group, feature]

    return x.b.sum([*shape[:-1], *features], filter.shape[:-2], term).reshape(shape)


class Filtering(Sliding):
    """The filter's axes are those of the window, then the input's and the output's channels."""

    filter: ClassVar[Operand]
    strides = Attr(INT_LIST)
    dilations = Attr(INT_LIST)

    @property
    def windows(self) -> tuple[Window, ...]:
        """The window along each axis, with the channels last."""
        sizes = self.in_format([1, *static(shape_of(self.filter, self.rank)[:-2]), 1])
        windows = self.channels_last(self.slide(sizes, self.strides, self.dilations))
        if not (windows[0].is_trivial and windows[-1].is_trivial):
            raise Invalid("cannot stride or pad along the batch or the channels")
        return windows


class Convolution(Filtering):
    input = Operand(Numbers)
    filter = Operand(Numbers)

    def features(self, channels: Expr) -> Expr:
        """The number of channels of the result, given that of the input."""
        *_, depth, features = shape_of(self.filter, self.rank)
        if isinstance(channels, int) and isinstance(depth, int):
            (groups,) = static([divided(channels, depth, "the number of input channels")])
            divided(features, groups, "the number of output channels")
        return features

    def infer(self) -> Sizes:
        *sizes, channels = self.channels_last(shape_of(self.input, self.rank))
        return self.in_format([*map(Window.count, self.windows, sizes), self.features(channels)])

    def lower(self, b: TensorBuilder) -> Tensor:
        x = padded(self.to_channels_last(b.tensor(self.input)), self.windows)
        shape = self.channels_last(shape_of(self.result))
        return self.to_format(self.apply(x, b.tensor(self.filter), self.windows[1:-1], shape))

    def apply(self, x: Tensor, filter: Tensor, windows: Sequence[Window], shape: Sizes) -> Tensor:
        is_grouped = x.shape[-1] != filter.shape[-2]
        return (_convolve_groups if is_grouped else convolve)(x, filter, windows, shape)


@tf_op
class Conv2D(Convolution):
    """Convolves images. A filter with fewer channels than the input makes it grouped."""


@tf_op
class Conv3D(Convolution):
    """Convolves volumes."""

    rank = 5


@tf_op
class DepthwiseConv2dNative(Convolution):
    """Convolves each channel by itself, with one or more filters."""

    def features(self, channels: Expr) -> Expr:
        *_, depth, multiplier = shape_of(self.filter, self.rank)
        return same(channels, depth, "channels in the input and the filter") * multiplier

    def apply(self, x: Tensor, filter: Tensor, windows: Sequence[Window], shape: Sizes) -> Tensor:
        window = filter.shape[:2]
        if filter.shape[3] != 1:
            return _convolve_groups(x, filter.reshape([*window, 1, shape[3]]), windows, shape)
        filter = filter.reshape(filter.shape[:3])

        def term(at: Point, taps: Point) -> Scalar:
            batch, *place, channel = at
            return x[batch, *positions(windows, place, taps), channel] * filter[*taps, channel]

        return x.b.sum(shape, window, term)


@dataclass(frozen=True)
class _Phase:
    """The results along one axis of a transposed convolution that the same taps contribute to.

    They are an ordinary convolution of the input with those taps in reverse.
    """

    results: Span
    taps: range
    window: Window
    margins: tuple[Expr, Expr]


def _phases(window: Window, low: int, inputs: Expr, results: Expr) -> Iterator[_Phase]:
    stride, dilation = window.stride, window.dilation
    common = math.gcd(stride, dilation)
    for first in range(stride):
        # Tap `t` carries input `i` to result `i * stride + t * dilation - low`.
        reaching = [t for t in range(window.size) if (first + low - t * dilation) % stride == 0]
        places = Span(first, (results + stride - 1 - first) // stride, stride)
        if reaching and places.count:
            taps = range(reaching[-1], -1, -stride // common)
            inner = Window(len(taps), dilation=dilation // common)
            start = (first + low - taps[0] * dilation) // stride
            yield _Phase(
                places, taps, inner, (-start, start + places.count + inner.span - 1 - inputs)
            )


class TransposedConvolution(Filtering):
    """The gradient of a convolution with respect to its input."""

    input_sizes = Parameter()
    filter = Operand(Numbers)
    gradient = Operand(Numbers)

    def infer(self) -> Sizes:
        *_, depth, features = shape_of(self.filter, self.rank)
        gradient = self.channels_last(shape_of(self.gradient, self.rank))
        sizes = entries(self.input_sizes)
        if len(sizes) == self.rank - 2:
            sizes = self.in_format([gradient[0], *sizes, depth])
        if len(sizes) != self.rank:
            raise Invalid(f"needs {self.rank} input sizes, but got {shape_text(sizes)}")
        *sizes, channels = self.channels_last(sizes)
        same_shape([*map(Window.count, self.windows, sizes), features], gradient)
        return self.in_format([*sizes, same(channels, depth, "channels in the result and filter")])

    def lower(self, b: TensorBuilder) -> Tensor:
        """One convolution for each phase, so that no zeros are put between the inputs."""
        x, filter = self.to_channels_last(b.tensor(self.gradient)), b.tensor(self.filter)
        batch, *sizes, channels = self.channels_last(shape_of(self.result))
        # The phases depend on the margin, so one that is dynamic is computed too, and then cut off.
        margins = [low for low, _ in map(Window.margins, self.windows[1:-1], sizes)]
        lows = [low if isinstance(low, int) else 0 for low in margins]
        extras = list(map(operator.sub, margins, lows))
        lengths = list(map(operator.add, sizes, extras))
        result = b.full([batch, *lengths, channels], 0, self.element)
        all_phases = map(_phases, self.windows[1:-1], lows, x.shape[1:], lengths)
        for phases in itertools.product(*all_phases):
            taps = filter.slice(
                [*(p.taps for p in phases), *(Span(0, n) for n in filter.shape[-2:])]
            )
            inputs = x.pad([(0, 0), *(phase.margins for phase in phases), (0, 0)])
            places = [Span(0, batch), *(phase.results for phase in phases), Span(0, channels)]
            windows = [phase.window for phase in phases]
            part = convolve(inputs, taps.move_axis(-1, -2), windows, [p.count for p in places])
            result = result.with_slice(places, part) if part.size else result
        return self.to_format(result.pad([(0, 0), *((-extra, 0) for extra in extras), (0, 0)]))


@tf_op
class Conv2DBackpropInput(TransposedConvolution):
    """The transposed convolution of images."""


@tf_op
class Conv3DBackpropInputV2(TransposedConvolution):
    """The transposed convolution of volumes."""

    rank = 5

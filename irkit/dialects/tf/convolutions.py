"""Convolutions: plain, grouped, depthwise and transposed."""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from irkit.dialects.tf.base import INT_LIST, Parameter, one_of, tf_op
from irkit.dialects.tf.expressions import Point, Scalar, Span, Tensor, TensorBuilder, select
from irkit.dialects.tf.sizes import (
    Invalid,
    Sizes,
    at_least,
    divided,
    entries,
    equal,
    product,
    require_natural,
    same,
    same_shape,
    shape_of,
    shape_text,
    static,
)
from irkit.dialects.tf.types import Numbers
from irkit.dialects.tf.windows import Sliding, Window, padded, positions
from irkit.ir import Attr, Expr, Operand, Type, kinds

# Picking a result from among the phases reads all of them.
MAX_PICKED_PHASES = 9


def convolve(x: Tensor, filter: Tensor, windows: Sequence[Window], shape: Sizes) -> Tensor:
    """The convolution of a padded image, channels last, with a window for each spatial axis."""

    def term(at: Point, over: Point) -> Scalar:
        (batch, *place, feature), (*taps, channel) = at, over
        pixel = positions(windows, place, taps)
        return x[batch, *pixel, channel] * filter[*taps, channel, feature]

    return x.b.sum(shape, filter.shape[:-1], term)


def convolve_groups(x: Tensor, filter: Tensor, windows: Sequence[Window], shape: Sizes) -> Tensor:
    """Like `convolve`, where each group of features may see its own group of channels."""
    groups = count_groups(x.shape[-1], filter.shape[-2])
    if groups == 1:
        return convolve(x, filter, windows, shape)
    if filter.shape[-2] == 1 and shape[-1] == groups:
        return _convolve_channels(x, filter, windows, shape)
    features = [groups, shape[-1] // groups]
    x = x.reshape([*x.shape[:-1], groups, filter.shape[-2]])
    filter = filter.reshape([*filter.shape[:-1], *features])

    def term(at: Point, over: Point) -> Scalar:
        (batch, *place, group, feature), (*taps, channel) = at, over
        pixel = positions(windows, place, taps)
        return x[batch, *pixel, group, channel] * filter[*taps, channel, group, feature]

    return x.b.sum([*shape[:-1], *features], filter.shape[:-2], term).reshape(shape)


def _convolve_channels(
    x: Tensor, filter: Tensor, windows: Sequence[Window], shape: Sizes
) -> Tensor:
    filter = filter.reshape([*filter.shape[:-2], shape[-1]])

    def term(at: Point, taps: Point) -> Scalar:
        batch, *place, channel = at
        return x[batch, *positions(windows, place, taps), channel] * filter[*taps, channel]

    return x.b.sum(shape, filter.shape[:-1], term)


def count_groups(channels: Expr, depth: Expr) -> int:
    if equal(channels, depth):
        return 1
    channels, depth = static([channels, depth])
    return channels // depth


class Filtering(Sliding):
    """The filter's axes are those of the window, then the input's and the output's channels."""

    filter: ClassVar[Operand]
    strides = Attr(INT_LIST)
    dilations = Attr(INT_LIST)

    @property
    def filter_shape(self) -> Sizes:
        return shape_of(self.filter, self.rank)

    @property
    def grouped_shape(self) -> Sizes:
        """The shape in which `convolve_groups` takes the filter."""
        return self.filter_shape

    @property
    def windows(self) -> tuple[Window, ...]:
        """The window along each axis, with the channels last."""
        sizes = self.in_format([1, *static(self.filter_shape[:-2]), 1])
        return Window(), *self.spatial(self.slide(sizes, self.strides, self.dilations)), Window()

    def features(self, channels: Expr) -> Expr:
        """The number of channels after the convolution, given that before it."""
        *_, depth, features = self.filter_shape
        if isinstance(channels, int) and isinstance(depth, int):
            (groups,) = static([divided(channels, depth, "the number of input channels")])
            divided(features, groups, "the number of output channels")
        return features

    def convolved(self, shape: Sizes) -> Sizes:
        """The shape after the convolution, given that before it. Both are in the op's format."""
        *sizes, channels = self.channels_last(shape)
        return self.in_format([*map(Window.count, self.windows, sizes), self.features(channels)])


class Depthwise(Filtering):
    """The filter's last axes are the input's channels, and the features that each gives."""

    @property
    def grouped_shape(self) -> Sizes:
        *window, depth, multiplier = self.filter_shape
        return [*window, 1, depth * multiplier]

    def features(self, channels: Expr) -> Expr:
        *_, depth, multiplier = self.filter_shape
        return same(channels, depth, "channels in the input and the filter") * multiplier


class Convolution(Filtering):
    input = Operand(Numbers)
    filter = Operand(Numbers)

    def infer(self) -> Sizes:
        return self.convolved(shape_of(self.input, self.rank))

    def lower(self, b: TensorBuilder) -> Tensor:
        return self.apply(b.tensor(self.input), shape_of(self.result))

    def apply(self, x: Tensor, shape: Sizes) -> Tensor:
        x = padded(self.to_channels_last(x), self.windows)
        filter = x.b.tensor(self.filter).reshape(self.grouped_shape)
        y = convolve_groups(x, filter, self.windows[1:-1], self.channels_last(shape))
        return self.to_format(y)


@tf_op
class Conv2D(Convolution):
    """Convolves images. A filter with fewer channels than the input makes it grouped."""


@tf_op
class Conv3D(Convolution):
    """Convolves volumes."""

    rank = 5


@tf_op
class Conv(Convolution):
    """Convolves along as many axes as the filter has. The batch may have several."""

    data_format = Attr(one_of("CHANNELS_FIRST", "CHANNELS_LAST"))
    batch_dims = Attr(kinds.INT)

    @property
    def rank(self) -> int:  # type: ignore[override]
        return len(at_least(self.filter, 3))

    @property
    def has_channels_first(self) -> bool:
        return self.data_format == "CHANNELS_FIRST"

    def infer(self) -> Sizes:
        require_natural(self.batch_dims, "needs a number of batch axes that is not negative")
        shape = shape_of(self.input, self.batch_dims + self.rank - 1)
        return [*shape[: self.batch_dims], *self.convolved(self._one_batch(shape))[1:]]

    def lower(self, b: TensorBuilder) -> Tensor:
        x, shape = b.tensor(self.input), shape_of(self.result)
        return self.apply(x.reshape(self._one_batch(x.shape)), self._one_batch(shape)).reshape(
            shape
        )

    def _one_batch(self, shape: Sizes) -> Sizes:
        return [product(shape[: self.batch_dims]), *shape[self.batch_dims :]]


@tf_op
class DepthwiseConv2dNative(Depthwise, Convolution):
    """Convolves each channel by itself, with one or more filters."""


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


def _turned(filter: Tensor, channels: Expr) -> Tensor:
    """The filter that leads from the features back to the channels, within each group."""
    *window, depth, features = filter.shape
    groups = count_groups(channels, depth)
    if groups == 1:
        return filter.move_axis(-1, -2)
    filter = filter.reshape([*window, depth, groups, features // groups])
    turned = filter.move_axis(-1, -3).move_axis(-1, -2)
    return turned.reshape([*window, features // groups, channels])


def _interleaved(
    b: TensorBuilder, parts: dict[tuple[Span, ...], Tensor], shape: Sizes, element: Type
) -> Tensor:
    """The tensor that has each part at its places, and zeros at all others."""
    parts = {places: part for places, part in parts.items() if part.size}
    if not _can_be_picked(list(parts), shape):
        result = b.full(shape, 0, element)
        for places, part in parts.items():
            result = result.with_slice(places, part)
        return result

    def pick(at: Point) -> Scalar:
        chosen = b.number(0, element)
        for places, part in parts.items():
            pairs = zip(at[1::2], places, strict=True)
            tests = [
                b.index(phase).equals(b.index(span.start))
                for phase, span in pairs
                if span.step != 1
            ]
            chosen = select(functools.reduce(operator.and_, tests), part[at[::2]], chosen)
        return chosen

    sizes = [size for place in next(iter(parts)) for size in (place.count, place.step)]
    return b.compute(sizes, pick).reshape(shape)


def _can_be_picked(parts: Sequence[Sequence[Span]], shape: Sizes) -> bool:
    """Whether one elementwise op can choose among the parts, and so fuse with what follows."""
    spans = [pair for places in parts for pair in zip(places, shape, strict=True)]
    is_even = all(equal(span.count * span.step, size) for span, size in spans)
    return is_even and len(parts) <= MAX_PICKED_PHASES and any(s.step != 1 for s, _ in spans)


class TransposedConvolution(Filtering):
    """The gradient of a convolution with respect to its input."""

    input_sizes = Parameter()
    filter = Operand(Numbers)
    gradient = Operand(Numbers)

    def infer(self) -> Sizes:
        depth, gradient = self.filter_shape[-2], shape_of(self.gradient, self.rank)
        sizes = entries(self.input_sizes)
        if len(sizes) == self.rank - 2:
            sizes = self.in_format([gradient[0], *sizes, depth])
        if len(sizes) != self.rank:
            raise Invalid(f"needs {self.rank} input sizes, but got {shape_text(sizes)}")
        *sizes, channels = self.channels_last(sizes)
        if not isinstance(channels, int):
            channels = same(channels, depth, "channels in the result and the filter")
        shape = self.in_format([*sizes, channels])
        same_shape(self.convolved(shape), gradient)
        return shape

    def lower(self, b: TensorBuilder) -> Tensor:
        """One convolution for each phase, so that no zeros are put between the inputs."""
        x = self.to_channels_last(b.tensor(self.gradient))
        batch, *sizes, channels = self.channels_last(shape_of(self.result))
        filter = b.tensor(self.filter).reshape(self.grouped_shape)
        # The phases depend on the margin, so one that is dynamic is computed too, and then cut off.
        margins = [low for low, _ in map(Window.margins, self.windows[1:-1], sizes)]
        lows = [low if isinstance(low, int) else 0 for low in margins]
        extras = list(map(operator.sub, margins, lows))
        lengths = list(map(operator.add, sizes, extras))
        parts = {}
        all_phases = map(_phases, self.windows[1:-1], lows, x.shape[1:], lengths)
        for phases in itertools.product(*all_phases):
            taps = filter.slice(
                [*(p.taps for p in phases), *(Span(0, n) for n in filter.shape[-2:])]
            )
            inputs = x.pad([(0, 0), *(phase.margins for phase in phases), (0, 0)])
            places = Span(0, batch), *(phase.results for phase in phases), Span(0, channels)
            windows = [phase.window for phase in phases]
            shape = [place.count for place in places]
            parts[places] = convolve_groups(inputs, _turned(taps, channels), windows, shape)
        result = _interleaved(b, parts, [batch, *lengths, channels], self.element)
        return self.to_format(result.pad([(0, 0), *((-extra, 0) for extra in extras), (0, 0)]))


@tf_op
class Conv2DBackpropInput(TransposedConvolution):
    """The transposed convolution of images."""


@tf_op
class Conv3DBackpropInputV2(TransposedConvolution):
    """The transposed convolution of volumes."""

    rank = 5

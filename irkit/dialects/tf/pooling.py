"""Ops that summarize, or list, the elements under a sliding window."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from irkit.dialects.tf.base import INT_LIST, Parameter, tf_op
from irkit.dialects.tf.expressions import Point, Scalar, Tensor, TensorBuilder, maximum, minimum
from irkit.dialects.tf.reductions import Combine
from irkit.dialects.tf.sizes import Sizes, integers, shape_of, static
from irkit.dialects.tf.taps import suits_taps, taps_under
from irkit.dialects.tf.types import Floats, Numbers, finite_range, is_integer, lowest
from irkit.dialects.tf.windows import Sliding, Window, padded, positions
from irkit.ir import Attr, Expr, Operand, Type
from irkit.ir.constraints import AnyTensor
from irkit.ir.elements import dtype_of


def pooled(x: Tensor, windows: Sequence[Window], combine: Combine, neutral: float) -> Tensor:
    """Combine the elements under each placement of the windows, one for each axis of `x`."""
    shape = list(map(Window.count, windows, x.shape))
    wide = [axis for axis, window in enumerate(windows) if window.size > 1]
    has_margins = any(any(map(bool, w.margins(n))) for w, n in zip(windows, x.shape, strict=True))
    if has_margins and x.size != 0 and suits_taps(windows, x.shape):
        return _pooled_by_taps(x, windows, combine, neutral)
    x = padded(x, windows, neutral)

    def term(at: Point, over: Point) -> Scalar:
        taps = dict(zip(wide, over, strict=True))
        return x[positions(windows, at, [taps.get(axis, 0) for axis in range(x.rank)])]

    return x.b.reduce(combine, shape, [windows[axis].size for axis in wide], term)


def _pooled_by_taps(
    x: Tensor, windows: Sequence[Window], combine: Combine, neutral: float
) -> Tensor:
    def element(at: Point) -> Scalar:
        taps = taps_under(x.b, windows, x.shape, at)
        # The nearest element lies under the window too, and a maximum may see it twice.
        terms = (x[t.at] if combine is maximum else t.if_meant(x[t.at], neutral) for t in taps)
        return functools.reduce(combine, terms)

    return x.b.compute(list(map(Window.count, windows, x.shape)), element)


class Pooling(Sliding):
    input = Operand(Numbers)

    @property
    def windows(self) -> list[Window]:
        raise NotImplementedError

    def infer(self) -> Sizes:
        return list(map(Window.count, self.windows, shape_of(self.input, self.rank)))


class FixedPooling(Pooling):
    ksize = Attr(INT_LIST)
    strides = Attr(INT_LIST)

    @property
    def windows(self) -> list[Window]:
        return self.slide(self.ksize, self.strides)


class Maximizing(Pooling):
    def lower(self, b: TensorBuilder) -> Tensor:
        peaks = pooled(b.tensor(self.input), self.windows, maximum, lowest(self.element))
        *_, channels = self.channels_last(self.windows)
        if is_integer(self.element) or self.rank != 4 or not channels.is_trivial:
            return peaks
        # Across an image, TensorFlow starts from the lowest finite number.
        return b.map(lambda peak: maximum(peak, finite_range(self.element)[0]), peaks)


@tf_op
class MaxPool(FixedPooling, Maximizing):
    """The largest element under each window of an image."""


@tf_op
class MaxPool3D(MaxPool):
    """The largest element under each window of a volume."""

    rank = 5


@tf_op
class MaxPoolV2(Maximizing):
    """Like `MaxPool`, with the window given by operands."""

    ksize = Parameter()
    strides = Parameter()

    @property
    def windows(self) -> list[Window]:
        return self.slide(integers(self.ksize), integers(self.strides))


@tf_op
class AvgPool(FixedPooling):
    """The average under each window of an image. Padding does not count."""

    input = Operand(Floats)

    def lower(self, b: TensorBuilder) -> Tensor:
        x = b.tensor(self.input)
        total = pooled(x, self.windows, operator.add, 0)
        return b.map(operator.truediv, total, coverage(b, self.windows, x.shape, self.element))


def coverage(b: TensorBuilder, windows: Sequence[Window], shape: Sizes, element: Type) -> Tensor:
    """How many elements lie under each placement. Axes along which that is even have size 1."""
    axes = zip(windows, shape, strict=True)
    windows = [w if any(w.margins(size)) else Window(w.size) for w, size in axes]
    lengths = [
        w.size if w.padding == (0, 0) else size for w, size in zip(windows, shape, strict=True)
    ]
    if all(isinstance(length, int) for length in lengths):
        counts = functools.reduce(np.multiply.outer, map(_coverage, windows, static(lengths)))
        return b.constant(counts.astype(dtype_of(element)))

    def covered(window: Window, length: Expr, place: Expr) -> Scalar:
        start = b.index(place * window.stride - window.margins(length)[0])
        return minimum(start + window.size, b.index(length)) - maximum(start, 0)

    def count(at: Point) -> Scalar:
        return functools.reduce(operator.mul, map(covered, windows, lengths, at)).cast(element)

    return b.compute(list(map(Window.count, windows, lengths)), count)


def _coverage(window: Window, length: int) -> NDArray[Any]:
    places, low = static([window.count(length), window.margins(length)[0]])
    starts = np.arange(places) * window.stride - low
    counts: NDArray[Any] = np.minimum(starts + window.size, length) - np.maximum(starts, 0)
    return counts[:1] if len(set(counts)) == 1 else counts


@tf_op
class AvgPool3D(AvgPool):
    """The average under each window of a volume."""

    rank = 5


class Patches(Pooling):
    input = Operand(AnyTensor)
    ksizes = Attr(INT_LIST)
    strides = Attr(INT_LIST)

    def infer(self) -> Sizes:
        *places, channels = super().infer()
        return [*places, channels * math.prod(self.ksizes)]

    def lower(self, b: TensorBuilder) -> Tensor:
        x, windows = padded(b.tensor(self.input), self.windows), self.windows[1:-1]
        shape, taps = shape_of(self.result), self.rank - 1
        patches = b.compute(
            [*shape[:-1], *self.ksizes[1:-1], x.shape[-1]],
            lambda at: x[at[0], *positions(windows, at[1:taps], at[taps:-1]), at[-1]],
        )
        return patches.reshape(shape)


@tf_op
class ExtractImagePatches(Patches):
    """Lists the pixels under each window along the channels."""

    rates = Attr(INT_LIST)

    @property
    def windows(self) -> list[Window]:
        return self.slide(self.ksizes, self.strides, self.rates)


@tf_op
class ExtractVolumePatches(Patches):
    """Lists the voxels under each window along the channels."""

    rank = 5

    @property
    def windows(self) -> list[Window]:
        return self.slide(self.ksizes, self.strides)

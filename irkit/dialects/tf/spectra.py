"""Fourier transforms over the last one, two or three axes."""

from __future__ import annotations

import math
from typing import ClassVar

import numpy as np

from irkit.dialects.tf.base import Parameter, Primitive, tf_op
from irkit.dialects.tf.expressions import Point, Scalar, Span, Tensor, TensorBuilder, select
from irkit.dialects.tf.expressions.fourier import BACKWARD, FORWARD, transform
from irkit.dialects.tf.sizes import (
    Invalid,
    Sizes,
    at_least,
    entries,
    if_zero,
    require_natural,
    shape_of,
    static,
)
from irkit.dialects.tf.types import Floats
from irkit.ir import Expr, Operand
from irkit.ir.elements import dtype_of
from irkit.ir.types import ComplexType, element_of


class Fourier(Primitive):
    """Transforms the last `count` axes."""

    count: ClassVar[int]

    input = Operand(Floats)

    def transformed(self, x: Tensor) -> Tensor:
        """The result, from an input that is not known to be empty."""
        raise NotImplementedError

    def lower(self, b: TensorBuilder) -> Tensor:
        x, shape = b.tensor(self.input), shape_of(self.result)
        return b.full(shape, 0, self.element) if 0 in (*x.shape, *shape) else self.transformed(x)

    def require_complex(self, input: bool, result: bool) -> None:
        for name, wanted in ("input", input), ("result", result):
            if isinstance(element_of(getattr(self, name).type), ComplexType) != wanted:
                raise Invalid(f"needs a {'complex' if wanted else 'real'} {name}")

    def axes(self, parts: Tensor) -> range:
        return range(parts.rank - self.count, parts.rank)


def _parts(x: Tensor) -> Tensor:
    """The real and imaginary parts of complex numbers, along a new first axis."""

    def element(at: Point) -> Scalar:
        return select(x.b.index(at[0]).equals(0), x[at[1:]].real, x[at[1:]].imag)

    return x.b.compute([2, *x.shape], element)


def _whole(parts: Tensor, scale: float = 1) -> Tensor:
    """The inverse of `_parts`."""

    def element(at: Point) -> Scalar:
        return Scalar.from_parts(parts[0, *at] * scale, parts[1, *at] * scale)

    return parts.b.compute(parts.shape[1:], element)


def _cropped(x: Tensor, last: Sizes) -> Tensor:
    return x.slice([Span(0, size) for size in (*x.shape[: -len(last)], *last)])


class ComplexFourier(Fourier):
    """From complex numbers to as many complex numbers."""

    sign: ClassVar[int]

    def infer(self) -> Sizes:
        self.require_complex(input=True, result=True)
        return at_least(self.input, self.count)

    def transformed(self, x: Tensor) -> Tensor:
        parts, size = _parts(x), math.prod(static(x.shape[-self.count :]))
        for axis in self.axes(parts):
            parts = transform(parts, axis, self.sign)
        return _whole(parts, 1 if self.sign == FORWARD else 1 / size)


class RealFourier(Fourier):
    """Between a real signal and the half of its spectrum that the other half mirrors.

    The input is cropped to what `lengths`, those of the signal, call for.
    """

    lengths = Parameter()

    def signal_sizes(self) -> Sizes:
        if len(lengths := entries(self.lengths)) != self.count:
            raise Invalid(f"needs {self.count} length(s), but got {self.lengths.type}")
        return lengths

    def spectrum_sizes(self) -> Sizes:
        *others, last = self.signal_sizes()
        return [*others, if_zero(last, 0, last // 2 + 1)]

    def mapped_shape(self, read: Sizes, written: Sizes) -> Sizes:
        shape = at_least(self.input, self.count)
        for size, needed in zip(shape[-self.count :], read, strict=True):
            spare: Expr = if_zero(size, 0, size - needed)
            require_natural(spare, "needs an input that is as long as 'lengths' calls for")
        return [*shape[: -self.count], *written]


class ToSpectrum(RealFourier):
    """From the signal to the spectrum."""

    def infer(self) -> Sizes:
        self.require_complex(input=False, result=True)
        return self.mapped_shape(self.signal_sizes(), self.spectrum_sizes())

    def transformed(self, x: Tensor) -> Tensor:
        signal = _cropped(x, static(self.signal_sizes()))
        parts = transform(signal.reshape([1, *signal.shape]), signal.rank, FORWARD)
        parts = _cropped(parts, self.spectrum_sizes())
        for axis in self.axes(parts)[:-1]:
            parts = transform(parts, axis, FORWARD)
        return _whole(parts)


class ToSignal(RealFourier):
    """From the spectrum to the signal."""

    def infer(self) -> Sizes:
        self.require_complex(input=True, result=False)
        return self.mapped_shape(self.spectrum_sizes(), self.signal_sizes())

    def transformed(self, x: Tensor) -> Tensor:
        b, lengths = x.b, static(self.signal_sizes())
        parts = _parts(_cropped(x, static(self.spectrum_sizes())))
        *others, last = self.axes(parts)
        for axis in others:
            parts = transform(parts, axis, BACKWARD)
        # A frequency and its mirror image add up to twice the real part of either.
        frequencies = np.arange(lengths[-1] // 2 + 1)
        counts = np.where(2 * frequencies % lengths[-1] == 0, 1, 2)
        weights = b.constant((counts / math.prod(lengths)).astype(dtype_of(parts.element)))
        weighted = b.compute(parts.shape, lambda at: parts[at] * weights[at[-1]])
        padded = weighted.pad_along(last, 0, lengths[-1] - len(frequencies))
        return transform(padded, last, BACKWARD, parts=1).reshape(shape_of(self.result))


@tf_op
class FFT(ComplexFourier):
    """The discrete Fourier transform, over the last axis."""

    count = 1
    sign = FORWARD


@tf_op
class FFT2D(ComplexFourier):
    """The discrete Fourier transform, over the last two axes."""

    count = 2
    sign = FORWARD


@tf_op
class FFT3D(ComplexFourier):
    """The discrete Fourier transform, over the last three axes."""

    count = 3
    sign = FORWARD


@tf_op
class IFFT(ComplexFourier):
    """The inverse transform, over the last axis."""

    count = 1
    sign = BACKWARD


@tf_op
class IFFT2D(ComplexFourier):
    """The inverse transform, over the last two axes."""

    count = 2
    sign = BACKWARD


@tf_op
class IFFT3D(ComplexFourier):
    """The inverse transform, over the last three axes."""

    count = 3
    sign = BACKWARD


@tf_op
class RFFT(ToSpectrum):
    """The transform of a real signal, over the last axis."""

    count = 1


@tf_op
class RFFT2D(ToSpectrum):
    """The transform of a real signal, over the last two axes."""

    count = 2


@tf_op
class RFFT3D(ToSpectrum):
    """The transform of a real signal, over the last three axes."""

    count = 3


@tf_op
class IRFFT(ToSignal):
    """The inverse transform to a real signal, over the last axis."""

    count = 1


@tf_op
class IRFFT2D(ToSignal):
    """The inverse transform to a real signal, over the last two axes."""

    count = 2


@tf_op
class IRFFT3D(ToSignal):
    """The inverse transform to a real signal, over the last three axes."""

    count = 3

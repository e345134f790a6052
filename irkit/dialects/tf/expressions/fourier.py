"""The discrete Fourier transform of any length, in O(n log n) steps.

A signal is a real tensor of shape [parts, outer, length, inner]. It has two parts if it is complex,
the real and the imaginary, and one if it is real. Each stage of Stockham's algorithm splits a radix
off the length, transforms over it by a product with a constant matrix, and moves it into `inner`.
So every stage is a contraction, and nothing is left to reorder at the end.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from irkit.dialects.tf.expressions.scalars import Scalar
from irkit.dialects.tf.expressions.tensors import Point, Tensor
from irkit.dialects.tf.sizes import product, static
from irkit.ir.elements import dtype_of

# A stage's work grows with its radix, but one of 16 fills vectors and runs at a matmul's speed.
_RADIX = 16
# Up to here one stage costs less than two, with the rotations between them.
_LAST_RADIX = 32
# Beyond this a prime factor costs more than the two longer transforms of Bluestein's algorithm.
_LARGEST_PRIME = 127

FORWARD, BACKWARD = -1, 1


def transform(x: Tensor, axis: int, sign: int, parts: int = 2) -> Tensor:
    """The unscaled transform along an axis of `x`, whose first axis holds its parts.

    `sign` is that of the exponent. With `parts=1`, only the real part is computed.
    """
    outer, inner = product(x.shape[1:axis]), product(x.shape[axis + 1 :])
    signal = x.reshape([x.shape[0], outer, x.shape[axis], inner])
    return _transform(signal, sign, parts).reshape([parts, *x.shape[1:]])


def _transform(x: Tensor, sign: int, parts: int) -> Tensor:
    given, outer, _, inner = x.shape
    (length,) = static(x.shape[2:3])
    radix = _radix(length)
    if radix is None:
        return _bluestein(x, length, sign, parts)
    rest = length // radix
    digits = x.reshape([given, outer, radix, rest, inner])
    if rest == 1:
        return _butterflies(digits, _roots(sign, radix, radix, radix), parts)
    mixed = _butterflies(digits, _roots(sign, radix, radix, radix), 2)
    turned = _times(mixed.reshape([2, outer, length, inner]), _roots(sign, length, rest, radix))
    return _transform(turned.reshape([2, outer, rest, radix * inner]), sign, parts)


def _radix(length: int) -> int | None:
    if length <= _LAST_RADIX:
        return length
    candidates = *range(_RADIX, 1, -1), *range(_RADIX + 1, _LARGEST_PRIME + 1)
    return next((radix for radix in candidates if length % radix == 0), None)


def _butterflies(x: Tensor, roots: NDArray[Any], parts: int) -> Tensor:
    """From [given, outer, radix, rest, inner] to [parts, outer, rest, radix, inner]."""
    given, outer, radix, rest, inner = x.shape
    matrix = _real_form(roots, x, parts)

    def term(at: Point, over: Point) -> Scalar:
        (part, o, r, frequency, i), (source, time) = at, over
        return x[source, o, time, r, i] * matrix[part, source, time, frequency]

    return x.b.sum([parts, outer, rest, radix, inner], [given, radix], term)


def _times(x: Tensor, factors: NDArray[Any], parts: int = 2) -> Tensor:
    """A signal with each position along its length multiplied by a complex number."""
    table = _real_form(factors.ravel(), x, parts)

    def element(at: Point) -> Scalar:
        part, o, position, i = at
        real = x[0, o, position, i] * table[part, 0, position]
        return real if x.shape[0] == 1 else real + x[1, o, position, i] * table[part, 1, position]

    return x.b.compute([parts, *x.shape[1:]], element)


def _real_form(numbers: NDArray[Any], x: Tensor, parts: int) -> Tensor:
    """The matrices that multiply the parts of `x` by complex numbers, along the first two axes."""
    matrices = np.array([[numbers.real, -numbers.imag], [numbers.imag, numbers.real]])
    (given,) = static(x.shape[:1])
    return x.b.constant(np.ascontiguousarray(matrices[:parts, :given], dtype_of(x.element)))


def _roots(sign: int, order: int, rows: int, columns: int) -> NDArray[Any]:
    return _unit(sign * np.outer(np.arange(rows), np.arange(columns)), order)


def _unit(numerators: NDArray[Any], denominator: int) -> NDArray[Any]:
    """The points at these fractions of the unit circle. Those on the axes are exact."""
    quarters, remainders = np.divmod(4 * (numerators % denominator), denominator)
    within = np.exp(0.5j * np.pi * remainders / denominator)
    return np.asarray(np.array([1, 1j, -1, -1j])[quarters] * within)


def _bluestein(x: Tensor, length: int, sign: int, parts: int) -> Tensor:
    """As 2jk = j² + k² - (k - j)², a transform is a convolution, which may be of any length."""
    padded = 1 << (2 * length - 2).bit_length()
    chirp = _unit(sign * np.arange(length) ** 2, 2 * length)
    kernel = np.zeros(padded, complex)
    kernel[np.arange(length)] = kernel[-np.arange(length)] = chirp.conj()
    spectrum = transform(_times(x, chirp).pad_along(2, 0, padded - length), 2, FORWARD)
    convolved = transform(_times(spectrum, np.fft.fft(kernel) / padded), 2, BACKWARD)
    return _times(convolved.slice_along(2, range(length)), chirp, parts)

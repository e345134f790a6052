"""The sine and the cosine in single precision, rounded as TensorFlow's x86 builds round them.

A correctly rounded cosine differs from TensorFlow's for one argument in four, which a program sees
once it goes on in double precision. TensorFlow takes eight elements at a time through a polynomial
from Eigen, its math library, whose constants are used here with no product fused into a sum. It
leaves the elements that remain to the C library, which all but always rounds correctly.
"""

from collections.abc import Sequence
from math import factorial, pi

from irkit.dialects import math
from irkit.dialects.tf.expressions.scalars import Scalar, polynomial, select
from irkit.dialects.tf.expressions.tensors import Point, Tensor
from irkit.ir.types import f32, f64, i32

_PACKET = 8
_QUARTER_TURN = (1.5703125, 4.839897155761719e-4, -1.628650352358818e-7, -5.564431554416771e-11)
_SINE = (-0.16666662039822983, 0.008332687365561685, -1.959234114083703e-4)
_COSINE = (1, -0.5, 0.04166661947965622, -0.001388652017340064, 2.4372266125283204e-5)

# For the sine and the cosine: from here on, the products with `_QUARTER_TURN` lose too much.
_LIMITS = 25966, 18838

_TAYLOR = [(-1) ** (n // 2) / factorial(n) for n in range(14)]

# 2 / pi, in pieces so short that the product of each with an f32 is exact in f64.
_TWO_OVER_PI = (0xA2F9836, 0xE4E4415, 0x29FC275, 0x7D1F534, 0xDDC0DB6, 0x295993C, 0x439041F)
_PIECE_BITS = 28

# Adding this to a small whole number leaves that number in the low bits.
_ROUNDER = 1.5 * 2**23


def sines(angles: Tensor, quarter_turns: int) -> Tensor:
    """The sine of each f32, after 0 quarter turns more, or after 1, which makes it the cosine."""
    b, left_over = angles.b, angles.size % _PACKET

    def element(at: Point) -> Scalar:
        x = abs(angles[at])
        is_in_packet = x < _LIMITS[quarter_turns]
        if left_over != 0:
            position = b.index(0)
            for size, along in zip(angles.shape, at, strict=True):
                position = position * b.index(size) + b.index(along)
            is_in_packet &= position < b.index(angles.size - left_over)
        result = select(is_in_packet, _like_eigen(x, quarter_turns), _accurate(x, quarter_turns))
        return result if quarter_turns else result * x.like(1).apply(math.CopySign, angles[at])

    return b.compute(angles.shape, element)


def _like_eigen(x: Scalar, quarter_turns: int) -> Scalar:
    turns = (x * (2 / pi)).apply(math.RoundEven)
    for piece in _QUARTER_TURN:
        x = x - turns * piece
    return _sine(turns + quarter_turns, x, _SINE, _COSINE)


def _accurate(x: Scalar, quarter_turns: int) -> Scalar:
    """For any float. Whole turns are dropped from each exact piece of the product with 1 / 2pi."""
    wide = x.cast(f64)
    fraction = wide.like(0)
    for position, piece in enumerate(_TWO_OVER_PI, 1):
        part = wide * (piece / 2 ** (_PIECE_BITS * position) / 4)
        fraction += part - part.apply(math.RoundEven)
    turns = (fraction * 4).apply(math.RoundEven)
    rest = (fraction * 4 - turns) * (pi / 2)
    return _sine(turns + quarter_turns, rest, _TAYLOR[3::2], _TAYLOR[::2]).cast(f32)


def _sine(turns: Scalar, rest: Scalar, odd: Sequence[float], even: Sequence[float]) -> Scalar:
    """Of some quarter turns and a small angle, given the series for the sine and the cosine."""
    quadrant, square = (turns.cast(f32) + _ROUNDER).bitcast(i32), rest * rest
    sine, cosine = polynomial(square, odd) * square * rest + rest, polynomial(square, even)
    size = select((quadrant & 1).equals(0), sine, cosine)
    return select((quadrant & 2).equals(0), size, -size)

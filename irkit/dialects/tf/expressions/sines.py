"""The sine and the cosine in single precision, rounded as TensorFlow's x86 builds round them.

A correctly rounded cosine differs from TensorFlow's for one argument in four, which a program sees
once it goes on in double precision. So the pieces of pi / 2 and the coefficients here are those
of Eigen, TensorFlow's math library, and no product is fused with a sum.
"""

from math import pi

from irkit.dialects import math
from irkit.dialects.tf.expressions.scalars import Scalar, polynomial, select
from irkit.ir.types import f32, f64, i32

_QUARTER_TURN = (1.5703125, 4.839897155761719e-4, -1.628650352358818e-7, -5.564431554416771e-11)
_SINE = (-0.16666662039822983, 0.008332687365561685, -1.959234114083703e-4)
_COSINE = (1, -0.5, 0.04166661947965622, -0.0013886520173400640, 2.4372266125283204e-5)

# Beyond these, the products with the pieces of `_QUARTER_TURN` lose too much.
_SINE_LIMIT, _COSINE_LIMIT = 25966, 18838

# 2 / pi, in pieces so short that the product of each with an f32 is exact in f64.
_TWO_OVER_PI = (0xA2F9836, 0xE4E4415, 0x29FC275, 0x7D1F534, 0xDDC0DB6, 0x295993C, 0x439041F)
_PIECE_BITS = 28

# Adding this to a small whole number leaves that number in the low bits.
_ROUNDER = 1.5 * 2**23


def sin(x: Scalar) -> Scalar:
    if not x.is_float or x.type is f64:
        return x.apply(math.Sin)
    return _shifted_sine(abs(x), 0, _SINE_LIMIT) * x.like(1).apply(math.CopySign, x)


def cos(x: Scalar) -> Scalar:
    if not x.is_float or x.type is f64:
        return x.apply(math.Cos)
    return _shifted_sine(abs(x), 1, _COSINE_LIMIT)


def _shifted_sine(x: Scalar, quarter_turns: int, limit: float) -> Scalar:
    both = zip(_reduced(x), _reduced_from_afar(x), strict=True)
    turns, rest = (select(x < limit, near, far) for near, far in both)
    quadrant = (turns.cast(f32) + _ROUNDER).bitcast(i32) + quarter_turns
    square = rest * rest
    sine, cosine = polynomial(square, _SINE) * square * rest + rest, polynomial(square, _COSINE)
    size = select((quadrant & 1).equals(0), sine, cosine)
    return select((quadrant & 2).equals(0), size, -size)


def _reduced(x: Scalar) -> tuple[Scalar, Scalar]:
    """The nearest number of quarter turns, and the angle that is left."""
    turns = (x * (2 / pi)).apply(math.RoundEven)
    for piece in _QUARTER_TURN:
        x = x - turns * piece
    return turns, x


def _reduced_from_afar(x: Scalar) -> tuple[Scalar, Scalar]:
    """The same up to whole turns, for any float."""
    wide = x.cast(f64)
    whole_turns = wide.like(0)
    for position, piece in enumerate(_TWO_OVER_PI, 1):
        part = wide * (piece / 2 ** (_PIECE_BITS * position) / 4)
        whole_turns += part - part.apply(math.RoundEven)
    turns = (whole_turns * 4).apply(math.RoundEven)
    return turns.cast(x.type), ((whole_turns * 4 - turns) * (pi / 2)).cast(x.type)

"""Functions of complex numbers in terms of their parts.

No intermediate result overflows where the result does not, except in `exp`, `sin` and `cos` within
a factor of two of the largest float. Parts that are infinite may give NaN where C gives infinity.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import inf

from irkit.dialects import arith, math
from irkit.ir import Op, Value
from irkit.passes.math.numbers import Float, Real, where

# From here on, the real part of tanh rounds to 1 even in f64.
_TANH_SATURATION = 20


@dataclass(frozen=True)
class Complex:
    re: Float
    im: Float

    def __add__(self, other: Complex) -> Complex:
        return Complex(self.re + other.re, self.im + other.im)

    def __sub__(self, other: Complex) -> Complex:
        return Complex(self.re - other.re, self.im - other.im)

    def __neg__(self) -> Complex:
        return Complex(-self.re, -self.im)

    def __mul__(self, other: Complex) -> Complex:
        real = self.re * other.re - self.im * other.im
        return Complex(real, self.re * other.im + self.im * other.re)

    def __truediv__(self, other: Complex) -> Complex:
        """Smith's method: both are first divided by the larger part of the divisor."""
        is_steep = abs(other.re) < abs(other.im)
        top, bottom = (choose(is_steep, z.turned_back(), z) for z in (self, other))
        ratio = where(bottom.re.equals(0), 0, bottom.im / bottom.re)
        scale = bottom.re + bottom.im * ratio
        return Complex((top.re + top.im * ratio) / scale, (top.im - top.re * ratio) / scale)

    def __abs__(self) -> Float:
        x, y = abs(self.re), abs(self.im)
        large, small = x.apply(arith.MaximumF, x, y), x.apply(arith.MinimumF, x, y)
        ratio = where(large.equals(0), 0, small / large)
        size = large * (ratio * ratio + 1).sqrt()
        return where(x.equals(inf), inf, where(y.equals(inf), inf, size))

    def conjugate(self) -> Complex:
        return Complex(self.re, -self.im)

    def turned(self) -> Complex:
        """The product with i."""
        return Complex(-self.im, self.re)

    def turned_back(self) -> Complex:
        return Complex(self.im, -self.re)

    def like(self, real: float) -> Complex:
        return Complex(self.re.like(real), self.re.like(0))

    def equals(self, other: Complex) -> Value:
        return self.re.b.value(arith.AndI, self.re.equals(other.re), self.im.equals(other.im))

    def differs_from(self, other: Complex) -> Value:
        in_parts = self.re.differs_from(other.re), self.im.differs_from(other.im)
        return self.re.b.value(arith.OrI, *in_parts)


def choose(condition: Value, true: Complex, false: Complex) -> Complex:
    return Complex(where(condition, true.re, false.re), where(condition, true.im, false.im))


def _of(function: type[Op], x: Float, *others: Real) -> Float:
    return x.apply(function, x, *others)


def _times(factor: Float, size: Float) -> Float:
    """A product in which a zero stays zero, even if `size` has overflowed."""
    return where(factor.equals(0), factor, factor * size)


def angle(z: Complex) -> Float:
    return _of(math.Atan2, z.im, z.re)


def sign(z: Complex) -> Complex:
    size = abs(z)
    return choose(size.equals(0), z, Complex(z.re / size, z.im / size))


def exp(z: Complex) -> Complex:
    size = _of(math.Exp, z.re)
    return Complex(_of(math.Cos, z.im) * size, _times(_of(math.Sin, z.im), size))


def expm1(z: Complex) -> Complex:
    """cos(y) - 1 is -2 sin(y / 2)^2, which does not cancel."""
    half_sine = _of(math.Sin, z.im * 0.5)
    real = _of(math.ExpM1, z.re) * _of(math.Cos, z.im) - half_sine * half_sine * 2
    return Complex(real, _times(_of(math.Sin, z.im), _of(math.Exp, z.re)))


def log(z: Complex) -> Complex:
    return Complex(_of(math.Log, abs(z)), angle(z))


def log1p(z: Complex) -> Complex:
    """Near zero, the real part comes from |1 + z|^2 - 1, in which the ones are left out."""
    far = log(Complex(z.re + 1, z.im))
    near = _of(math.Log1p, z.re * (z.re + 2) + z.im * z.im) * 0.5
    return Complex(where(abs(z.re) + abs(z.im) < 0.5, near, far.re), far.im)


def sqrt(z: Complex) -> Complex:
    """The larger part comes from a sum that cannot cancel, and the other from their product."""
    large = (abs(z.re) * 0.5 + abs(Complex(z.re * 0.5, z.im * 0.5))).sqrt()
    small = where(large.equals(0), 0, abs(z.im) * 0.5 / large)
    small = where(abs(z.im).equals(inf), inf, small)
    is_left = z.re < 0
    return Complex(where(is_left, small, large), where(is_left, large, small).with_sign_of(z.im))


def rsqrt(z: Complex) -> Complex:
    return z.like(1) / sqrt(z)


def power(base: Complex, exponent: Complex) -> Complex:
    zero = base.like(0)
    general = exp(exponent * log(base))
    of_zero = choose(exponent.re > 0, zero, general)
    return choose(exponent.equals(zero), base.like(1), choose(base.equals(zero), of_zero, general))


def sin(z: Complex) -> Complex:
    real = _times(_of(math.Sin, z.re), _of(math.Cosh, z.im))
    return Complex(real, _of(math.Cos, z.re) * _of(math.Sinh, z.im))


def cos(z: Complex) -> Complex:
    imaginary = _times(-_of(math.Sin, z.re), _of(math.Sinh, z.im))
    return Complex(_of(math.Cos, z.re) * _of(math.Cosh, z.im), imaginary)


def tanh(z: Complex) -> Complex:
    """(sinh x cosh x + i sin y cos y) / (sinh^2 x + cos^2 y), whose divisor cannot cancel."""
    sine, cosine = _of(math.Sin, z.im), _of(math.Cos, z.im)
    sinh, cosh = _of(math.Sinh, z.re), _of(math.Cosh, z.re)
    divisor = sinh * sinh + cosine * cosine
    real = where(abs(z.re) > _TANH_SATURATION, _of(math.Tanh, z.re), sinh * cosh / divisor)
    return Complex(real, sine * cosine / divisor)


def tan(z: Complex) -> Complex:
    return tanh(z.turned()).turned_back()


def atan2(y: Complex, x: Complex) -> Complex:
    return log((x + y.turned()) / sqrt(x * x + y * y)).turned_back()

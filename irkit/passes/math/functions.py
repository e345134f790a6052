"""Elementary functions of f32, without branches or tables, so that they work on vectors.

Each reduces its argument to a short interval, evaluates a polynomial there, and undoes the
reduction on the exponent's bits. Their errors are stated in docs/numerics.md.
"""

import math

from irkit.ir.floats import float_to_bits
from irkit.ir.types import f32
from irkit.passes.math import coefficients
from irkit.passes.math.numbers import Float, Real, fma, polynomial, where

_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127
_SMALLEST_NORMAL = 2.0**-126

# Floats of this size are whole numbers. Adding it rounds, and leaves the integer in the low bits.
_ROUNDER = 1.5 * 2**_MANTISSA_BITS

_LOG2_E = math.log2(math.e)

# The high part is so short that its product with an exponent is exact.
_LN2_HIGH = round(math.log(2) * 2**15) / 2**15
_LN2_LOW = math.log(2) - _LN2_HIGH

_EXP_OVERFLOW = 88.72283935546875  # the first float whose exponential is infinite
_EXP_UNDERFLOW = -87.33654022216797  # the last whose exponential is a normal number
_ERFC_UNDERFLOW = 9.194548606872559  # the same for erfc


def _rounded_product(a: Float, b: Real, bias: int = _EXPONENT_BIAS) -> tuple[Float, Float]:
    """The integer n nearest to a * b, and the float whose exponent field is n + bias."""
    shifted = fma(a, b, _ROUNDER + bias)
    return shifted - (_ROUNDER + bias), (shifted.bits() << _MANTISSA_BITS).as_float()


def _minus_logs_of_two(x: Float, n: Float) -> Float:
    return fma(n, -_LN2_LOW, fma(n, -_LN2_HIGH, x))


def _small_exp(r: Float) -> Float:
    return polynomial(r, (1, 1, *coefficients.EXP))


def exp(x: Float) -> Float:
    """exp(x) = 2^n * exp(x - n log 2). Results too small to be normal numbers are zero."""
    n, exponent = _rounded_product(x, _LOG2_E, bias=0)
    # Adding to the exponent field reaches both ends of the range, where 2^n itself would not fit,
    # and never takes the slow path of a product that underflows.
    result = (_small_exp(_minus_logs_of_two(x, n)).bits() + exponent.bits()).as_float()
    result = where(x < _EXP_UNDERFLOW, 0, result)
    return where(x < _EXP_OVERFLOW, result, x + math.inf)


def one_plus_exp(x: Float) -> Float:
    """The same bits as 1 + exp(x), in fewer ops: the sum hides what is below the smallest normal
    number, so 2^n can be a factor. It is halved and the polynomial doubled, as n may be 128."""
    bounded = x.at_least(-20).at_most(89)
    n, half_power = _rounded_product(bounded, _LOG2_E, bias=_EXPONENT_BIAS - 1)
    doubled = [2 * coefficient for coefficient in (1, 1, *coefficients.EXP)]
    return fma(half_power, polynomial(_minus_logs_of_two(bounded, n), doubled), 1)


def expm1(x: Float) -> Float:
    """exp(x) - 1 = 2^n * (exp(r) - 1) + (2^n - 1), computed at half size because n may be 128."""
    bounded = x.at_least(-20).at_most(89)
    n, half_power = _rounded_product(bounded, _LOG2_E, bias=_EXPONENT_BIAS - 1)
    r = _minus_logs_of_two(bounded, n)
    small = fma(r * r, polynomial(r, coefficients.EXP), r)
    return where(abs(x) < 2**-25, x, fma(half_power, small, half_power - 0.5) * 2)


def _exp2m1_of_product(a: Float, b: Real) -> Float:
    """2^(a * b) - 1, for a product far from overflow and underflow."""
    n, power = _rounded_product(a, b)
    r = fma(a, b, -n)
    return fma(power * r, polynomial(r, coefficients.EXP2M1), power - 1)


def tanh(x: Float) -> Float:
    """tanh(x) = t / (t + 2) with t = exp(2x) - 1. Beyond 10 it rounds to 1."""
    t = _exp2m1_of_product(abs(x).at_most(10), 2 * _LOG2_E)
    return (t / (t + 2)).with_sign_of(x)


def erf(x: Float) -> Float:
    """1 - erf(x) is 2 to a power that is nearly a polynomial. Beyond 4 it rounds to 1."""
    size = abs(x).at_most(4)
    return _exp2m1_of_product(size, polynomial(size, coefficients.ERF)).with_sign_of(x)


def erfc(x: Float) -> Float:
    """erfc(x) = exp(-x^2) * a ratio of polynomials, and erfc(-x) = 2 - erfc(x)."""
    size = abs(x).at_most(_ERFC_UNDERFLOW)
    n, power = _rounded_product(size * size, -_LOG2_E)
    # The square is formed again inside a fused multiply-add: exp would magnify its rounding error.
    r = fma(n, -_LN2_LOW, fma(-size, size, n * -_LN2_HIGH))
    numerator = polynomial(size, coefficients.ERFC_NUMERATOR)
    denominator = polynomial(size, coefficients.ERFC_DENOMINATOR)
    tail = numerator / denominator * _small_exp(r) * power
    return where(x < 0, 2 - tail, where(x > _ERFC_UNDERFLOW, 0, tail))


def _log_of_normal(x: Float, extra_exponent: "Real | None" = None) -> Float:
    """log(x) = n log 2 + log(m), where x = 2^n * m and m is within a factor of sqrt(2) of 1."""
    bits = x.bits()
    exponent = (bits - float_to_bits(math.sqrt(0.5), f32)) >> _MANTISSA_BITS
    f = (bits - (exponent << _MANTISSA_BITS)).as_float() - 1
    n = exponent.to_float() if extra_exponent is None else exponent.to_float() + extra_exponent
    small_terms = fma(f * f, polynomial(f, coefficients.LOG), n * _LN2_LOW)
    return fma(n, _LN2_HIGH, f + small_terms)


def _with_log_limits(x: Float, result: Float) -> Float:
    result = where(x < math.inf, result, x)
    return where(x < 0, math.nan, where(x.equals(0), -math.inf, result))


def log(x: Float) -> Float:
    is_denormal, zero = x < _SMALLEST_NORMAL, Float(x.b, x.operand(0))
    normal = where(is_denormal, x * 2**_MANTISSA_BITS, x)
    return _with_log_limits(x, _log_of_normal(normal, where(is_denormal, -_MANTISSA_BITS, zero)))


def log1p(x: Float) -> Float:
    """The logarithm of the rounded sum, plus its derivative times what the rounding lost."""
    total = x + 1
    result = _log_of_normal(total) + (x - (total - 1)) / total
    return where(total.equals(1), x, _with_log_limits(total, result))


def rsqrt(x: Float) -> Float:
    return 1 / x.sqrt()

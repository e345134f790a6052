"""The logarithm of the gamma function, and its derivatives.

Each has an asymptotic series. A recurrence first moves the argument to where that is accurate.
"""

import functools
import operator
from fractions import Fraction
from math import comb, factorial, inf, log as log_of_number, nan, pi

from irkit.dialects import math
from irkit.dialects.tf.base import tf_op
from irkit.dialects.tf.elementwise import FloatBinary, FloatUnary
from irkit.dialects.tf.expressions import Scalar, Steps, exp, polynomial, select
from irkit.dialects.tf.special.base import Formula, Iteration, is_whole, log

# From here on, the terms that the series leave out are below the rounding error.
_SERIES_START = 10
_TERMS = 8

# Enough steps to reach the series from any argument for which TensorFlow's own loop is bearable.
_MAX_STEPS = 2**24


def _bernoulli_numbers() -> dict[int, float]:
    """Those whose index is even and positive."""
    numbers = [Fraction(1)]
    for n in range(1, 2 * _TERMS + 1):
        numbers.append(Fraction(-sum(comb(n + 1, k) * numbers[k] for k in range(n)), n + 1))
    return {n: float(numbers[n]) for n in range(2, len(numbers), 2)}


BERNOULLI = _bernoulli_numbers()


def _stepped(x: Scalar) -> tuple[Scalar, list[Scalar]]:
    """An argument for the series, and the steps on the way there, which count if it is not `x`."""
    steps = [x + step for step in range(_SERIES_START)]
    return select(x < _SERIES_START, x + _SERIES_START, x), steps


def _angle(x: Scalar) -> Scalar:
    """pi * x, less the half turns, which are taken out before they can cost any digits."""
    return (x - x.apply(math.RoundEven)) * pi


def log_gamma(x: Scalar) -> Scalar:
    """For a positive `x`."""
    z, steps = _stepped(x)
    series = polynomial(1 / (z * z), [b / (n * (n - 1)) for n, b in BERNOULLI.items()]) / z
    stirling = (z - 0.5) * (log(z) - 1) + (log_of_number(2 * pi) - 1) / 2 + series
    result = stirling - select(x < z, log(functools.reduce(operator.mul, steps)), 0)
    return select(x.equals(1) | x.equals(2), 0, result)


def digamma(x: Scalar) -> Scalar:
    """For a positive `x`."""
    z, steps = _stepped(x)
    inverse_square = 1 / (z * z)
    series = polynomial(inverse_square, [b / n for n, b in BERNOULLI.items()]) * inverse_square
    skipped = functools.reduce(operator.add, [1 / step for step in steps])
    return log(z) - 0.5 / z - series - select(x < z, skipped, 0)


def _digamma_anywhere(x: Scalar) -> Scalar:
    mirrored = digamma(select(x < 0, 1 - x, x))
    result = select(x < 0, mirrored - pi / _angle(x).apply(math.Tan), mirrored)
    return select((x <= 0) & is_whole(x), nan, result)


def _zeta(s: Steps, x: Scalar, q: Scalar) -> Scalar:
    """The first terms one by one, and the rest by the Euler-Maclaurin formula."""
    is_pole, is_near = (q <= 0) & is_whole(q), q > -_MAX_STEPS
    is_defined = (x > 1) & ((q > 0) | is_whole(x)) & is_near
    count = select(is_defined & (q < 0), -q, 0).apply(math.Ceil) + _SERIES_START

    def add_term(state: tuple[Scalar, Scalar]) -> tuple[Scalar, Scalar]:
        k, total = state
        return k + 1, total + (q + k).apply(math.PowF, -x)

    _, total = s.repeat_while(lambda state: state[0] < count, (x.like(0), x.like(0)), add_term)
    z = q + count
    term = z.apply(math.PowF, -x)
    rest, derivative = z.apply(math.PowF, 1 - x) / (x - 1) + term * 0.5, term * x / z
    for n, bernoulli in BERNOULLI.items():
        rest += select(term > 0, derivative * (bernoulli / factorial(n)), 0)
        derivative *= (x + (n - 1)) * (x + n) / (z * z)
    total = select(is_pole, select(is_whole(x * 0.5), x.like(inf), nan), total + rest)
    return select(x.equals(1), inf, select(is_defined, total, nan))


@tf_op
class Lgamma(Formula, FloatUnary):
    """The logarithm of the absolute value of the gamma function."""

    def evaluate(self, x: Scalar) -> Scalar:
        mirrored = log_gamma(select(x < 0, 1 - x, x))
        reflected = log_of_number(pi) - log(abs(_angle(x).apply(math.Sin))) - mirrored
        return select(abs(x).equals(inf), inf, select(x < 0, reflected, mirrored))


@tf_op
class Digamma(Formula, FloatUnary):
    """The derivative of `Lgamma`."""

    def evaluate(self, x: Scalar) -> Scalar:
        return select(x.equals(0), -inf, _digamma_anywhere(x))


@tf_op
class Zeta(Iteration, FloatBinary):
    """Hurwitz's zeta function: the sum of `(y + k) ** -x` over all natural numbers `k`."""

    def evaluate(self, s: Steps, x: Scalar, q: Scalar) -> Scalar:
        return _zeta(s, x, q)


@tf_op
class Polygamma(Iteration, FloatBinary):
    """The derivative of `Digamma` whose order is the first operand."""

    def evaluate(self, s: Steps, order: Scalar, x: Scalar) -> Scalar:
        size = exp(log_gamma(order + 1)) * _zeta(s, order + 1, x)
        derivative = select(is_whole(order * 0.5), -size, size)
        result = select(order.equals(0), _digamma_anywhere(x), derivative)
        return select((order >= 0) & is_whole(order), result, nan)

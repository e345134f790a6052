"""The regularized incomplete gamma and beta functions, by series and continued fractions."""

from __future__ import annotations

from collections.abc import Callable
from math import inf, nan
from typing import TypeAlias

from irkit.dialects import math
from irkit.dialects.tf.base import tf_op
from irkit.dialects.tf.elementwise import FloatBinary
from irkit.dialects.tf.expressions import Scalar, Steps, exp, select
from irkit.dialects.tf.special.base import Iteration, log
from irkit.dialects.tf.special.gamma import digamma, log_gamma
from irkit.dialects.tf.types import Floats
from irkit.ir import Operand

Scalars: TypeAlias = tuple[Scalar, ...]

_PRECISION = 2.0**-52

# The terms needed grow as the square root of the parameters, so this serves up to about 10^9.
_MAX_TERMS = 2**18

# Moving a parameter this far in the imaginary direction makes the imaginary part of a result its
# derivative times as much, with no difference taken and so with no digits lost.
_NUDGE = 2.0**-100


def _until_settled(s: Steps, start: Scalars, step: Callable[[Scalar, Scalars], Scalars]) -> Scalar:
    """Repeat `step(n, state)` for n = 1, 2, ... until the state's first entry stops changing."""

    def advance(state: Scalars) -> Scalars:
        n, _, old, *rest = state
        new, *rest = step(n, (old, *rest))
        is_moving = abs(new.real - old.real) > abs(new.real) * _PRECISION
        if new.is_complex:
            is_moving |= abs(new.imag - old.imag) > abs(new.imag) * _PRECISION
        return n + 1, is_moving & (n < _MAX_TERMS), new, *rest

    one = start[0].real.like(1)
    initial: Scalars = (one, one > 0, *start)
    return s.repeat_while(lambda state: state[1], initial, advance)[2]


def _continued_fraction(
    s: Steps, first: Scalar, terms: Callable[[Scalar], list[tuple[Scalar, Scalar]]]
) -> Scalar:
    """1 / (first + a1 / (b1 + a2 / ...)) by Lentz's method. `terms(n)` lists the next (a, b)."""

    def step(n: Scalar, state: Scalars) -> Scalars:
        value, upper, lower = state
        for a, b in terms(n.cast(first.type)):
            upper, lower = 1 / (b + a * upper), 1 / (b + a * lower)
            value = value * lower / upper
        return value, upper, lower

    return _until_settled(s, (1 / first, first.like(0), 1 / first), step)


def _gamma_factor(s: Steps, a: Scalar, x: Scalar, is_upper: Scalar) -> Scalar:
    """The upper or lower incomplete gamma function, over `x ** a * exp(-x)`."""

    def add_term(n: Scalar, state: Scalars) -> Scalars:
        total, term = state
        term = term * x / (a + n.cast(a.type))
        return total + term, term

    return s.branch(
        is_upper,
        lambda: _continued_fraction(s, x - a + 1, lambda n: [(n * (a - n), x - a + 2 * n + 1)]),
        lambda: _until_settled(s, (1 / a, 1 / a), add_term),
    )


def _density_times_x(a: Scalar, x: Scalar) -> Scalar:
    return exp(a * log(x) - x - log_gamma(a))


def _gamma_tails(s: Steps, a: Scalar, x: Scalar) -> tuple[Scalar, Scalar]:
    """The lower and the upper function. The one that converges faster is computed."""
    is_upper = x > a + 1
    tail = select(x.equals(inf), 0, _density_times_x(a, x) * _gamma_factor(s, a, x, is_upper))
    tail = select((a > 0) & (x >= 0), tail, nan)
    return select(is_upper, 1 - tail, tail), select(is_upper, tail, 1 - tail)


def _slope_in_a(s: Steps, a: Scalar, x: Scalar) -> Scalar:
    """The derivative of the lower function by `a`, over `_density_times_x`."""
    is_upper, nudged = x > a + 1, Scalar.from_parts(a, _NUDGE)
    factor = _gamma_factor(s, nudged, x.cast(nudged.type), is_upper)
    slope = factor.real * (log(x) - digamma(a)) + factor.imag / _NUDGE
    slope = select(x.equals(0), 0, select(is_upper, -slope, slope))
    return select((a > 0) & (x >= 0), slope, nan)


def _beta_distribution(s: Steps, a: Scalar, b: Scalar, x: Scalar) -> Scalar:
    log_beta = log_gamma(a) + log_gamma(b) - log_gamma(a + b)
    scale = exp(a * log(x) + b * (-x).apply(math.Log1p) - log_beta)
    # The fraction converges quickly below the mean, so the other side is mirrored.
    is_upper = x > (a + 1) / (a + b + 2)
    a, b, x = select(is_upper, b, a), select(is_upper, a, b), select(is_upper, 1 - x, x)

    def terms(n: Scalar) -> list[tuple[Scalar, Scalar]]:
        level, one = a + 2 * n, n.like(1)
        odd = -(a + n - 1) * (a + b + n - 1) * x / ((level - 2) * (level - 1))
        return [(odd, one), (n * (b - n) * x / ((level - 1) * level), one)]

    tail = scale * _continued_fraction(s, x.like(1), terms) / a
    return select(is_upper, 1 - tail, tail)


@tf_op
class Igamma(Iteration, FloatBinary):
    """The distribution function of a gamma variable whose shape is the first operand."""

    def evaluate(self, s: Steps, a: Scalar, x: Scalar) -> Scalar:
        return select(x.equals(0), 0, _gamma_tails(s, a, x)[0])


@tf_op
class Igammac(Iteration, FloatBinary):
    """`1 - Igamma`, accurate where that is small."""

    def evaluate(self, s: Steps, a: Scalar, x: Scalar) -> Scalar:
        return _gamma_tails(s, a, x)[1]


@tf_op
class IgammaGradA(Iteration, FloatBinary):
    """The derivative of `Igamma` by its first operand."""

    def evaluate(self, s: Steps, a: Scalar, x: Scalar) -> Scalar:
        return select(x.equals(0), 0, _slope_in_a(s, a, x) * _density_times_x(a, x))


@tf_op
class RandomGammaGrad(Iteration, FloatBinary):
    """How a sample of a gamma variable moves with the shape, if its quantile stays the same."""

    def evaluate(self, s: Steps, a: Scalar, x: Scalar) -> Scalar:
        return select(x.equals(0), 0, -x * _slope_in_a(s, a, x))


@tf_op
class Betainc(Iteration):
    """The distribution function of a beta variable."""

    a = Operand(Floats)
    b = Operand(Floats)
    x = Operand(Floats)

    def evaluate(self, s: Steps, a: Scalar, b: Scalar, x: Scalar) -> Scalar:
        """A parameter of zero puts all the weight at one end."""
        result = select(a.equals(0), 1, select(b.equals(0), 0, _beta_distribution(s, a, b, x)))
        return select((a >= 0) & (b >= 0) & (a + b > 0) & (x >= 0) & (x <= 1), result, nan)

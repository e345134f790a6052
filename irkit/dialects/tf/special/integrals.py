"""Integrals of elementary functions: a power series near zero, and another form further out."""

from collections.abc import Callable
from math import factorial, inf, pi, prod

import numpy as np

from irkit.dialects import math
from irkit.dialects.tf.base import tf_op
from irkit.dialects.tf.elementwise import FloatUnary
from irkit.dialects.tf.expressions import Scalar, Steps, exp, polynomial, select
from irkit.dialects.tf.special.base import Formula, Iteration, log
from irkit.dialects.tf.special.gamma import BERNOULLI
from irkit.ir import Expr
from irkit.ir.types import f64

# Fresnel's continued fraction has settled by this depth wherever it is used.
_DEPTH = 40


def _weighted_exponential(
    s: Steps, z: Scalar, terms: int, divisor: Callable[[Scalar], Scalar]
) -> Scalar:
    """The sum of `z ** k / (k! * divisor(k))` for k from 1 to `terms`."""

    def add_term(i: Expr, state: tuple[Scalar, Scalar]) -> tuple[Scalar, Scalar]:
        k = s.index(i + 1).cast(f64)
        total, power = state[0], (state[1] * z).scaled(1 / k)
        return total + power.scaled(1 / divisor(k)), power

    return s.repeat(terms, (z.like(0), z.like(1)), add_term)[0]


def _fresnel(s: Steps, x: Scalar) -> Scalar:
    """The cosine integral plus i times the sine integral."""
    size = abs(x)
    phase = Scalar.from_parts(x.like(0), x * x * (pi / 2))

    def near() -> Scalar:
        return (_weighted_exponential(s, phase, 40, lambda k: 2 * k + 1) + 1).scaled(size)

    def raise_level(i: Expr, below: Scalar) -> Scalar:
        n = s.index(_DEPTH - i).cast(f64)
        return (4 * n - 3).cast(phase.type) - phase.scaled(2) - below.scaled(2 * n * (2 * n - 1))

    def far() -> Scalar:
        fraction = s.repeat(_DEPTH, phase.like(0), lambda i, below: 1 / raise_level(i, below))
        return (0.5 + 0.5j) - select(size < 2**53, (exp(phase) * fraction).scaled(size), 0)

    result = s.branch(size >= 2, far, near)
    return select(x < 0, -result, result)


@tf_op
class FresnelCos(Iteration, FloatUnary):
    """The integral of `cos(pi * t * t / 2)` from 0 to `x`."""

    def evaluate(self, s: Steps, x: Scalar) -> Scalar:
        return _fresnel(s, x).real


@tf_op
class FresnelSin(Iteration, FloatUnary):
    """The integral of `sin(pi * t * t / 2)` from 0 to `x`."""

    def evaluate(self, s: Steps, x: Scalar) -> Scalar:
        return _fresnel(s, x).imag


@tf_op
class Dawsn(Iteration, FloatUnary):
    """Dawson's function: the integral of `exp(t * t - x * x)` from 0 to `x`."""

    def evaluate(self, s: Steps, x: Scalar) -> Scalar:
        square = x * x
        near = (_weighted_exponential(s, square, 100, lambda k: 2 * k + 1) + 1) * x * exp(-square)
        far = polynomial(0.5 / square, [float(prod(range(1, 2 * k, 2))) for k in range(30)])
        return select(square < 36, near, far * 0.5 / x)


@tf_op
class Expint(Iteration, FloatUnary):
    """The integral of `exp(t) / t` up to a positive `x`."""

    def evaluate(self, s: Steps, x: Scalar) -> Scalar:
        near = _weighted_exponential(s, x, 110, lambda k: k) + log(x) + np.euler_gamma
        far = polynomial(1 / x, [float(factorial(k)) for k in range(36)]) * exp(x) / x
        return select(x < 40, near, select(x.equals(inf), x, far))


@tf_op
class Spence(Formula, FloatUnary):
    """The integral of `log(t) / (1 - t)` from 1 to `x`."""

    def evaluate(self, x: Scalar) -> Scalar:
        """Two symmetries bring the argument near 1, where a series in its logarithm is short."""
        y = select(x > 1, 1 / x, x)
        u = -select(y < 0.5, (-y).apply(math.Log1p), log(y))
        odd = polynomial(u * u, [1, *(b / factorial(n + 1) for n, b in BERNOULLI.items())])
        series = u * (odd - u * 0.25)
        reflected = pi**2 / 6 + select(y.equals(0), 0, log(y) * u) - series
        result = select(y < 0.5, reflected, series)
        return select(x > 1, -result - log(x) * log(x) * 0.5, result)

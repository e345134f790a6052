"""The inverses of the error function and of the normal distribution function."""

from math import inf, nan, pi

from irkit.dialects import math
from irkit.dialects.tf.base import tf_op
from irkit.dialects.tf.elementwise import FloatUnary
from irkit.dialects.tf.expressions import Scalar, exp, select
from irkit.dialects.tf.special.base import Formula, log, sqrt
from irkit.ir import Type
from irkit.ir.types import f64

# With this constant, Winitzki's closed form for erf can be inverted to within 0.4%.
_WINITZKI = 0.147


def _inverse_erf(y: Scalar, complement: Scalar, element: Type) -> Scalar:
    """For a `y` that is not negative. `complement` is `1 - y`, with the digits that `y` lacks.

    Newton's method works on erf near zero, and in the tail on the logarithm of erfc, which is
    nearly a parabola. Each step doubles the digits.
    """
    is_central = y < 0.5
    depth = -log(complement * (y + 1))
    middle = 2 / (pi * _WINITZKI) - depth * 0.5
    guess = sqrt(sqrt(middle * middle + depth / _WINITZKI) - middle)
    x = select(y < 0.01, y * (pi**0.5 / 2), guess)
    for _ in range(3 if element is f64 else 2):
        tail = x.apply(math.Erfc)
        error = select(is_central, y - x.apply(math.Erf), tail * log(tail / complement))
        x += error * exp(x * x) * (pi**0.5 / 2)
    return select(complement.equals(0), inf, select(complement < 0, nan, x))


@tf_op
class Erfinv(Formula, FloatUnary):
    """The inverse of `Erf`."""

    def evaluate(self, y: Scalar) -> Scalar:
        return _inverse_erf(abs(y), 1 - abs(y), self.element).apply(math.CopySign, y)


@tf_op
class Ndtri(Formula, FloatUnary):
    """The number below which a standard normal variable falls with the given probability."""

    def evaluate(self, p: Scalar) -> Scalar:
        y = 2 * p - 1
        size = _inverse_erf(abs(y), 2 * select(y < 0, p, 1 - p), self.element)
        return size.apply(math.CopySign, y) * 2**0.5

"""Elementary functions, on scalars or lane by lane."""

from collections.abc import Callable

from irkit.dialects.arith import FASTMATH, FASTMATH_FORMAT, FloatBinary, FloatUnary
from irkit.ir import DefaultAttr, Dialect, Op, Operand, Result, Trait
from irkit.ir.constraints import FloatLike, IntegerLike
from irkit.ir.registry import OpClass

dialect = Dialect("math")


def _function(mnemonic: str) -> Callable[[OpClass], OpClass]:
    return dialect.op(mnemonic, traits=(Trait.PURE, Trait.ELEMENTWISE))


@_function("absf")
class AbsF(FloatUnary):
    """The absolute value."""


@_function("ceil")
class Ceil(FloatUnary):
    """Rounds up."""


@_function("floor")
class Floor(FloatUnary):
    """Rounds down."""


@_function("round")
class Round(FloatUnary):
    """Rounds to the nearest integer, ties away from zero."""


@_function("roundeven")
class RoundEven(FloatUnary):
    """Rounds to the nearest integer, ties to even."""


@_function("trunc")
class Trunc(FloatUnary):
    """Rounds towards zero."""


@_function("sqrt")
class Sqrt(FloatUnary):
    """The square root."""


@_function("rsqrt")
class Rsqrt(FloatUnary):
    """One over the square root."""


@_function("exp")
class Exp(FloatUnary):
    """The exponential."""


@_function("expm1")
class ExpM1(FloatUnary):
    """`exp(x) - 1`, accurate near zero."""


@_function("log")
class Log(FloatUnary):
    """The natural logarithm."""


@_function("log1p")
class Log1p(FloatUnary):
    """`log(1 + x)`, accurate near zero."""


@_function("tanh")
class Tanh(FloatUnary):
    """The hyperbolic tangent."""


@_function("erf")
class Erf(FloatUnary):
    """The error function."""


@_function("erfc")
class Erfc(FloatUnary):
    """`1 - erf(x)`, accurate for large `x`."""


@_function("sin")
class Sin(FloatUnary):
    """The sine."""


@_function("cos")
class Cos(FloatUnary):
    """The cosine."""


@_function("powf")
class PowF(FloatBinary):
    """The first operand to the power of the second."""


@_function("copysign")
class CopySign(FloatBinary):
    """The magnitude of the first operand with the sign of the second."""


@_function("fma")
class Fma(Op):
    """`a * b + c`, rounded once where the target can."""

    a = Operand(FloatLike)
    b = Operand(like=a)
    c = Operand(like=a)
    result = Result(like=a)
    fastmath = DefaultAttr(FASTMATH, "none")
    format = f"$a `,` $b `,` $c {FASTMATH_FORMAT} `:` type($a)"


@_function("absi")
class AbsI(Op):
    """The absolute value of a signed integer."""

    operand = Operand(IntegerLike)
    result = Result(like=operand)
    format = "$operand attr-dict `:` type($operand)"

"""The meaning of elementary functions. They are computed in float64 and rounded once."""

from collections.abc import Callable
from math import erf, erfc
from typing import Any

import numpy as np

from irkit.dialects import math
from irkit.interpreter.arith import maximum, minimum, on_integers
from irkit.interpreter.arrays import Array, bit_width, unsigned, wrapped
from irkit.interpreter.frame import Frame, elementwise, semantics
from irkit.ir import Op


def accurately(cls: type[Op], function: Callable[..., Any]) -> None:
    def run(*operands: Array) -> Array:
        wide = function(*(operand.astype(np.float64) for operand in operands))
        return np.asarray(wide).astype(operands[0].dtype)

    elementwise(cls, run)


def fused_multiply_add(a: Array, b: Array, c: Array) -> Any:
    wide = np.longdouble if a.dtype == np.float64 else np.float64
    return (a.astype(wide) * b.astype(wide) + c.astype(wide)).astype(a.dtype)


def _round_away(x: Array) -> Any:
    whole = np.trunc(x)
    return np.where(np.abs(x - whole) >= 0.5, whole + np.sign(x), whole)


def _is_normal(x: Array) -> Any:
    limits = np.finfo(x.dtype if x.dtype.kind == "f" else np.float32)  # which bfloat16 shares
    return np.isfinite(x) & (np.abs(x) >= limits.smallest_normal)


def _integer_power(base: Array, exponent: Array) -> Array:
    if ((base == 0) & (exponent < 0)).any():
        raise ZeroDivisionError("zero to a negative power")
    power = np.power(base, np.where(exponent < 0, exponent & 1, exponent))
    return np.where((exponent < 0) & (base != 1) & (base != -1), 0, power)


def counting_bits(cls: type[Op], count: Callable[[str], int]) -> None:
    """Give an op the meaning of a function of its operand's binary digits."""

    @semantics(cls, lanewise=True)
    def run(op: math.IntegerUnary, frame: Frame) -> Array:
        type = op.operand.type
        each = np.vectorize(lambda n: count(f"{n:0{bit_width(type)}b}"), [np.int64])
        return wrapped(each(unsigned(frame[op.operand], type)), type)


elementwise(math.AbsF, np.abs)
elementwise(math.Ceil, np.ceil)
elementwise(math.ClampF, lambda x, low, high: maximum(minimum(x, high), low))
elementwise(math.CopySign, np.copysign)
elementwise(math.Floor, np.floor)
elementwise(math.Fma, fused_multiply_add)
elementwise(math.IsFinite, np.isfinite)
elementwise(math.IsInf, np.isinf)
elementwise(math.IsNaN, np.isnan)
elementwise(math.IsNormal, _is_normal)
elementwise(math.RoundEven, np.rint)
elementwise(math.Sqrt, np.sqrt)
elementwise(math.Trunc, np.trunc)

accurately(math.Acos, np.arccos)
accurately(math.Acosh, np.arccosh)
accurately(math.Asin, np.arcsin)
accurately(math.Asinh, np.arcsinh)
accurately(math.Atan, np.arctan)
accurately(math.Atan2, np.arctan2)
accurately(math.Atanh, np.arctanh)
accurately(math.Cbrt, np.cbrt)
accurately(math.Cos, np.cos)
accurately(math.Cosh, np.cosh)
accurately(math.Erf, np.vectorize(erf, [np.float64]))
accurately(math.Erfc, np.vectorize(erfc, [np.float64]))
accurately(math.Exp, np.exp)
accurately(math.Exp2, np.exp2)
accurately(math.ExpM1, np.expm1)
accurately(math.FPowI, np.float_power)
accurately(math.Log, np.log)
accurately(math.Log10, np.log10)
accurately(math.Log1p, np.log1p)
accurately(math.Log2, np.log2)
accurately(math.PowF, np.float_power)
accurately(math.Round, _round_away)
accurately(math.Rsqrt, lambda x: 1 / np.sqrt(x))
accurately(math.Sin, np.sin)
accurately(math.Sinh, np.sinh)
accurately(math.Tan, np.tan)
accurately(math.Tanh, np.tanh)

on_integers(math.AbsI, np.abs)
on_integers(math.IPowI, _integer_power)

counting_bits(math.Ctlz, lambda digits: len(digits) - len(digits.lstrip("0")))
counting_bits(math.Ctpop, lambda digits: digits.count("1"))
counting_bits(math.Cttz, lambda digits: len(digits) - len(digits.rstrip("0")))

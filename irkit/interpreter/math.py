"""The meaning of elementary functions. They are computed in float64 and rounded once."""

from collections.abc import Callable
from math import erf, erfc
from typing import Any

import numpy as np

from irkit.dialects import math
from irkit.interpreter.arith import on_integers
from irkit.interpreter.arrays import Array
from irkit.interpreter.frame import elementwise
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


elementwise(math.AbsF, np.abs)
elementwise(math.Ceil, np.ceil)
elementwise(math.CopySign, np.copysign)
elementwise(math.Floor, np.floor)
elementwise(math.Fma, fused_multiply_add)
elementwise(math.RoundEven, np.rint)
elementwise(math.Sqrt, np.sqrt)
elementwise(math.Trunc, np.trunc)

accurately(math.Cos, np.cos)
accurately(math.Erf, np.vectorize(erf, [np.float64]))
accurately(math.Erfc, np.vectorize(erfc, [np.float64]))
accurately(math.Exp, np.exp)
accurately(math.ExpM1, np.expm1)
accurately(math.Log, np.log)
accurately(math.Log1p, np.log1p)
accurately(math.PowF, np.float_power)
accurately(math.Round, _round_away)
accurately(math.Rsqrt, lambda x: 1 / np.sqrt(x))
accurately(math.Sin, np.sin)
accurately(math.Tanh, np.tanh)

on_integers(math.AbsI, np.abs)

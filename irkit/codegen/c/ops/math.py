"""Elementary functions: an instruction where there is one, and otherwise libm, lane by lane."""

from functools import partial

from irkit.codegen.c import builtins, lanes
from irkit.codegen.c.definitions import Definitions
from irkit.codegen.c.ops.arith import Formula, elementwise, wrapping
from irkit.codegen.c.types import CType
from irkit.dialects import math


def _libm(name: str) -> Formula:
    return lambda c, type, *operands: builtins.libm(name, type, *operands)


def _absolute(c: Definitions, type: CType, operand: str) -> str:
    if not type.lanes:
        return builtins.libm("fabs", type, operand)
    return f"({type})(({type.signed}){operand} & INT{type.bits}_MAX)"


def _copy_sign(c: Definitions, type: CType, magnitude: str, sign: str) -> str:
    if not type.lanes:
        return builtins.libm("copysign", type, magnitude, sign)
    sign_bit = lanes.splat(c, type.signed, f"INT{type.bits}_MIN")
    return lanes.select(c, type, sign_bit, sign, magnitude)


def _absolute_integer(c: Definitions, type: CType, operand: str) -> str:
    negated = wrapping("-", c, type, lanes.splat(c, type, "0"), operand)
    return builtins.extremum("max", c, type, operand, negated)


elementwise(
    {
        math.AbsF: _absolute,
        math.AbsI: _absolute_integer,
        math.CopySign: _copy_sign,
        math.Fma: builtins.fma,
        math.Sqrt: builtins.sqrt,
        math.Rsqrt: lambda c, type, operand: f"1 / {builtins.sqrt(c, type, operand)}",
        math.Ceil: partial(builtins.rounded, "ceil"),
        math.Floor: partial(builtins.rounded, "floor"),
        math.RoundEven: partial(builtins.rounded, "nearbyint"),
        math.Trunc: partial(builtins.rounded, "trunc"),
        math.Round: _libm("round"),
        math.Exp: _libm("exp"),
        math.ExpM1: _libm("expm1"),
        math.Log: _libm("log"),
        math.Log1p: _libm("log1p"),
        math.Tanh: _libm("tanh"),
        math.Erf: _libm("erf"),
        math.Erfc: _libm("erfc"),
        math.Sin: _libm("sin"),
        math.Cos: _libm("cos"),
        math.PowF: _libm("pow"),
    }
)

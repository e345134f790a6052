"""Replaces elementary functions of f32 by arithmetic, which needs no call and works on vectors.

    %y = math.exp %x : vector<8xf32>

becomes

    %shifted = math.fma %x, %log2_e, %rounder : vector<8xf32>
    %n = arith.subf %shifted, %rounder : vector<8xf32>
    ...
    %y = arith.select %in_range, %result, %infinity : vector<8xf32>

Other types and functions are left for the C library.
"""

from collections.abc import Callable

from irkit.dialects import arith, math, vector
from irkit.ir import Op, TensorType, Type, Value
from irkit.ir.types import element_of, f32
from irkit.passes.math import functions
from irkit.passes.math.numbers import Float
from irkit.rewrite import Pass, Rewriter, apply_once, pattern, register_pass

_APPROXIMATIONS: dict[type[Op], Callable[[Float], Float]] = {
    math.Erf: functions.erf,
    math.Erfc: functions.erfc,
    math.Exp: functions.exp,
    math.ExpM1: functions.expm1,
    math.Log: functions.log,
    math.Log1p: functions.log1p,
    math.Rsqrt: functions.rsqrt,
    math.Tanh: functions.tanh,
}


def _is_approximated(type: Type) -> bool:
    return element_of(type) is f32 and not isinstance(type, TensorType)


@pattern(*_APPROXIMATIONS)
def approximate(op: arith.FloatUnary, rewriter: Rewriter) -> Value | None:
    if not _is_approximated(op.result.type):
        rewriter.decline(f"only scalars and vectors of f32 are approximated, not {op.result.type}")
        return None
    return _APPROXIMATIONS[type(op)](Float(rewriter, op.operand)).value


@pattern(arith.AddF)
def approximate_one_plus_exp(op: arith.AddF, rewriter: Rewriter) -> bool | None:
    """The denominator of a sigmoid."""
    power, one = op.lhs.defined_by(math.Exp), op.rhs.defined_by(vector.Broadcast)
    if not power or arith.constant_value(one.source if one else op.rhs) != 1:
        return None
    if op.lhs.sole_user is not op or not _is_approximated(op.result.type):
        return None
    result = functions.one_plus_exp(Float(rewriter, power.operand)).value
    rewriter.replace(op, [result])
    rewriter.erase(power)
    return True


@register_pass("approximate-math")
class ApproximateMath(Pass):
    """Replace exp, log, tanh, erf and their relatives on f32 by polynomials."""

    def run(self, root: Op) -> None:
        apply_once(root, [approximate_one_plus_exp])
        apply_once(root, [approximate])

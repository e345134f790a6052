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

from irkit.dialects import arith, math
from irkit.ir import Op, TensorType, Value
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


@pattern(*_APPROXIMATIONS)
def approximate(op: arith.FloatUnary, rewriter: Rewriter) -> Value | None:
    if element_of(op.result.type) is not f32 or isinstance(op.result.type, TensorType):
        rewriter.decline(f"only scalars and vectors of f32 are approximated, not {op.result.type}")
        return None
    return _APPROXIMATIONS[type(op)](Float(rewriter, op.operand)).value


@register_pass("approximate-math")
class ApproximateMath(Pass):
    """Replace exp, log, tanh, erf and their relatives on f32 by polynomials."""

    def run(self, root: Op) -> None:
        apply_once(root, [approximate])

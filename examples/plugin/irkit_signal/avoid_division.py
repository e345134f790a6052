"""Multiplies by a reciprocal in place of dividing by a constant.

%y = arith.divf %x, %four : f32    ->    %y = arith.mulf %x, %quarter : f32
"""

import math

from irkit.dialects import arith
from irkit.ir import Op, Value, element_of, scalar_attribute
from irkit.rewrite import Pass, Rewriter, apply_greedily, pattern, register_pass


@register_pass("avoid-division")
class AvoidDivision(Pass):
    """Turn divisions by constants into multiplications."""

    inexact: bool = False  # also where that may change the last bit

    def run(self, root: Op) -> None:
        apply_greedily(root, [pattern(arith.DivF)(self.multiply_by_reciprocal)])

    def multiply_by_reciprocal(self, op: arith.DivF, rewriter: Rewriter) -> Value | None:
        if not (divisor := arith.constant_value(op.rhs)):
            return None
        reciprocal = scalar_attribute(1 / divisor, element_of(op.rhs.type)).value
        is_exact = abs(math.frexp(divisor)[0]) == 0.5 and reciprocal * divisor == 1
        if not is_exact and not self.inexact:
            return rewriter.decline(f"{divisor:g} has no exact reciprocal")
        return rewriter.value(arith.MulF, op.lhs, arith.constant(rewriter, reciprocal, op.rhs.type))

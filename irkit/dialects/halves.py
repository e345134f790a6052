"""Telling arithmetic on f16 and bf16, which must be emulated, from moving them about."""

from irkit.dialects import arith, vector
from irkit.ir import Op, Trait
from irkit.ir.types import HALVES, element_of

_VECTOR_ARITHMETIC = vector.Fma, vector.Reduction
_MOVES = arith.ExtF, arith.TruncF, arith.Bitcast, arith.Select


def computes_with_halves(op: Op) -> bool:
    is_arithmetic = Trait.ELEMENTWISE in op.traits or isinstance(op, _VECTOR_ARITHMETIC)
    if not is_arithmetic or isinstance(op, _MOVES):
        return False
    return any(element_of(value.type) in HALVES for value in (*op.operands, *op.results))

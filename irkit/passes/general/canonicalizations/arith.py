"""Identities of arithmetic. Those for floats hold for NaNs, infinities and both zeros."""

import math

from irkit.dialects import arith
from irkit.dialects.arith import constant_value, dialect
from irkit.dialects.constants import constant_attribute
from irkit.ir import Op, ShapedType, Trait, Value
from irkit.ir.attributes import wrap_integer
from irkit.ir.types import FloatType, byte_width, element_of, i1, i64, index
from irkit.rewrite import Rewriter, pattern

# op(x, c) is x
_NEUTRAL: dict[type[Op], float] = {
    **dict.fromkeys([arith.AddI, arith.SubI, arith.OrI, arith.XOrI], 0),
    **dict.fromkeys([arith.ShLI, arith.ShRSI, arith.ShRUI, arith.MaxUI], 0),
    **dict.fromkeys([arith.MulI, arith.DivSI, arith.DivUI, arith.FloorDivSI, arith.CeilDivSI], 1),
    **dict.fromkeys([arith.AndI, arith.MinUI], -1),
    **dict.fromkeys([arith.MulF, arith.DivF], 1.0),
    arith.AddF: -0.0,  # not +0, which turns -0 into +0
    arith.SubF: 0.0,
    arith.MaximumF: -math.inf,
    arith.MinimumF: math.inf,
}

# op(x, c) is c
_ABSORBING: dict[type[Op], int] = {arith.MulI: 0, arith.AndI: 0, arith.MinUI: 0, arith.OrI: -1}


def _is(value: Value, number: float) -> bool:
    known, element = constant_value(value), element_of(value.type)
    if isinstance(element, FloatType):
        return known == number and math.copysign(1, known) == math.copysign(1, number)
    return known is not None and known == wrap_integer(int(number), element)


def _like(rewriter: Rewriter, number: int, result: Value) -> Value | None:
    """A constant of the type of `result`, unless its shape is unknown."""
    type = result.type
    is_known = type.is_static if isinstance(type, ShapedType) else element_of(type) is type
    return arith.constant(rewriter, number, type) if is_known else None


@dialect.canonicalization
@pattern(arith.IntegerBinary, arith.FloatBinary)
def move_constant_right(op: arith.IntegerBinary, rewriter: Rewriter) -> bool | None:
    """c + x -> x + c"""
    lhs, rhs = op.operands
    if Trait.COMMUTATIVE not in op.traits or not constant_attribute(lhs) or constant_attribute(rhs):
        return None
    op.set_operands([rhs, lhs])
    rewriter.revisit(op)
    return True


@dialect.canonicalization
@pattern(*_NEUTRAL)
def drop_neutral_operand(op: arith.IntegerBinary, rewriter: Rewriter) -> Value | None:
    """x + 0 -> x"""
    return op.lhs if _is(op.rhs, _NEUTRAL[type(op)]) else None


@dialect.canonicalization
@pattern(*_ABSORBING)
def keep_absorbing_operand(op: arith.IntegerBinary, rewriter: Rewriter) -> Value | None:
    """x * 0 -> 0, for integers"""
    return op.rhs if _is(op.rhs, _ABSORBING[type(op)]) else None


@dialect.canonicalization
@pattern(arith.RemSI, arith.RemUI)
def remainder_of_one(op: arith.IntegerBinary, rewriter: Rewriter) -> Value | None:
    """x % 1 -> 0"""
    return _like(rewriter, 0, op.result) if _is(op.rhs, 1) else None


@dialect.canonicalization
@pattern(arith.AndI, arith.OrI, arith.MaxSI, arith.MinSI, arith.MaxUI, arith.MinUI)
def merge_equal_operands(op: arith.IntegerBinary, rewriter: Rewriter) -> Value | None:
    """x & x -> x"""
    return op.lhs if op.lhs is op.rhs else None


@dialect.canonicalization
@pattern(arith.SubI, arith.XOrI)
def cancel_equal_operands(op: arith.IntegerBinary, rewriter: Rewriter) -> Value | None:
    """x - x -> 0, for integers"""
    return _like(rewriter, 0, op.result) if op.lhs is op.rhs else None


@dialect.canonicalization
@pattern(arith.SubI)
def cancel_addend(op: arith.SubI, rewriter: Rewriter) -> Value | None:
    """(x + y) - y -> x, for integers"""
    if not (total := op.lhs.defined_by(arith.AddI)):
        return None
    return {total.rhs: total.lhs, total.lhs: total.rhs}.get(op.rhs)


@dialect.canonicalization
@pattern(arith.AddI, arith.MulI)
def merge_constants(op: arith.WrappingBinary, rewriter: Rewriter) -> Value | None:
    """(x + c) + d -> x + (c + d), for integers"""
    inner = op.lhs.defined_by(type(op))
    if not inner or (first := constant_value(inner.rhs)) is None:
        return None
    if (second := constant_value(op.rhs)) is None:
        return None
    merged = first + second if isinstance(op, arith.AddI) else first * second
    return rewriter.value(type(op), inner.lhs, arith.constant(rewriter, merged, op.result.type))


@dialect.canonicalization
@pattern(arith.NegF)
def cancel_negations(op: arith.NegF, rewriter: Rewriter) -> Value | None:
    """-(-x) -> x"""
    inner = op.operand.defined_by(arith.NegF)
    return inner.operand if inner else None


@dialect.canonicalization
@pattern(arith.CmpI)
def compare_with_itself(op: arith.CmpI, rewriter: Rewriter) -> Value | None:
    """x <= x -> true, for integers"""
    holds = op.predicate in ("eq", "sle", "sge", "ule", "uge")
    return _like(rewriter, holds, op.result) if op.lhs is op.rhs else None


@dialect.canonicalization
@pattern(arith.Select)
def decide_select(op: arith.Select, rewriter: Rewriter) -> Value | None:
    """select(true, x, y) -> x, select(c, x, x) -> x and select(c, true, false) -> c"""
    if (condition := constant_value(op.condition)) is not None:
        return op.true_value if condition else op.false_value
    if op.result.type is i1 and _is(op.true_value, 1) and _is(op.false_value, 0):
        return op.condition
    return op.true_value if op.true_value is op.false_value else None


@dialect.canonicalization
@pattern(arith.TruncF, arith.TruncI, arith.Bitcast, arith.IndexCast)
def cancel_casts(op: arith.Cast, rewriter: Rewriter) -> Value | None:
    """narrow(widen(x)) -> x"""
    inner = op.source.defined_by(arith.Cast)
    if not inner or inner.source.type is not op.result.type:
        return None
    match op, inner:
        case (arith.TruncF(), arith.ExtF()) | (arith.TruncI(), arith.ExtSI() | arith.ExtUI()):
            return inner.source
        case arith.Bitcast(), arith.Bitcast():
            return inner.source
        case arith.IndexCast(), arith.IndexCast():
            is_lossless = (
                element_of(op.source.type) in (index, i64)
                and byte_width(element_of(op.result.type)) <= 8
            )
            return inner.source if is_lossless else None
    return None

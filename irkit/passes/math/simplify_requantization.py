"""`simplify-requantization`: take fewer steps from an i32 to a byte, as far as ranges allow.

    trunci(clamp((((x >> 4) + 1) >> 1) + 3, -100, 127))

becomes, if `x` leaves room for the larger addend,

    maxsi(simd.saturate((x + 112) >> 5), -100)
"""

from irkit.analysis.interval_arithmetic import Interval
from irkit.analysis.value_ranges import range_of
from irkit.dialects import arith, simd
from irkit.expressions import Scalar, maximum, minimum
from irkit.ir import Op, Value
from irkit.ir.types import i8, i32
from irkit.passes.general.canonicalizations.arith import merge_constants
from irkit.passes.general.fold import fold_constants
from irkit.rewrite import Pass, Rewriter, apply_greedily, apply_once, pattern, register_pass

_BYTE, _WORD, _SHIFTS = Interval.of_type(i8), Interval.of_type(i32), Interval(0, 31)


@pattern(arith.TruncI)
def saturate(op: arith.TruncI, rewriter: Rewriter) -> Value | None:
    if (op.source.type, op.result.type) != (i32, i8):
        return None
    value, ends = op.source, dict[type[Op], int]()
    while isinstance(step := value.owner, arith.MaxSI | arith.MinSI) and type(step) not in ends:
        if (end := arith.constant_value(step.rhs)) is None:
            break
        value, ends[type(step)] = step.lhs, int(end)
    if len(ends) < 2 or (kept := Interval(ends[arith.MaxSI], ends[arith.MinSI])).low > kept.high:
        return None
    # Unsigned bytes are saturated as signed ones, with their top bit flipped.
    centre = 0 if kept in _BYTE else -_BYTE.low
    kept, x = kept.shifted(-centre), Scalar.of(rewriter, value)
    if kept not in _BYTE:
        return None
    if centre:
        x = (x if range_of(value).shifted(-centre) in _WORD else maximum(x, 0)) + -centre
    byte = Scalar.of(rewriter, rewriter.value(simd.Saturate, x.value, result=i8))
    byte = maximum(byte, kept.low) if kept.low > _BYTE.low else byte
    byte = minimum(byte, kept.high) if kept.high < _BYTE.high else byte
    return (byte + _BYTE.low if centre else byte).value


@pattern(arith.AddI)
def add_before_shift(op: arith.AddI, rewriter: Rewriter) -> Value | None:
    """(x >> s) + c -> (x + (c << s)) >> s, where that lets two additions or two shifts meet"""
    shift, number = op.lhs.defined_by(arith.ShRSI), arith.constant_value(op.rhs)
    if op.result.type is not i32 or not shift or not shift.result.sole_user or number is None:
        return None
    earlier = shift.lhs.defined_by(arith.AddI)
    meets_addition = earlier and arith.constant_value(earlier.rhs) is not None
    if not meets_addition and not isinstance(op.result.sole_user, arith.ShRSI):
        return None
    if (places := range_of(shift.rhs)) not in _SHIFTS:
        return None
    if range_of(shift.lhs).shifted(int(number) << places.high) not in _WORD:
        return None
    x, amount, addend = (Scalar.of(rewriter, each) for each in (*shift.operands, op.rhs))
    return (x + (addend << amount) >> amount).value


@pattern(arith.ShRSI)
def merge_shifts(op: arith.ShRSI, rewriter: Rewriter) -> Value | None:
    """(x >> s) >> c -> x >> (s + c)"""
    inner, more = op.lhs.defined_by(arith.ShRSI), arith.constant_value(op.rhs)
    if op.result.type is not i32 or not inner or more is None or more < 0:
        return None
    if (places := range_of(inner.rhs)) not in _SHIFTS or places.high + more > _SHIFTS.high:
        return None
    x, amount = (Scalar.of(rewriter, each) for each in inner.operands)
    return (x >> amount + more).value


@pattern(arith.ShLI, arith.ShRSI)
def mask_amount(op: arith.IntegerBinary, rewriter: Rewriter) -> bool | None:
    """That shows the emitter, which no longer sees the table of amounts, that none is too large."""
    if op.result.type is not i32 or isinstance(op.rhs.owner, arith.Constant | arith.AndI):
        return None
    if range_of(op.rhs) not in _SHIFTS:
        return None
    op.set_operand(1, (Scalar.of(rewriter, op.rhs) & _SHIFTS.high).value)
    return True


@register_pass("simplify-requantization")
class SimplifyRequantization(Pass):
    """Merge the shifts and additions that round an i32, and let one op clamp it to a byte."""

    def run(self, root: Op) -> None:
        if root.walk((arith.TruncI, arith.ShRSI)):
            apply_once(root, [saturate])
            apply_greedily(root, [fold_constants, merge_constants, add_before_shift, merge_shifts])
            apply_once(root, [mask_amount])

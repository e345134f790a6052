"""The meaning of arithmetic, comparisons and casts.

Where upstream leaves a result undefined, a division by zero is an error, the one signed division
that overflows wraps around, a long shift loses every bit, and a float too large for an integer
saturates.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from irkit.dialects import arith
from irkit.interpreter.arrays import Array, bit_width, signed, storage, unsigned, wrapped
from irkit.interpreter.frame import Frame, constant, elementwise, semantics
from irkit.ir import Op, Type

Binary = Callable[[Array, Array], Any]


def maximum(lhs: Array, rhs: Array) -> Array:
    """NumPy's, but with -0 below +0."""
    return np.where(lhs == rhs, np.where(np.signbit(lhs), rhs, lhs), np.maximum(lhs, rhs))


def minimum(lhs: Array, rhs: Array) -> Array:
    return -maximum(-lhs, -rhs)


def _nonzero(divisor: Array) -> Array:
    if not divisor.all():
        raise ZeroDivisionError("division by zero")
    return divisor


def _floor_divide(lhs: Array, rhs: Array) -> Any:
    return np.floor_divide(lhs, _nonzero(rhs))


def _ceil_divide(lhs: Array, rhs: Array) -> Any:
    return _floor_divide(lhs, rhs) + (np.remainder(lhs, rhs) != 0)


def _remainder(lhs: Array, rhs: Array) -> Any:
    return np.fmod(lhs, _nonzero(rhs))


def _divide(lhs: Array, rhs: Array) -> Any:
    return np.floor_divide(lhs - _remainder(lhs, rhs), rhs)


def on_integers(cls: type[Op], function: Callable[..., Any], *, as_unsigned: bool = False) -> None:
    """Give an op the meaning of a function whose result wraps around."""

    @semantics(cls, lanewise=True)
    def run(op: Op, frame: Frame) -> Array:
        if as_unsigned:
            operands = [unsigned(frame[value], value.type) for value in op.operands]
        else:
            operands = [signed(frame[value]) for value in op.operands]
        return wrapped(function(*operands), op.results[0].type)


semantics(arith.Constant)(constant)

elementwise(arith.NegF, np.negative)
elementwise(arith.AddF, np.add)
elementwise(arith.SubF, np.subtract)
elementwise(arith.MulF, np.multiply)
elementwise(arith.DivF, np.divide)
elementwise(arith.RemF, np.fmod)
elementwise(arith.MaximumF, maximum)
elementwise(arith.MinimumF, minimum)
elementwise(arith.MaxNumF, np.fmax)
elementwise(arith.MinNumF, np.fmin)
elementwise(arith.AndI, np.bitwise_and)
elementwise(arith.OrI, np.bitwise_or)
elementwise(arith.XOrI, np.bitwise_xor)

on_integers(arith.AddI, np.add)
on_integers(arith.SubI, np.subtract)
on_integers(arith.MulI, np.multiply)
on_integers(arith.DivSI, _divide)
on_integers(arith.FloorDivSI, _floor_divide)
on_integers(arith.CeilDivSI, _ceil_divide)
on_integers(arith.RemSI, _remainder)
on_integers(arith.MaxSI, np.maximum)
on_integers(arith.MinSI, np.minimum)
on_integers(arith.ShRSI, np.right_shift)
on_integers(arith.DivUI, _floor_divide, as_unsigned=True)
on_integers(arith.CeilDivUI, _ceil_divide, as_unsigned=True)
on_integers(arith.RemUI, _remainder, as_unsigned=True)
on_integers(arith.MaxUI, np.maximum, as_unsigned=True)
on_integers(arith.MinUI, np.minimum, as_unsigned=True)
on_integers(arith.ShLI, np.left_shift, as_unsigned=True)
on_integers(arith.ShRUI, np.right_shift, as_unsigned=True)

on_integers(arith.ExtSI, np.asarray)
on_integers(arith.TruncI, np.asarray)
on_integers(arith.IndexCast, np.asarray)
on_integers(arith.ExtUI, np.asarray, as_unsigned=True)
on_integers(arith.IndexCastUI, np.asarray, as_unsigned=True)


@semantics(arith.AddUIExtended, lanewise=True)
def add_with_carry(op: arith.AddUIExtended, frame: Frame) -> list[Any]:
    lhs, rhs = (unsigned(operand, op.lhs.type) for operand in frame.all(op.operands))
    total = wrapped(lhs + rhs, op.lhs.type)
    return [total, unsigned(total, op.lhs.type) < lhs]


@semantics(arith.WideProduct, lanewise=True)
def wide_product(op: arith.WideProduct, frame: Frame) -> list[Array]:
    type, is_signed = op.lhs.type, isinstance(op, arith.MulSIExtended)
    lhs, rhs = (signed(x) if is_signed else unsigned(x, type) for x in frame.all(op.operands))
    product = np.asarray(lhs).astype(object) * np.asarray(rhs).astype(
        object
    )  # of Python's integers
    halves = product, product >> bit_width(type)
    return [wrapped(np.array(half % 2**64, np.uint64), type) for half in halves]


@semantics(arith.Select, lanewise=True)
def select(op: arith.Select, frame: Frame) -> Array:
    condition, true_value, false_value = frame.all(op.operands)
    if condition.ndim:
        return np.where(condition, true_value, false_value)
    return true_value if condition else false_value  # not a copy, for these may be buffers


@semantics(arith.ExtF, arith.SIToFP, lanewise=True)
def to_float(op: arith.Cast, frame: Frame) -> Array:
    return signed(frame[op.source]).astype(storage(op.result.type))


@semantics(arith.TruncF, lanewise=True)
def narrow_float(op: arith.TruncF, frame: Frame) -> Array:
    exact = frame[op.source]
    nearest = exact.astype(storage(op.result.type))
    if op.rounding in (None, "to_nearest_even"):
        return nearest
    other = np.nextafter(nearest, np.where(nearest > exact, -np.inf, np.inf).astype(nearest.dtype))
    is_tie = exact - nearest == other - exact
    prefers_other = {
        "downward": nearest > exact,
        "upward": nearest < exact,
        "toward_zero": abs(nearest) > abs(exact),
        "to_nearest_away": is_tie & (abs(other) > abs(nearest)),
    }
    return np.where(prefers_other[str(op.rounding)], other, nearest)


@semantics(arith.UIToFP, lanewise=True)
def unsigned_to_float(op: arith.Cast, frame: Frame) -> Array:
    return unsigned(frame[op.source], op.source.type).astype(storage(op.result.type))


@semantics(arith.FPToSI, lanewise=True)
def float_to_signed(op: arith.Cast, frame: Frame) -> Array:
    limit = 1 << (bit_width(op.result.type) - 1)
    return _saturated(frame[op.source], np.int64(-limit), np.int64(limit - 1), op.result.type)


@semantics(arith.FPToUI, lanewise=True)
def float_to_unsigned(op: arith.Cast, frame: Frame) -> Array:
    limit = 1 << bit_width(op.result.type)
    return _saturated(frame[op.source], np.uint64(0), np.uint64(limit - 1), op.result.type)


def _saturated(floats: Array, low: np.integer[Any], high: np.integer[Any], type: Type) -> Array:
    wide = floats.astype(np.float64)
    inside = np.where((wide > low) & (wide < high), wide, 0).astype(low.dtype)
    return wrapped(np.where(wide <= low, low, np.where(wide >= high, high, inside)), type)


@semantics(arith.Bitcast, lanewise=True)
def bitcast(op: arith.Cast, frame: Frame) -> Array:
    return frame[op.source].view(storage(op.result.type))


_RELATIONS: dict[str, Binary] = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}


@semantics(arith.CmpI, lanewise=True)
def compare_integers(op: arith.CmpI, frame: Frame) -> Any:
    (lhs, rhs), predicate = frame.all(op.operands), op.predicate
    if predicate.startswith("u"):
        return _RELATIONS[predicate[1:]](unsigned(lhs, op.lhs.type), unsigned(rhs, op.rhs.type))
    return _RELATIONS[predicate.removeprefix("s")](signed(lhs), signed(rhs))


@semantics(arith.CmpF, lanewise=True)
def compare_floats(op: arith.CmpF, frame: Frame) -> Any:
    (lhs, rhs), predicate = frame.all(op.operands), op.predicate
    if relation := _RELATIONS.get(predicate[1:]):
        if_ordered = relation(lhs, rhs)
    else:
        if_ordered = predicate in ("ord", "true")
    if_unordered = predicate.startswith("u") or predicate == "true"
    return np.where(np.isnan(lhs) | np.isnan(rhs), if_unordered, if_ordered)

"""The tensor types that `tf` ops accept."""

import math

import numpy as np

from irkit.ir import Type, types
from irkit.ir.constraints import AnyTensor, Constraint
from irkit.ir.elements import dtype_of
from irkit.ir.types import ComplexType, FloatType, IntegerType, element_of, i1

LOWERED_ELEMENTS = frozenset(
    {i1, *types.HALVES, types.f32, types.f64, ComplexType(types.f32), ComplexType(types.f64)}
    | {IntegerType(width, sign) for width in (8, 16, 32, 64) for sign in ("", "u")}
)
"""The element types that expansions handle."""

_BFLOAT16_MAX = float.fromhex("0x1.fep127")  # which `np.finfo` does not know


def is_integer(element: Type) -> bool:
    return isinstance(element, IntegerType) and element is not i1


def _is_inexact(element: Type) -> bool:
    return isinstance(element, FloatType | ComplexType)


Bools = Constraint("a tensor of booleans", lambda t: AnyTensor.accepts(t) and element_of(t) is i1)
Integers = Constraint(
    "a tensor of integers", lambda t: AnyTensor.accepts(t) and is_integer(element_of(t))
)
Floats = Constraint(
    "a tensor of floats", lambda t: AnyTensor.accepts(t) and _is_inexact(element_of(t))
)
Numbers = Constraint("a tensor of numbers", (Integers | Floats).accepts)


def finite_range(element: Type) -> tuple[float, float]:
    if element is types.bf16:
        return -_BFLOAT16_MAX, _BFLOAT16_MAX
    if is_integer(element):
        return np.iinfo(dtype_of(element)).min, np.iinfo(dtype_of(element)).max
    return float(np.finfo(dtype_of(element)).min), float(np.finfo(dtype_of(element)).max)


def lowest(element: Type) -> float:
    return finite_range(element)[0] if is_integer(element) else -math.inf

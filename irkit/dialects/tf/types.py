"""The tensor types that `tf` ops accept."""

from irkit.ir import Type, types
from irkit.ir.constraints import AnyTensor, Constraint
from irkit.ir.types import ComplexType, FloatType, IntegerType, element_of, i1

LOWERED_ELEMENTS = frozenset(
    {i1, *types.HALVES, types.f32, types.f64, ComplexType(types.f32), ComplexType(types.f64)}
    | {IntegerType(width, sign) for width in (8, 16, 32, 64) for sign in ("", "u")}
)
"""The element types that expansions handle."""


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

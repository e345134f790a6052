"""Giving meaning to an op through its `expand` method, which rewrites it as simpler ops."""

from collections.abc import Sequence
from typing import Any

from irkit.dialects.constants import materialize_constant
from irkit.interpreter.arrays import Array
from irkit.ir import Block, Builder, Op, TensorType, Trait, Type, Value
from irkit.ir.elements import MAX_INLINE_ELEMENTS, elements
from irkit.ir.types import UnrankedTensorType


def expand_alone(op: Op, operands: Sequence[Array]) -> tuple[Block, Sequence[Value]]:
    """A block that computes `op` for these operands, and the values that are then its results."""
    block = Block(map(_exact_type, op.operands, operands))
    b = Builder(block, None, op.location)
    mapping = {
        value: _stand_in(b, op, value, argument, array)
        for value, argument, array in zip(op.operands, block.arguments, operands, strict=True)
    }
    copy: Any = b.insert(op.clone(mapping))
    if hasattr(copy, "refine_types"):
        copy.refine_types()
    results = copy.expand(Builder.before(copy))
    copy.erase()
    return block, results


def _exact_type(value: Value, array: Array) -> Type:
    if isinstance(value.type, TensorType | UnrankedTensorType):
        return TensorType(array.shape, value.type.element)
    return value.type


def _stand_in(b: Builder, op: Op, value: Value, argument: Value, array: Array) -> Value:
    if isinstance(value.owner, Op) and Trait.CONSTANT in value.owner.traits:
        return b.insert(value.owner.clone()).results[0]
    # Shapes and axes must be constants for an op to expand, and here they are known.
    is_short_list = array.dtype.kind == "i" and array.size <= MAX_INLINE_ELEMENTS
    if is_short_list and isinstance(argument.type, TensorType):
        return materialize_constant(b, op, elements(array.copy(), argument.type))
    return argument

"""Rules that the verifiers of several dialects share."""

from collections.abc import Iterable, Sequence

from irkit.ir import DYNAMIC, Op, Region, ShapedType, Type, Value
from irkit.ir.core import OpT
from irkit.ir.types import element_of


def types_of(values: Iterable[Value]) -> tuple[Type, ...]:
    return tuple([value.type for value in values])


def check_types(op: Op, what: str, values: Iterable[Value], expected: Iterable[Type]) -> None:
    """`what` names the values, in the plural."""
    actual, expected = types_of(values), tuple(expected)
    if actual != expected:
        wanted, got = (", ".join(map(str, types)) for types in (expected, actual))
        raise op.error(f"expects {what} of types ({wanted}), but got ({got})")


def check_body(op: Op, region: Region, arguments: Iterable[Type], terminator: type[OpT]) -> OpT:
    """Check a region of one block, and return its terminator."""
    if not region.blocks:
        raise op.error("expects a region with one block")
    check_types(op, "region arguments", region.block.arguments, arguments)
    if not isinstance(last := region.block.terminator, terminator):
        raise op.error(f"expects its region to end in '{terminator.name}', not '{last.name}'")
    return last


def check_parent(op: Op, kind: type[OpT], *others: type[Op]) -> OpT:
    parent = op.parent_op
    allowed: tuple[type[Op], ...] = (kind, *others)
    if not isinstance(parent, allowed):
        names = " or ".join(f"'{cls.name}'" for cls in allowed)
        raise op.error(f"expects its parent to be {names}")
    return parent  # type: ignore[return-value]


def check_indices(op: Op, array: Value, indices: Sequence[Value]) -> None:
    if len(indices) != len(array.shape):
        raise op.error(f"expects {len(array.shape)} indices for {array.type}, not {len(indices)}")


def check_element(op: Op, scalar: Value, array: Value) -> None:
    if scalar.type is not element_of(array.type):
        raise op.error(f"expects an element of {array.type}, but got {scalar.type}")


def check_same_element(op: Op, first: Value, second: Value) -> None:
    if element_of(first.type) is not element_of(second.type):
        raise op.error(f"expects {first.type} and {second.type} to have the same element type")


def check_same_size(op: Op, first: Value, second: Value) -> None:
    types = first.type, second.type
    if len({type.size for type in types if isinstance(type, ShapedType) and type.is_static}) > 1:
        raise op.error(f"expects {first.type} and {second.type} to have as many elements")


def check_holes(op: Op, what: str, static: Sequence[int], dynamic: Sequence[Value]) -> None:
    """Check that there is a value for each DYNAMIC in a list."""
    if static.count(DYNAMIC) != len(dynamic):
        raise op.error(f"expects {static.count(DYNAMIC)} dynamic {what}, but got {len(dynamic)}")


def check_shape(op: Op, value: Value, expected: Sequence[int]) -> None:
    """Check the sizes of an operand or a result that are static on both sides."""
    if not shapes_agree(value.shape, expected):
        wanted = value.shaped_type.with_shape(expected)
        raise op.error(f"expects type {wanted}, but got {value.type}")


def check_permutation(op: Op, permutation: Sequence[int], rank: int) -> None:
    if sorted(permutation) != list(range(rank)):
        raise op.error(f"expects a permutation of {rank} axes, but got {list(permutation)}")


def check_axes(op: Op, axes: Sequence[int], rank: int) -> None:
    if len(set(axes)) < len(axes) or not all(0 <= axis < rank for axis in axes):
        raise op.error(f"expects distinct axes below {rank}, but got {list(axes)}")


def shapes_agree(first: Sequence[int], second: Sequence[int]) -> bool:
    pairs = zip(first, second, strict=True)
    return len(first) == len(second) and all(a == b or DYNAMIC in (a, b) for a, b in pairs)


def may_have_same_shape(first: Type, second: Type) -> bool:
    if isinstance(first, ShapedType) and isinstance(second, ShapedType):
        return shapes_agree(first.shape, second.shape)
    return True

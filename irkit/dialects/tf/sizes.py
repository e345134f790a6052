"""What shape rules are written with: sizes that may be unknown, and operands read as sizes.

A size is an `Expr`: an `int` if it is known, else an expression over the sizes that are not. Rules
so compute with both alike, and can tell that two unknown sizes are the same one.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeAlias, TypeVar

from numpy.typing import NDArray

from irkit.ir import DYNAMIC, CompileError, Expr, Op, TensorType, Trait, Value
from irkit.ir.affine import variable
from irkit.ir.elements import ElementsAttr

T = TypeVar("T")
Sizes: TypeAlias = Sequence[Expr]

# Shape arithmetic is short. The limits keep a long chain of integer ops from being followed.
_MAX_DEPTH = 8
_MAX_ENTRIES = 64


class Unknown(Exception):
    """Something that a rule needs is not known at compile time, or not yet."""


class Invalid(CompileError):
    """The operands or attributes of an op do not fit. The message completes "'tf.X' op ..."."""


def unknown() -> Expr:
    return variable(object())


def shape_text(shape: Sizes) -> str:
    return f"[{', '.join(str(size) if isinstance(size, int) else '?' for size in shape)}]"


def shape_of(value: Value, rank: int | None = None) -> tuple[Expr, ...]:
    """The size of each axis of a tensor, which must have the given rank if there is one."""
    if not isinstance(value.type, TensorType):
        if rank is None:
            raise Unknown
        return tuple(variable((value, axis)) for axis in range(rank))
    if rank is not None and len(value.shape) != rank:
        raise Invalid(f"needs an operand of rank {rank}, but got {value.type}")
    return tuple(
        variable((value, axis)) if size == DYNAMIC else size
        for axis, size in enumerate(value.shape)
    )


def at_least(value: Value, rank: int) -> tuple[Expr, ...]:
    """Like `shape_of`, for a tensor that may have more axes."""
    if len(shape := shape_of(value)) < rank:
        raise Invalid(f"needs an operand of rank {rank} or more, but got {value.type}")
    return shape


def is_static(value: Value) -> bool:
    return isinstance(value.type, TensorType) and value.type.is_static


def static(sizes: Sizes) -> tuple[int, ...]:
    numbers = tuple(size for size in sizes if isinstance(size, int))
    if len(numbers) != len(sizes):
        raise Unknown
    return numbers


def same(first: Expr, second: Expr, what: str) -> Expr:
    """The better known of two sizes that must be equal."""
    if isinstance(first, int) and isinstance(second, int) and first != second:
        raise Invalid(f"needs equal {what}, but got {first} and {second}")
    return second if isinstance(second, int) else first


def same_shape(first: Sizes, *others: Sizes) -> Sizes:
    for other in others:
        pairs = list(zip(first, other, strict=False))
        clash = any(isinstance(a, int) and isinstance(b, int) and a != b for a, b in pairs)
        if clash or len(first) != len(other):
            raise Invalid(
                f"needs equal shapes, but got {shape_text(first)} and {shape_text(other)}"
            )
        first = [same(a, b, "sizes") for a, b in pairs]
    return first


def broadcast(*shapes: Sizes) -> Sizes:
    result: list[Expr] = []
    for axis in range(-max(map(len, shapes)), 0):
        sizes = {shape[axis] for shape in shapes if len(shape) >= -axis} - {1}
        numbers = {size for size in sizes if isinstance(size, int)}
        if len(numbers) > 1:
            raise Invalid(f"cannot broadcast shapes {' and '.join(map(shape_text, shapes))}")
        candidates = numbers or sizes or {1}
        result.append(candidates.pop() if len(candidates) == 1 else unknown())
    return result


def divided(size: Expr, divisor: int, what: str) -> Expr:
    if divisor <= 0 or (isinstance(size, int) and size % divisor):
        raise Invalid(f"cannot divide {what} by {divisor}, as it is {shape_text([size])[1:-1]}")
    return size // divisor


def axis_in(axis: int, rank: int) -> int:
    """An axis that may count from the end, counted from the start."""
    if not -rank <= axis < rank:
        raise Invalid(f"axis {axis} is out of range for rank {rank}")
    return axis % rank


def replaced(items: Sequence[T], position: int, item: T) -> tuple[T, ...]:
    return (*items[:position], item, *items[position + 1 :])


class SizeArithmetic(Op):
    """An op whose integer elements may be known in part, as those of `tf.Shape` are."""

    def entries(self, entries_of: Callable[[Value], Sizes]) -> Sizes:
        """The elements of the result, in row-major order, from those of the operands."""
        raise NotImplementedError


def constant_array(value: Value) -> NDArray[Any] | None:
    owner = value.defined_by(Op)
    known = owner.attributes["value"] if owner and Trait.CONSTANT in owner.traits else None
    return known.array if isinstance(known, ElementsAttr) else None


def entries(value: Value, depth: int = _MAX_DEPTH) -> Sizes:
    """The elements of an integer tensor in row-major order, as far as they are known."""
    if (array := constant_array(value)) is not None:
        if array.dtype.kind not in "iu":
            raise Invalid(f"needs an operand of integers, but got {value.type}")
        return list(map(int, array.flat))
    if not isinstance(value.type, TensorType) or not 0 <= value.type.size <= _MAX_ENTRIES:
        raise Unknown
    if depth and (op := value.defined_by(SizeArithmetic)):
        with suppress(Unknown):
            return op.entries(lambda operand: entries(operand, depth - 1))
    return [unknown() for _ in range(value.type.size)]


def integers(value: Value, count: int | None = None) -> tuple[int, ...]:
    """The elements of an integer tensor, all of which must be known."""
    numbers = static(entries(value))
    if count is not None and len(numbers) != count:
        raise Invalid(f"needs an operand with {count} element(s), but got {value.type}")
    return numbers


def integer(value: Value) -> int:
    return integers(value, 1)[0]


def pairs(value: Value, count: int) -> list[tuple[int, int]]:
    """The rows of a matrix of margins, which has a row for each of `count` axes."""
    numbers = integers(value, 2 * count)
    if min(numbers, default=0) < 0:
        raise Invalid(f"needs margins that are not negative, but got {list(numbers)}")
    return list(zip(numbers[::2], numbers[1::2], strict=True))

"""What shape rules are written with: arithmetic and requirements on sizes that may be unknown.

A size is an `Expr`: an `int` if it is known, else an expression over the sizes that are not. Rules
so compute with both alike, and can tell that two unknown sizes are the same one. A requirement that
cannot be decided at compile time is checked when the program runs; see `sizing.py`.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from irkit.dialects.reshaping import factors
from irkit.expressions.sizing import (
    Invalid as Invalid,
    Sizes as Sizes,
    Unknown as Unknown,
    current,
    equal as equal,
    has_value,
    unknown as unknown,
)
from irkit.ir import Expr, TensorType, Type, Value
from irkit.ir.affine import AffineExpr, variable
from irkit.ir.elements import dtype_of
from irkit.ir.types import i32, i64

T = TypeVar("T")


def size_text(size: Expr) -> str:
    return str(size) if isinstance(size, int) else "?"


def shape_text(shape: Sizes) -> str:
    return f"[{', '.join(map(size_text, shape))}]"


def shape_of(value: Value, rank: int | None = None) -> tuple[Expr, ...]:
    """The size of each axis of a tensor, which must have the given rank if there is one."""
    try:
        shape = current().shape_of(value)
    except Unknown:
        if rank is None:
            raise
        return tuple(variable((value, axis)) for axis in range(rank))
    if rank is not None and len(shape) != rank:
        raise Invalid(f"needs an operand of rank {rank}, but got {value.type}")
    return shape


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


def is_natural(number: Expr) -> bool:
    """Whether a number is certain not to be negative."""
    return current().is_natural(number)


def require_natural(number: Expr, problem: str) -> None:
    """Insist that a number is not negative. `a <= b` is said as `require_natural(b - a, ...)`."""
    if not is_natural(number):
        if isinstance(number, int):
            raise Invalid(problem)
        current().require(number, "sge", problem)
        current().assume_natural(number)


def require_equal(first: Expr, second: Expr, problem: str) -> Expr:
    """Insist that two sizes are equal, and return the better known."""
    sizing = current()
    first, second = sizing.preferred(first), sizing.preferred(second)
    if equal(first, second):
        return first
    if isinstance(first - second, int):
        raise Invalid(problem)
    sizing.require(first - second, "eq", problem)
    if isinstance(second, int) or (has_value(second) and not has_value(first)):
        first, second = second, first
    sizing.unify(first, second)
    return first


def countable(size: Expr, counter: Type) -> tuple[Expr, str]:
    """The arguments for `require_natural` that say that an integer type can hold a size."""
    if counter is i64:
        return 0, ""
    if dtype_of(counter).kind not in "iu":
        raise Invalid(f"needs integers for sizes, but has {counter}")
    limit = int(np.iinfo(dtype_of(counter)).max)
    return limit - size, f"has a size of more than {limit}, which does not fit {counter}"


def require_countable(size: Expr, counter: Type = i32) -> None:
    require_natural(*countable(size, counter))


def if_negative(test: Expr, if_so: Expr, if_not: Expr) -> Expr:
    if is_natural(test) or equal(if_so, if_not):
        return if_not
    return if_so if is_natural(-test - 1) else _chosen(test, "slt", if_so, if_not)


def if_zero(test: Expr, if_so: Expr, if_not: Expr) -> Expr:
    if is_natural(test - 1) or is_natural(-test - 1) or equal(if_so, if_not):
        return if_not
    return if_so if test == 0 else _chosen(test, "eq", if_so, if_not)


def _chosen(test: Expr, predicate: str, if_so: Expr, if_not: Expr) -> Expr:
    chosen = current().choose(test, predicate, if_so, if_not)
    if is_natural(if_so) and is_natural(if_not):
        current().assume_natural(chosen)
    return chosen


def largest(first: Expr, second: Expr) -> Expr:
    size = second if is_natural(second - first) else if_negative(first - second, second, first)
    if is_natural(first) or is_natural(second):
        current().assume_natural(size)
    return size


def smallest(first: Expr, second: Expr) -> Expr:
    return first if is_natural(second - first) else if_negative(first - second, first, second)


def product(sizes: Sizes) -> Expr:
    total: Expr = math.prod(sizes)
    return total


def holds_at_most(shape: Sizes, count: Expr) -> Expr:
    """Not negative if a shape has at most `count` elements. The sizes are never multiplied."""
    spare = count
    least: Expr = 1
    for size in shape:
        spare, least = spare // largest(size, 1), smallest(least, size)
    return if_zero(least, 0, spare - 1)


def quotient(dividend: Sizes, divisor: Sizes) -> Expr:
    """One product of sizes over another, rounded down. Common factors cancel, even if zero."""
    (number, above), (by, below) = factors(dividend), factors(divisor)
    common = math.gcd(number, by) or 1
    top, bottom = (
        product([term if isinstance(term, AffineExpr) else variable(term) for term in terms])
        for terms in ((above - below).elements(), (below - above).elements())
    )
    return top * (number // common) // largest(bottom * (by // common), 1)


def same(first: Expr, second: Expr, what: str) -> Expr:
    """The better known of two sizes that must be equal."""
    known = isinstance(first, int) and isinstance(second, int)
    sizes = f", but got {first} and {second}" if known else ""
    return require_equal(first, second, f"needs equal {what}{sizes}")


def same_shape(first: Sizes, *others: Sizes) -> Sizes:
    for other in others:
        problem = f"needs equal shapes, but got {shape_text(first)} and {shape_text(other)}"
        if len(first) != len(other):
            raise Invalid(problem)
        first = [require_equal(a, b, problem) for a, b in zip(first, other, strict=True)]
    return first


def broadcast(*shapes: Sizes, hint: str = "") -> Sizes:
    problem = f"cannot broadcast shapes {' and '.join(map(shape_text, shapes))}{hint}"
    result: list[Expr] = [1] * max(map(len, shapes))
    for shape in shapes:
        for axis in range(-len(shape), 0):
            result[axis] = _broadcast(result[axis], shape[axis], problem)
    return result


def _broadcast(first: Expr, second: Expr, problem: str) -> Expr:
    sizing = current()
    if second == 1 or equal(first, second) or second in sizing.sources(first):
        return first
    if first == 1 or first in sizing.sources(second):
        return second
    if sizing.rules_out_stretching(first, second):
        return first
    size = second if isinstance(second, int) else if_zero(first - 1, second, first)
    for source in first, second:
        require_stretchable(source, size, problem)
    return size


def require_stretchable(size: Expr, target: Expr, problem: str) -> None:
    """Insist that a size is 1 or `target`."""
    if size == 1 or equal(size, target):
        return
    if isinstance(size, int):
        require_equal(size, target, problem)
        return
    current().require(if_zero(size - 1, 0, size - target), "eq", problem)
    if not isinstance(target, int):
        current().sources(target).update({size}, current().sources(size))


def require_broadcastable(shape: Sizes, target: Sizes) -> None:
    problem = f"cannot broadcast shape {shape_text(shape)} to {shape_text(target)}"
    if len(shape) > len(target):
        raise Invalid(problem)
    for size, wanted in zip(reversed(shape), reversed(target), strict=False):
        require_stretchable(size, wanted, problem)


def divided(size: Expr, divisor: int, what: str) -> Expr:
    problem = f"cannot divide {what} by {divisor}"
    problem += f", as it is {size}" if isinstance(size, int) else ""
    require_natural(divisor - 1, problem)
    require_equal(size % divisor, 0, problem)
    return size // divisor


def axis_in(axis: int, rank: int) -> int:
    """An axis that may count from the end, counted from the start."""
    if not -rank <= axis < rank:
        raise Invalid(f"axis {axis} is out of range for rank {rank}")
    return axis % rank


def inserted(items: Sequence[T], position: int, item: T) -> tuple[T, ...]:
    return (*items[:position], item, *items[position:])


def replaced(items: Sequence[T], position: int, item: T) -> tuple[T, ...]:
    return (*items[:position], item, *items[position + 1 :])

"""Reading and writing at positions that data gives."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import TypeAlias

from irkit.dialects.tf.expressions.scalars import Scalar, maximum
from irkit.dialects.tf.expressions.sequential import Steps, is_short
from irkit.dialects.tf.expressions.tensors import Point, Tensor
from irkit.dialects.tf.sizes import Sizes, static
from irkit.ir import Expr
from irkit.ir.types import FloatType, f32, i1, i64, index

Combine: TypeAlias = Callable[[Scalar, Scalar], Scalar]


def overwrite(old: Scalar, new: Scalar) -> Scalar:
    return new


def accumulate(old: Scalar, new: Scalar) -> Scalar:
    return old | new if old.type is i1 else old + new


def scatter(into: Tensor, positions: Sequence[Tensor], updates: Tensor, combine: Combine) -> Tensor:
    """`into[positions] = combine(into[positions], updates)`, one update after another.

    There is a tensor of positions for each of the first axes of `into`. They have one shape, with
    which that of `updates` starts, unless that is a scalar. Positions out of range are skipped.
    """
    if 0 in into.shape or 0 in updates.shape:
        return into
    b, s, depth = into.b, Steps(into.b), len(positions)
    rest = into.shape[depth:]
    batch = positions[0].shape if positions else updates.shape[: updates.rank - into.rank]

    def update_elements(into: Tensor, at: Point, target: Sequence[Scalar]) -> Tensor:
        def update(within: Point, into: Tensor) -> Tensor:
            old, new = (
                s.read(into, *target, *within),
                s.read(updates, *(at + within)[: updates.rank]),
            )
            return s.write(into, [*target, *within], combine(old, new))

        return s.repeat_over(rest, into, update)

    def update_slice(into: Tensor, at: Point, target: Sequence[Scalar]) -> Tensor:
        old, new = _slice_at(s, into, target), _slice_at(s, updates, at[: updates.rank])

        def element(within: Point) -> Scalar:
            return combine(old[within], new[[*[0] * len(at), *within[depth:]][: new.rank]])

        return s.write_slice(into, [*target, *[0] * len(rest)], b.compute(old.shape, element))

    def step(at: Point, into: Tensor) -> Tensor:
        target = [s.read(column, *at).cast(index) for column in positions]
        tests = [(i >= 0) & (i < s.index(n)) for i, n in zip(target, into.shape, strict=False)]
        is_inside = functools.reduce(operator.and_, tests, s.constant(True, i1))
        update = update_elements if is_short(rest) else update_slice
        return s.when(is_inside, into, lambda into: update(into, at, target))

    return s.repeat_over(batch, into, step)


def _slice_at(s: Steps, x: Tensor, first: Sequence[Expr | Scalar]) -> Tensor:
    """`x[first]`, with the indexed axes kept."""
    rest = x.shape[len(first) :]
    return s.read_slice(x, [*first, *[0] * len(rest)], [*[1] * len(first), *rest])


def columns(indices: Tensor) -> list[Tensor]:
    """The positions along each axis, from a tensor whose rows are points."""
    batch, (depth,) = indices.shape[:-1], static(indices.shape[-1:])

    def column(axis: int) -> Tensor:
        return indices.b.compute(batch, lambda at: indices[*at, axis])

    return list(map(column, range(depth)))


def require_within(positions: Tensor, size: Expr, what: str = "an index") -> None:
    """Stop the program unless all positions lie on an axis of the given size."""
    b, known = positions.b, positions.array
    if isinstance(size, int) and known is not None and ((known >= 0) & (known < size)).all():
        return

    def is_inside(position: Scalar) -> Scalar:
        return (position.cast(index) >= 0) & (position.cast(index) < b.index(size))

    problem = f"not in [0, {size})" if isinstance(size, int) else "out of range"
    b.require(b.map(is_inside, positions), f"{what} is {problem}")


def rows_at(x: Tensor, positions: Tensor) -> Tensor:
    """`x[positions]`. A position out of range, which the caller reports, gives some row."""
    b, shape = x.b, [*positions.shape, *x.shape[1:]]
    if 0 in x.shape:
        return b.full(shape, 0, x.element)

    def element(at: Point) -> Scalar:
        row = positions[at[: positions.rank]].cast(index).clamp(0, b.index(x.shape[0] - 1))
        return x[row, *at[positions.rank :]]

    return b.compute(shape, element)


def reach(positions: Tensor) -> Expr:
    """The size of the shortest axis that none of the positions lies beyond."""
    b, s = positions.b, Steps(positions.b)
    if positions.array is not None:
        return int(positions.array.max(initial=-1)) + 1
    last = b.reduce(maximum, (), positions.shape, lambda _, over: positions[over].cast(i64))
    return s.expr(maximum(s.read(last), -1) + 1)


def scatter_sum(shape: Sizes, positions: Sequence[Tensor], updates: Tensor) -> Tensor:
    """The sum of the updates at each position. Half-precision floats are added in 32 bits."""
    b, element = updates.b, updates.element
    if isinstance(element, FloatType) and element.width < 32:
        totals = scatter_sum(shape, positions, b.map(lambda x: x.cast(f32), updates))
        return b.map(lambda total: total.cast(element), totals)
    return scatter(b.full(shape, 0, element), positions, updates, accumulate)

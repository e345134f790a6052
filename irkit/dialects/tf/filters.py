"""Ops that keep some elements, so that the size of the result depends on the data."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TypeAlias

from irkit.dialects.tf.base import MultiPrimitive, Parameter, Primitive, tf_op
from irkit.dialects.tf.expressions import Point, Scalar, Span, Steps, Tensor, TensorBuilder, select
from irkit.dialects.tf.expressions.sorting import ranking
from irkit.dialects.tf.sizes import (
    Invalid,
    Sizes,
    axis_in,
    integers,
    product,
    replaced,
    shape_of,
    unknown,
)
from irkit.dialects.tf.types import Integers
from irkit.ir import Expr, Operand, Result
from irkit.ir.constraints import AnyTensor
from irkit.ir.types import element_of, i1, i32, i64, index

_Groups: TypeAlias = tuple[Tensor, Tensor, Tensor, Scalar]
"""The first member of each group, the group of each slice, the size of each, and their number."""


@tf_op
class Where(Primitive):
    """The positions of the elements that are not zero, one in each row."""

    condition = Operand(AnyTensor)
    result = Result(Integers)

    def infer(self) -> Sizes:
        return [unknown(), len(shape_of(self.condition))]

    def lower(self, b: TensorBuilder) -> Tensor:
        x, s = b.tensor(self.condition), Steps(b)
        count = s.expr(s.read(b.sum((), x.shape, lambda _, at: x[at].cast(i1).cast(i64))))

        def step(at: Point, state: tuple[Tensor, Scalar]) -> tuple[Tensor, Scalar]:
            rows, found = state
            for axis, position in enumerate(at):
                rows = s.write(rows, [found, axis], s.index(position).cast(self.element))
            return rows, found + s.read(x, *at).cast(i1).cast(index)

        # Every position is written, to stay if it counts. That takes a spare row, but no branch.
        start = b.empty([count + 1, x.rank], self.element), s.index(0)
        return s.repeat_over(x.shape, start, step)[0].slice_along(0, Span(0, count))


def _first_equals(rows: Tensor) -> Tensor:
    """For each row of a matrix, the position of the first one that equals it."""
    b, s, (count, width) = rows.b, Steps(rows.b), rows.shape

    def sort_by(column: Expr, order: Tensor) -> Tensor:
        keys = b.compute([count], lambda at: rows[order[at], column])
        ranks = ranking(keys, count, ascending=True)
        return b.compute([count], lambda at: order[ranks[at]])

    # The sort is stable, so equal rows end up side by side with the first of them in front.
    order = s.repeat(width, b.compute([count], lambda at: b.index(at[0]).cast(i32)), sort_by)
    earlier = order.pad_along(0, 1, -1)
    repeats = b.reduce(
        operator.and_,
        [count],
        [width],
        lambda at, column: rows[order[at], *column].equals(rows[earlier[at], *column]),
    )

    def step(i: Expr, state: tuple[Tensor, Scalar]) -> tuple[Tensor, Scalar]:
        firsts, leader = state
        leader = select(s.read(repeats, i), leader, s.read(order, i))
        return s.write(firsts, s.read(order, i), leader), leader

    return s.repeat(count, (b.empty([count], i32), s.constant(0, i32)), step)[0]


class Deduplication(MultiPrimitive):
    x = Operand(AnyTensor)
    y = Result(AnyTensor)
    indices = Result(Integers)

    def chosen_axis(self) -> int:
        shape_of(self.x, 1)
        return 0

    def result_shapes(self) -> Sequence[Sizes]:
        shape, axis = shape_of(self.x), self.chosen_axis()
        shapes = [replaced(shape, axis, unknown()), [shape[axis]], [unknown()]]
        return shapes[: len(self.results)]

    def lower(self, b: TensorBuilder) -> Sequence[Tensor]:
        x, axis, s = b.tensor(self.x), self.chosen_axis(), Steps(b)
        length, counter = x.shape[axis], element_of(self.indices.type)
        if length == 0:
            return [x, b.empty([0], counter), b.empty([0], counter)][: len(self.results)]
        width = product(replaced(x.shape, axis, 1))
        firsts = _first_equals(x.move_axis(axis, 0).reshape([length, width]))

        def step(i: Expr, state: _Groups) -> _Groups:
            sources, indices, counts, found = state
            first = s.read(firsts, i)
            is_new = first.cast(index).equals(s.index(i))
            group = select(is_new, found, s.read(indices, first))
            return (
                s.write(sources, group, first),
                s.write(indices, i, group),
                s.write(counts, group, s.read(counts, group) + 1),
                found + is_new.cast(counter),
            )

        zeros = [b.full([length], 0, type) for type in (i32, counter, counter)]
        sources, indices, counts, found = s.repeat(
            length, (zeros[0], zeros[1], zeros[2], s.constant(0, counter)), step
        )
        count = s.expr(found)
        y = b.compute(
            replaced(x.shape, axis, count),
            lambda at: x[*at[:axis], sources[at[axis]], *at[axis + 1 :]],
        )
        return [y, indices, counts.slice([Span(0, count)])][: len(self.results)]


@tf_op
class Unique(Deduplication):
    """The distinct elements of a vector in their order, and where each element is among those."""


@tf_op
class UniqueWithCounts(Deduplication):
    """Like `Unique`, and how often each occurs."""

    counts = Result(Integers)


@tf_op
class UniqueV2(Deduplication):
    """Like `Unique`, for the slices along an axis. With no axis, the input is a vector."""

    axis = Parameter()

    def chosen_axis(self) -> int:
        match integers(self.axis):
            case ():
                return super().chosen_axis()
            case (axis,):
                return axis_in(axis, len(shape_of(self.x)))
        raise Invalid("takes at most one axis")


@tf_op
class UniqueWithCountsV2(UniqueV2):
    """Like `UniqueV2`, and how often each slice occurs."""

    counts = Result(Integers)

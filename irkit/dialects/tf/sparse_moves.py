"""Ops from one sparse tensor to another: they choose, renumber or reorder its points."""

from __future__ import annotations

import operator
from collections.abc import Sequence

from irkit.dialects.tf.base import MultiPrimitive, Parameter, tf_op
from irkit.dialects.tf.expressions import Point, Scalar, Tensor, TensorBuilder, maximum, select
from irkit.dialects.tf.expressions.scattering import (
    overwrite,
    require_within,
    rows_at,
    scatter,
)
from irkit.dialects.tf.expressions.searching import positions_where
from irkit.dialects.tf.expressions.sorting import ranking
from irkit.dialects.tf.sizes import (
    Sizes,
    entries,
    if_negative,
    largest,
    product,
    quotient,
    require_equal,
    same,
    same_shape,
    shape_of,
    smallest,
    unknown,
)
from irkit.dialects.tf.types import Bools, Integers
from irkit.ir import Operand, Result
from irkit.ir.constraints import AnyTensor
from irkit.ir.types import i1, i64


def _flattened(points: Tensor, shape: Sizes) -> Tensor:
    """The row-major position of each point."""
    b = points.b

    def position(at: Point) -> Scalar:
        flat = b.index(0).cast(i64)
        for axis, size in enumerate(shape):
            flat = flat * b.index(size).cast(i64) + points[at[0], axis]
        return flat

    return b.compute(points.shape[:1], position)


def _ascending_order(keys: Tensor) -> Tensor:
    return ranking(keys, keys.shape[0], ascending=True)


class SparseMove(MultiPrimitive):
    indices = Operand(Integers)
    values = Operand(AnyTensor)
    dense_shape = Parameter()
    output_indices = Result(Integers)
    output_values = Result(AnyTensor)

    def table_shape(self) -> Sizes:
        """The number of points, and that of their coordinates."""
        wanted = [*shape_of(self.values, 1), *shape_of(self.dense_shape, 1)]
        return same_shape(shape_of(self.indices, 2), wanted)


@tf_op
class SparseReorder(SparseMove):
    """Puts the points in row-major order."""

    def result_shapes(self) -> Sequence[Sizes]:
        return [self.table_shape(), self.table_shape()[:1]]

    def lower(self, b: TensorBuilder) -> Sequence[Tensor]:
        points, values = b.tensor(self.indices), b.tensor(self.values)
        order = _ascending_order(_flattened(points, entries(self.dense_shape)))
        return [rows_at(points, order), rows_at(values, order)]


@tf_op
class SparseSlice(SparseMove):
    """The points within a box, counted from its corner."""

    start = Parameter()
    size = Parameter()
    output_shape = Result(Integers)

    def result_shapes(self) -> Sequence[Sizes]:
        rank = same_shape(self.table_shape()[1:], shape_of(self.start), shape_of(self.size))
        return [[unknown(), *rank], [unknown()], rank]

    def lower(self, b: TensorBuilder) -> Sequence[Tensor]:
        points, corner = b.tensor(self.indices), b.tensor(self.start)
        box = zip(entries(self.dense_shape), entries(self.start), entries(self.size), strict=True)
        shape = [largest(smallest(size, whole - start), 0) for whole, start, size in box]
        moved = b.compute(points.shape, lambda at: points[at] - corner[at[1]])
        sizes = b.from_sizes(shape, i64)

        def is_inside(at: Point, over: Point) -> Scalar:
            return (moved[at + over] >= 0) & (moved[at + over] < sizes[over])

        kept = positions_where(b.reduce(operator.and_, points.shape[:1], sizes.shape, is_inside))
        return [rows_at(moved, kept), rows_at(b.tensor(self.values), kept), sizes]


@tf_op
class SparseFillEmptyRows(SparseMove):
    """Gives each row that has no point one at its start, and sorts the points by row."""

    default_value = Operand(AnyTensor)
    empty_row_indicator = Result(Bools)
    reverse_index_map = Result(Integers)

    def result_shapes(self) -> Sequence[Sizes]:
        count, rank = self.table_shape()
        return [[unknown(), rank], [unknown()], entries(self.dense_shape)[:1], [count]]

    def lower(self, b: TensorBuilder) -> Sequence[Tensor]:
        points, values = b.tensor(self.indices), b.tensor(self.values)
        rows, height = (
            b.compute(values.shape, lambda at: points[*at, 0]),
            entries(self.dense_shape)[0],
        )
        require_within(rows, height)
        is_empty = scatter(b.full([height], True, i1), [rows], b.full((), False, i1), overwrite)
        added = positions_where(is_empty)
        starts = b.compute(
            [*added.shape, points.shape[1]],
            lambda at: select(b.index(at[1]).equals(0), added[at[0]], 0),
        )
        defaults = b.full(added.shape, b.tensor(self.default_value), values.element)
        order = _ascending_order(b.concat([rows, added], 0))
        places = b.compute(order.shape, lambda at: b.index(at[0]).cast(i64))
        return [
            rows_at(b.concat([points, starts], 0), order),
            rows_at(b.concat([values, defaults], 0), order),
            is_empty,
            scatter(b.empty(values.shape, i64), [order], places, overwrite),
        ]


@tf_op
class SparseReshape(MultiPrimitive):
    """The points' coordinates in another shape, of which one size may be -1."""

    indices = Operand(Integers)
    dense_shape = Parameter()
    new_shape = Parameter()
    output_indices = Result(Integers)
    output_shape = Result(Integers)

    def result_shapes(self) -> Sequence[Sizes]:
        count, rank = shape_of(self.indices, 2)
        same(rank, shape_of(self.dense_shape, 1)[0], "ranks")
        return [[count, *shape_of(self.new_shape, 1)], shape_of(self.new_shape)]

    def lower(self, b: TensorBuilder) -> Sequence[Tensor]:
        old, wanted = entries(self.dense_shape), entries(self.new_shape)
        left = quotient(old, [if_negative(size, 1, size) for size in wanted])
        new = [if_negative(size, left, size) for size in wanted]
        require_equal(product(old), product(new), "needs shapes with equally many elements")
        flat, sizes = _flattened(b.tensor(self.indices), old), b.from_sizes(new, i64)
        strides = b.from_sizes([product(new[axis + 1 :]) for axis in range(len(new))], i64)

        def coordinate(at: Point) -> Scalar:
            return flat[at[0]] / maximum(strides[at[1]], 1) % maximum(sizes[at[1]], 1)

        return [b.compute([*flat.shape, len(new)], coordinate), sizes]

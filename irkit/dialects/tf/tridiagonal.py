"""Matrices that are given by three diagonals, each with one element for each row.

The last element of the upper diagonal and the first of the lower one are ignored.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from irkit.dialects.tf.base import Primitive, tf_op
from irkit.dialects.tf.expressions import Point, Scalar, Span, Steps, Tensor, TensorBuilder, select
from irkit.dialects.tf.expressions.matrices import each_matrix, row_of
from irkit.dialects.tf.factorizations import filled
from irkit.dialects.tf.sizes import Sizes, at_least, same_shape, shape_of
from irkit.dialects.tf.types import Floats
from irkit.ir import Expr, Operand


@tf_op
class TridiagonalMatMul(Primitive):
    """The product with a dense matrix."""

    above = Operand(Floats)
    diagonal = Operand(Floats)
    below = Operand(Floats)
    rhs = Operand(Floats)

    def infer(self) -> Sizes:
        *batch, rows, columns = at_least(self.rhs, 2)
        same_shape([*batch, 1, rows], *map(shape_of, (self.above, self.diagonal, self.below)))
        return [*batch, rows, columns]

    def lower(self, b: TensorBuilder) -> Tensor:
        above, diagonal, below, rhs = map(b.tensor, self.operands)
        padded = rhs.pad_along(rhs.rank - 2, 1, 1)

        def element(at: Point) -> Scalar:
            *batch, row, column = at
            position, last = b.index(row), b.index(rhs.shape[-2] - 1)
            before = select(position > 0, below[*batch, 0, row] * padded[*batch, row, column], 0)
            after = above[*batch, 0, row] * padded[*batch, row + 2, column]
            return diagonal[*batch, 0, row] * rhs[at] + select(position < last, after, 0) + before

        return b.compute(rhs.shape, element)


@tf_op
class TridiagonalSolve(Primitive):
    """Solves in linear time, with partial pivoting. The diagonals are in order from the upper."""

    diagonals = Operand(Floats)
    rhs = Operand(Floats)

    def infer(self) -> Sizes:
        *batch, rows, columns = at_least(self.rhs, 2)
        same_shape([*batch, 3, rows], shape_of(self.diagonals))
        return [*batch, rows, columns]

    def lower(self, b: TensorBuilder) -> Tensor:
        def of_one(diagonals: Tensor, rhs: Tensor) -> Sequence[Tensor]:
            return [_substituted(*_eliminated(diagonals, rhs))]

        inputs = [b.tensor(self.diagonals), b.tensor(self.rhs)]
        return each_matrix(of_one, inputs, [filled(b, self.result)])[0]


def _eliminated(diagonals: Tensor, rhs: Tensor) -> tuple[Tensor, Tensor]:
    """An upper triangular system, with the three elements from the diagonal on of each row."""
    b, s, size = rhs.b, Steps(rhs.b), rhs.shape[0]
    last_is_zero = diagonals.slice([range(1), Span(0, size - 1)]).pad_along(1, 0, 1)

    def step(i: Expr, state: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        bands, rhs = state
        upper = [s.read(bands, i, k) for k in range(3)]
        lower = [s.read(diagonals, 2, i + 1), s.read(diagonals, 1, i + 1)]
        lower.append(s.read(last_is_zero, 0, i + 1))
        swaps = abs(lower[0]) > abs(upper[0])
        kept = [select(swaps, y, x) for x, y in zip(upper, lower, strict=True)]
        other = [select(swaps, x, y) for x, y in zip(upper, lower, strict=True)]
        factor = other[0] / kept[0]
        for k in range(3):
            bands = s.write(bands, [i, k], kept[k])
        for k in 1, 2:
            bands = s.write(bands, [i + 1, k - 1], other[k] - kept[k] * factor)
        rows = row_of(rhs, i), row_of(rhs, i + 1)
        first = b.map(lambda x, y: select(swaps, y, x), *rows)
        second = b.map(lambda x, y, kept: select(swaps, x, y) - kept * factor, *rows, first)
        return bands, s.write_slice(s.write_slice(rhs, [i, 0], first), [i + 1, 0], second)

    bands = s.write(b.full([size, 3], 0, rhs.element), [0, 0], s.read(diagonals, 1, 0))
    return s.repeat(size - 1, (s.write(bands, [0, 1], s.read(last_is_zero, 0, 0)), rhs), step)


def _substituted(bands: Tensor, rhs: Tensor) -> Tensor:
    b, s, size = rhs.b, Steps(rhs.b), rhs.shape[0]

    def step(k: Expr, x: Tensor) -> Tensor:
        i = size - 1 - k
        pivot, near, far = (s.read(bands, i, j) for j in range(3))
        pivot = select(pivot.equals(0), math.nan, pivot)
        rows = (row_of(x, i + j) for j in range(3))
        return s.write_slice(
            x, [i, 0], b.map(lambda r, y, z: (r - y * near - z * far) / pivot, *rows)
        )

    return s.repeat(size, rhs.pad_along(0, 0, 2), step).slice_along(0, Span(0, size))

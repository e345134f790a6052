"""Eigenvalues and singular values of the matrices in the last two axes of a tensor."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from irkit.dialects.tf.base import MultiPrimitive, tf_op
from irkit.dialects.tf.expressions import Point, Scalar, Tensor, TensorBuilder, jacobi, select
from irkit.dialects.tf.expressions.matrices import adjoint, each_matrix
from irkit.dialects.tf.factorizations import filled, square_shape
from irkit.dialects.tf.sizes import Sizes, at_least, smallest, static
from irkit.dialects.tf.types import Floats
from irkit.ir import Attr, Operand, Result, kinds


class Spectral(MultiPrimitive):
    """Gives values, and then matrices of vectors, which are empty unless they are asked for."""

    has_vectors: ClassVar[Attr[bool]]

    input = Operand(Floats)
    values = Result(Floats)

    def full_shapes(self) -> Sequence[Sizes]:
        raise NotImplementedError

    def decomposed(self, a: Tensor) -> Sequence[Tensor]:
        raise NotImplementedError

    def result_shapes(self) -> Sequence[Sizes]:
        values, *vectors = self.full_shapes()
        return [values, *(shape if self.has_vectors else [0] for shape in vectors)]

    def lower(self, b: TensorBuilder) -> Sequence[Tensor]:
        x, results = b.tensor(self.input), [filled(b, result) for result in self.results]
        count = len(results) if self.has_vectors else 1

        def of_one(a: Tensor) -> Sequence[Tensor]:
            return [b.map(lambda e: e.cast(a.element), part) for part in self.decomposed(a)[:count]]

        return [*each_matrix(of_one, [x], results[:count]), *results[count:]]


@tf_op
class SelfAdjointEigV2(Spectral):
    """The eigenvalues in ascending order. Only the lower triangle is read."""

    vectors = Result(Floats)
    has_vectors = Attr(kinds.BOOL, key="compute_v")

    def full_shapes(self) -> Sequence[Sizes]:
        shape = square_shape(self.input)
        return [shape[:-1], shape]

    def decomposed(self, a: Tensor) -> Sequence[Tensor]:
        def mirrored(at: Point) -> Scalar:
            row, column = map(a.b.index, at)
            beside = select(row > column, a[at], a[at[::-1]].conjugate())
            return select(row.equals(column), a[at].real.cast(a.element), beside)

        return jacobi.eigenvalues(a.b.compute(a.shape, mirrored))


@tf_op
class Svd(Spectral):
    """The singular values in descending order, with `input = u diag(values) vᴴ`."""

    u = Result(Floats)
    v = Result(Floats)
    has_vectors = Attr(kinds.BOOL, key="compute_uv")
    full_matrices = Attr(kinds.BOOL)

    def full_shapes(self) -> Sequence[Sizes]:
        *batch, rows, columns = at_least(self.input, 2)
        count = smallest(rows, columns)
        bases = ([*batch, size, size if self.full_matrices else count] for size in (rows, columns))
        return [[*batch, count], *bases]

    def decomposed(self, a: Tensor) -> Sequence[Tensor]:
        rows, columns = static(a.shape)
        count = max(rows, columns) if self.full_matrices else min(rows, columns)
        if rows <= columns:
            return jacobi.singular_values(a, count)
        values, v, u = jacobi.singular_values(adjoint(a), count)
        return values, u, v

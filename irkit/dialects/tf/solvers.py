"""Solving linear systems, whose matrices are in the last two axes of a tensor."""

from __future__ import annotations

from collections.abc import Sequence

from irkit.dialects.tf.base import Primitive, tf_op
from irkit.dialects.tf.expressions import Steps, Tensor, TensorBuilder, matrices
from irkit.dialects.tf.expressions.matrices import adjoint, each_matrix, multiply, solve_triangular
from irkit.dialects.tf.factorizations import filled, square_shape
from irkit.dialects.tf.sizes import (
    Invalid,
    Sizes,
    at_least,
    broadcast,
    same,
    same_shape,
    shape_of,
    static,
)
from irkit.dialects.tf.types import Floats
from irkit.ir import Attr, Operand, kinds


def _solve(a: Tensor, rhs: Tensor) -> Tensor:
    lu = matrices.lu(a)
    lu.require_invertible()
    return lu.solve(rhs)


@tf_op
class MatrixInverse(Primitive):
    """The inverse, of the matrix or of its adjoint. Singular input fails."""

    input = Operand(Floats)
    adjoint = Attr(kinds.BOOL)

    def infer(self) -> Sizes:
        return square_shape(self.input)

    def lower(self, b: TensorBuilder) -> Tensor:
        def of_one(a: Tensor) -> Sequence[Tensor]:
            ones = matrices.identity(b, a.shape, a.element)
            return [_solve(adjoint(a) if self.adjoint else a, ones)]

        return each_matrix(of_one, [b.tensor(self.input)], [filled(b, self.result)])[0]


class Solver(Primitive):
    """Finds the `x` of `matrix x = rhs`."""

    matrix = Operand(Floats)
    rhs = Operand(Floats)

    def solve(self, a: Tensor, rhs: Tensor) -> Tensor:
        raise NotImplementedError

    def batch_shape(self, first: Sizes, second: Sizes) -> Sizes:
        return same_shape(first, second)

    def matrix_shape(self) -> Sizes:
        return square_shape(self.matrix)

    def infer(self) -> Sizes:
        *first, rows, unknowns = self.matrix_shape()
        *second, equations, columns = at_least(self.rhs, 2)
        same(rows, equations, "numbers of rows")
        return [*self.batch_shape(first, second), unknowns, columns]

    def lower(self, b: TensorBuilder) -> Tensor:
        inputs, results = [b.tensor(self.matrix), b.tensor(self.rhs)], [filled(b, self.result)]
        return each_matrix(lambda a, rhs: [self.solve(a, rhs)], inputs, results)[0]


@tf_op
class MatrixSolve(Solver):
    """Solves by LU factors with partial pivoting. A singular matrix fails."""

    adjoint = Attr(kinds.BOOL)

    def solve(self, a: Tensor, rhs: Tensor) -> Tensor:
        return _solve(adjoint(a) if self.adjoint else a, rhs)


@tf_op
class MatrixTriangularSolve(Solver):
    """Solves by substitution, reading one triangle of the matrix. Batches are broadcast."""

    is_lower = Attr(kinds.BOOL, key="lower")
    adjoint = Attr(kinds.BOOL)

    def batch_shape(self, first: Sizes, second: Sizes) -> Sizes:
        return broadcast(first, second)

    def solve(self, a: Tensor, rhs: Tensor) -> Tensor:
        return solve_triangular(
            adjoint(a) if self.adjoint else a, rhs, self.is_lower != self.adjoint
        )


@tf_op
class MatrixSolveLs(Solver):
    """The regularized least-squares solution, or the shortest one, by the normal equations."""

    regularizer = Operand(Floats)
    fast = Attr(kinds.BOOL)

    def matrix_shape(self) -> Sizes:
        shape_of(self.regularizer, 0)
        return at_least(self.matrix, 2)

    def solve(self, a: Tensor, rhs: Tensor) -> Tensor:
        if not self.fast:
            raise Invalid("with fast = false is not supported")
        rows, columns = static(a.shape)
        if rows >= columns:
            return self._solve_gramian(multiply(adjoint(a), a), multiply(adjoint(a), rhs))
        return multiply(adjoint(a), self._solve_gramian(multiply(a, adjoint(a)), rhs))

    def _solve_gramian(self, gramian: Tensor, rhs: Tensor) -> Tensor:
        b = gramian.b
        weight = Steps(b).read(b.tensor(self.regularizer)).cast(self.element)
        ones = matrices.identity(b, gramian.shape, self.element)
        factor = matrices.cholesky(b.map(lambda x, one: x + one * weight, gramian, ones))
        b.require_each(factor, lambda x: x.equals(x), "input is rank deficient or ill-conditioned")
        halfway = solve_triangular(factor, rhs, lower=True)
        return solve_triangular(adjoint(factor), halfway, lower=False)

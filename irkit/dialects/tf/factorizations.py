"""Factors and determinants of the matrices in the last two axes of a tensor."""

from __future__ import annotations

from collections.abc import Sequence

from irkit.dialects import math
from irkit.dialects.tf.base import MultiPrimitive, Primitive, tf_op
from irkit.dialects.tf.expressions import (
    Point,
    Scalar,
    Steps,
    Tensor,
    TensorBuilder,
    matrices,
    select,
)
from irkit.dialects.tf.expressions.matrices import adjoint, each_matrix, triangle
from irkit.dialects.tf.sizes import Sizes, at_least, same, same_shape, shape_of, smallest
from irkit.dialects.tf.types import Floats, Integers
from irkit.ir import Attr, Expr, Operand, Result, Value, kinds
from irkit.ir.types import element_of


def square_shape(value: Value) -> Sizes:
    *batch, rows, columns = at_least(value, 2)
    size = same(rows, columns, "numbers of rows and columns")
    return [*batch, size, size]


def filled(b: TensorBuilder, result: Value, fill: float = 0) -> Tensor:
    """What a result is if the matrices have no elements."""
    return b.full(shape_of(result), fill, element_of(result.type))


@tf_op
class Cholesky(Primitive):
    """The lower triangular factor of a positive definite matrix, of which one half is read."""

    input = Operand(Floats)

    def infer(self) -> Sizes:
        return square_shape(self.input)

    def lower(self, b: TensorBuilder) -> Tensor:
        inputs, results = [b.tensor(self.input)], [filled(b, self.result)]
        return each_matrix(lambda a: [matrices.cholesky(a)], inputs, results)[0]


@tf_op
class CholeskyGrad(Primitive):
    """The gradient of `Cholesky`, from its result."""

    factor = Operand(Floats)
    gradient = Operand(Floats)

    def infer(self) -> Sizes:
        return same_shape(square_shape(self.factor), shape_of(self.gradient))

    def lower(self, b: TensorBuilder) -> Tensor:
        def of_one(factor: Tensor, gradient: Tensor) -> Sequence[Tensor]:
            upper = adjoint(triangle(factor, lower=True))
            middle = matrices.multiply(upper, triangle(gradient, lower=True))

            def mirrored(at: Point) -> Scalar:
                row, column = map(b.index, at)
                return select(row >= column, middle[at], middle[at[::-1]].conjugate()) * 0.5

            left = matrices.solve_triangular(upper, b.compute(middle.shape, mirrored), lower=False)
            return [matrices.solve_triangular(upper, adjoint(left), lower=False)]

        inputs = [b.tensor(self.factor), b.tensor(self.gradient)]
        return each_matrix(of_one, inputs, [filled(b, self.result)])[0]


@tf_op
class Lu(MultiPrimitive):
    """Both triangular factors in one matrix, and the order of the rows. Singular input fails."""

    input = Operand(Floats)
    factors = Result(Floats)
    order = Result(Integers)

    def result_shapes(self) -> Sequence[Sizes]:
        shape = square_shape(self.input)
        return [shape, shape[:-1]]

    def lower(self, b: TensorBuilder) -> Sequence[Tensor]:
        def of_one(a: Tensor) -> Sequence[Tensor]:
            lu = matrices.lu(a)
            lu.require_invertible()
            return lu.packed, b.map(lambda row: row.cast(element_of(self.order.type)), lu.order)

        return each_matrix(of_one, [b.tensor(self.input)], [filled(b, r) for r in self.results])


@tf_op
class Qr(MultiPrimitive):
    """A unitary and an upper triangular factor, by Householder reflections."""

    input = Operand(Floats)
    q = Result(Floats)
    r = Result(Floats)
    full_matrices = Attr(kinds.BOOL)

    def result_shapes(self) -> Sequence[Sizes]:
        *batch, rows, columns = at_least(self.input, 2)
        inner = rows if self.full_matrices else smallest(rows, columns)
        return [[*batch, rows, inner], [*batch, inner, columns]]

    def lower(self, b: TensorBuilder) -> Sequence[Tensor]:
        inner, results = shape_of(self.q)[-1], [filled(b, result) for result in self.results]
        return each_matrix(lambda a: matrices.qr(a, inner), [b.tensor(self.input)], results)


@tf_op
class MatrixDeterminant(Primitive):
    """The determinant."""

    input = Operand(Floats)

    def infer(self) -> Sizes:
        return square_shape(self.input)[:-2]

    def lower(self, b: TensorBuilder) -> Tensor:
        def of_one(a: Tensor) -> Sequence[Tensor]:
            sign, logarithm = _signed_logarithm(a)
            return [b.map(lambda s, x: s.scaled(x.apply(math.Exp)), sign, logarithm)]

        return each_matrix(of_one, [b.tensor(self.input)], [filled(b, self.result, 1)])[0]


@tf_op
class LogMatrixDeterminant(MultiPrimitive):
    """The sign of the determinant, and the logarithm of its magnitude."""

    input = Operand(Floats)
    sign = Result(Floats)
    logarithm = Result(Floats)

    def result_shapes(self) -> Sequence[Sizes]:
        return [square_shape(self.input)[:-2]] * 2

    def lower(self, b: TensorBuilder) -> Sequence[Tensor]:
        def of_one(a: Tensor) -> Sequence[Tensor]:
            sign, logarithm = _signed_logarithm(a)
            return sign, b.map(lambda x: x.cast(a.element), logarithm)

        results = [filled(b, self.sign, 1), filled(b, self.logarithm)]
        return each_matrix(of_one, [b.tensor(self.input)], results)


def _signed_logarithm(a: Tensor) -> tuple[Tensor, Tensor]:
    """Of the determinant. A product of the pivots could overflow on the way to a finite result."""
    b, s, lu = a.b, Steps(a.b), matrices.lu(a)
    pivots = lu.pivots()

    def step(i: Expr, sign: Scalar) -> Scalar:
        return sign * _sign(s.read(pivots, i))

    sign = s.write(b.empty((), a.element), (), s.repeat(a.shape[0], lu.sign, step))
    return sign, b.sum((), pivots.shape, lambda _, i: abs(pivots[i]).apply(math.Log))


def _sign(x: Scalar) -> Scalar:
    if x.is_complex:
        return select(x.equals(0), x, x.scaled(1 / abs(x)))
    return select(x > 0, 1, select(x < 0, -1, x))

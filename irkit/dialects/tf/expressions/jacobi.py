"""Singular values and eigenvalues, by rotating pairs of rows until all are orthogonal."""

from __future__ import annotations

import sys
from typing import TypeAlias

from irkit.dialects.math import Sqrt
from irkit.dialects.tf.expressions.matrices import adjoint, identity, multiply, qr, row_of
from irkit.dialects.tf.expressions.scalars import Scalar, maximum, select
from irkit.dialects.tf.expressions.sequential import Steps
from irkit.dialects.tf.expressions.sorting import ranking
from irkit.dialects.tf.expressions.tensors import Tensor
from irkit.ir import Expr
from irkit.ir.types import ComplexType, f64, i1, i32

# Sweeps converge quadratically, and some ten are usual. The limit only rules out an endless loop.
_MAX_SWEEPS = 60
# Rows count as orthogonal once the cosine between them is no more than the error in computing it.
_COSINE = 4 * sys.float_info.epsilon
# The matrix is scaled to elements near 1, so a product this small is one of rounding errors.
_NEGLIGIBLE = sys.float_info.epsilon**4

_Sweep: TypeAlias = tuple[Tensor, Tensor, Scalar]
"""The rows, the product of all rotations so far, and whether this sweep has made one."""


def singular_values(a: Tensor, count: Expr) -> tuple[Tensor, Tensor, Tensor]:
    """The values in descending order, `u`, and `count` columns of `v`. `a` must not be tall."""
    b, (a, scale) = a.b, _normalized(a)
    rows, rotation = _orthogonalized(a)
    squares = _row_products(rows, rows)
    order = ranking(squares, a.shape[0], ascending=False)
    # This also finds columns for the rows that are zero, and all that is left of `r` is a diagonal.
    v, r = qr(adjoint(_picked(rows, order)), count)
    flips = b.compute(order.shape, lambda at: r[at + at].real < 0)
    left = _picked(rotation, order)
    left = b.compute(left.shape, lambda at: select(flips[at[0]], -left[at], left[at]))
    values = b.compute(order.shape, lambda at: squares[order[at]].apply(Sqrt) * scale)
    return values, adjoint(left), v


def eigenvalues(a: Tensor) -> tuple[Tensor, Tensor]:
    """Those of a self-adjoint matrix in ascending order, and its eigenvectors as columns."""
    b, (a, scale) = a.b, _normalized(a)
    # Once no eigenvalue is negative, the singular vectors are eigenvectors.
    squares = _row_products(a, a)
    shift = Steps(b).read(b.sum((), squares.shape, lambda _, i: squares[i])).apply(Sqrt)
    ones = identity(b, a.shape, a.element)
    _, rotation = _orthogonalized(b.map(lambda x, one: x + one.scaled(shift), a, ones))
    values = _row_products(multiply(rotation, a), rotation)
    order = ranking(values, a.shape[0], ascending=True)
    ascending = b.compute(order.shape, lambda at: values[order[at]] * scale)
    return ascending, adjoint(_picked(rotation, order))


def _normalized(a: Tensor) -> tuple[Tensor, Scalar]:
    """`a` in double precision, over a scale that keeps its squares in range; and that scale."""
    b, wide = a.b, ComplexType(f64) if isinstance(a.element, ComplexType) else f64
    peak = b.reduce(maximum, (), a.shape, lambda _, at: abs(a[at].cast(wide)))
    scale = maximum(Steps(b).read(peak), sys.float_info.min)
    return b.map(lambda x: x.cast(wide).scaled(1 / scale), a), scale


def _row_products(x: Tensor, y: Tensor) -> Tensor:
    """The real part of the inner product of each row of `x` with that of `y`."""
    return x.b.sum(x.shape[:1], x.shape[1:], lambda i, j: (x[i + j] * y[i + j].conjugate()).real)


def _picked(a: Tensor, rows: Tensor) -> Tensor:
    return a.b.compute(a.shape, lambda at: a[rows[at[0]], at[1]])


def _orthogonalized(a: Tensor) -> tuple[Tensor, Tensor]:
    """`w a`, whose rows are orthogonal, and the unitary `w`."""
    s, size = Steps(a.b), a.shape[0]

    def with_later_rows(p: Expr, sweep: _Sweep) -> _Sweep:
        return s.repeat(size, sweep, lambda q, sweep: _visit(p, q, sweep), start=p + 1)

    def step(state: tuple[Scalar, _Sweep]) -> tuple[Scalar, _Sweep]:
        count, (rows, rotation, _) = state
        return count + 1, s.repeat(size, (rows, rotation, s.constant(False, i1)), with_later_rows)

    def goes_on(state: tuple[Scalar, _Sweep]) -> Scalar:
        count, (_, _, has_rotated) = state
        return has_rotated & (count < _MAX_SWEEPS)

    start = a, identity(a.b, [size, size], a.element), s.constant(True, i1)
    _, (rows, rotation, _) = s.repeat_while(goes_on, (s.constant(0, i32), start), step)
    return rows, rotation


def _visit(p: Expr, q: Expr, sweep: _Sweep) -> _Sweep:
    """Make rows `p` and `q` orthogonal, by the smaller of the two rotations that do."""
    rows, rotation, _ = sweep
    b, s = rows.b, Steps(rows.b)

    def inner_product(i: Expr, j: Expr) -> Scalar:
        x, y = row_of(rows, i), row_of(rows, j)
        return s.read(b.sum((), x.shape, lambda _, at: x[at] * y[at].conjugate()))

    first, second, mixed = inner_product(p, p).real, inner_product(q, q).real, inner_product(p, q)

    def rotate(_: _Sweep) -> _Sweep:
        cotangent = (second - first) / (abs(mixed) * 2)  # of twice the angle
        steepness = 1 / (abs(cotangent) + (cotangent * cotangent + 1).apply(Sqrt))
        tangent = select(cotangent < 0, -steepness, steepness)
        cosine = 1 / (tangent * tangent + 1).apply(Sqrt)
        sine = mixed.scaled(tangent * cosine / abs(mixed))
        turned = [_rotated(each, p, q, cosine, sine) for each in (rows, rotation)]
        return turned[0], turned[1], s.constant(True, i1)

    return s.when(abs(mixed) > (first * second).apply(Sqrt) * _COSINE + _NEGLIGIBLE, sweep, rotate)


def _rotated(a: Tensor, p: Expr, q: Expr, cosine: Scalar, sine: Scalar) -> Tensor:
    b, s, x, y = a.b, Steps(a.b), row_of(a, p), row_of(a, q)
    upper = b.map(lambda x, y: x.scaled(cosine) - y * sine, x, y)
    lower = b.map(lambda x, y: y.scaled(cosine) + x * sine.conjugate(), x, y)
    return s.write_slice(s.write_slice(a, [p, 0], upper), [q, 0], lower)

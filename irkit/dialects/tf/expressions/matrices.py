"""Factoring one matrix, and solving with its factors.

The algorithms look left: step `k` makes one whole row or column from a sum over the `k` before it.
So each step is a vectorized reduction, and its result has the same size as in every other step.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from irkit.dialects import math as math_ops
from irkit.dialects.tf.expressions.scalars import Scalar, select
from irkit.dialects.tf.expressions.sequential import Position, Steps
from irkit.dialects.tf.expressions.tensors import Point, Tensor, TensorBuilder
from irkit.dialects.tf.sizes import Sizes, broadcast, smallest
from irkit.ir import Expr, Type
from irkit.ir.elements import dtype_of
from irkit.ir.types import i1, i32


def each_matrix(
    function: Callable[..., Sequence[Tensor]], inputs: Sequence[Tensor], results: Sequence[Tensor]
) -> tuple[Tensor, ...]:
    """Overwrite `results` with a function of the matrices in the last two axes of the inputs.

    The axes before them are broadcast, and are also the first of each result.
    """
    batch = broadcast(*(x.shape[:-2] for x in inputs))
    if any(0 in x.shape for x in inputs):
        return tuple(results)
    if not batch:
        return tuple(function(*inputs))
    s, ones = Steps(inputs[0].b), [1] * len(batch)

    def read(x: Tensor, at: Point) -> Tensor:
        own = x.shape[:-2]
        start = [smallest(size - 1, 1) * i for size, i in zip(own[::-1], at[::-1], strict=False)]
        part = s.read_slice(x, [*start[::-1], 0, 0], [*ones[: len(own)], *x.shape[-2:]])
        return part.reshape(x.shape[-2:])

    def step(at: Point, results: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        return tuple(
            s.write_slice(whole, [*at, *[0] * part.rank], part.reshape([*ones, *part.shape]))
            for whole, part in zip(results, function(*(read(x, at) for x in inputs)), strict=True)
        )

    return s.repeat_over(batch, tuple(results), step)


def identity(b: TensorBuilder, shape: Sizes, element: Type) -> Tensor:
    return b.compute(shape, lambda at: b.index(at[0]).equals(b.index(at[1])).cast(element))


def adjoint(a: Tensor) -> Tensor:
    return a.b.compute(a.shape[::-1], lambda at: a[at[::-1]].conjugate())


def multiply(left: Tensor, right: Tensor) -> Tensor:
    shape = left.shape[0], right.shape[1]
    return left.b.sum(shape, left.shape[1:], lambda at, k: left[at[0], *k] * right[*k, at[1]])


def triangle(a: Tensor, lower: bool) -> Tensor:
    """`a` with zeros on the other side of the diagonal."""

    def element(at: Point) -> Scalar:
        row, column = map(a.b.index, at)
        return select(row >= column if lower else row <= column, a[at], 0)

    return a.b.compute(a.shape, element)


def row_of(a: Tensor, i: Position) -> Tensor:
    return Steps(a.b).read_slice(a, [i, 0], [1, a.shape[1]])


def _column(a: Tensor, j: Position) -> Tensor:
    return Steps(a.b).read_slice(a, [0, j], [a.shape[0], 1])


def _reduced(row: Tensor, weights: Tensor, a: Tensor, first: Expr, count: Expr) -> Tensor:
    """`row` less a weighted sum of `count` rows of `a`. The weights are a row too."""
    s = Steps(a.b)
    rows = s.read_slice(a, [first, 0], [count, a.shape[1]])
    total = multiply(s.read_slice(weights, [0, first], [1, count]), rows)
    return a.b.compute(row.shape, lambda at: row[at] - total[at])


def solve_triangular(a: Tensor, rhs: Tensor, lower: bool, unit: bool = False) -> Tensor:
    """The `x` of `a x = rhs`. Only one triangle is read, and with `unit` not its diagonal."""
    b, s, size = a.b, Steps(a.b), a.shape[0]

    def step(k: Expr, x: Tensor) -> Tensor:
        i = k if lower else size - 1 - k
        row = _reduced(row_of(x, i), row_of(a, i), x, 0 if lower else i + 1, k)
        if not unit:
            pivot = s.read(a, i, i)
            row = b.map(lambda element: element / pivot, row)
        return s.write_slice(x, [i, 0], row)

    return s.repeat(size, rhs, step)


def cholesky(a: Tensor) -> Tensor:
    """The lower triangular `l` of `a = l lᴴ`, or a triangle of NaNs if there is none."""
    b, s = a.b, Steps(a.b)

    def step(k: Expr, state: tuple[Tensor, Scalar]) -> tuple[Tensor, Scalar]:
        upper, has_failed = state
        row = _reduced(row_of(upper, k), adjoint(_column(upper, k)), upper, 0, k)
        square = s.read(row, 0, k).real
        root = square.apply(math_ops.Sqrt).cast(a.element)
        row = s.write(b.map(lambda element: element / root, row), [0, k], root)
        return s.write_slice(upper, [k, 0], row), has_failed | (square <= 0)

    upper, has_failed = s.repeat(a.shape[0], (adjoint(a), s.constant(False, i1)), step)
    return triangle(b.map(lambda x: select(has_failed, math.nan, x), adjoint(upper)), lower=True)


class LU(NamedTuple):
    """`a[order] = l u`."""

    packed: Tensor  # `u`, and below the diagonal `l`, whose diagonal is all ones
    order: Tensor
    sign: Scalar  # the determinant of the permutation

    def pivots(self) -> Tensor:
        return self.packed.b.compute(self.order.shape, lambda at: self.packed[at + at])

    def require_invertible(self) -> None:
        self.packed.b.require_each(self.pivots(), lambda x: abs(x) > 0, "input is not invertible")

    def solve(self, rhs: Tensor) -> Tensor:
        permuted = rhs.b.compute(rhs.shape, lambda at: rhs[self.order[at[0]], at[1]])
        halfway = solve_triangular(self.packed, permuted, lower=True, unit=True)
        return solve_triangular(self.packed, halfway, lower=False)


def lu(a: Tensor) -> LU:
    """Crout's algorithm, with the largest element of each column as its pivot."""
    b, s, size = a.b, Steps(a.b), a.shape[0]

    def step(k: Expr, state: tuple[Tensor, Tensor, Scalar]) -> tuple[Tensor, Tensor, Scalar]:
        a, order, sign = state
        old = _column(a, k)
        total = multiply(s.read_slice(a, [0, 0], [size, k]), s.read_slice(old, [0, 0], [k, 1]))
        column = b.compute(old.shape, lambda at: _from(k, at[0], old[at] - total[at], old, at))
        best = _largest(column, k)
        pivot = s.read(column, best, 0)
        divisor = select(pivot.equals(0), 1, pivot)
        scaled = b.compute(old.shape, lambda at: _from(k, at[0], column[at] / divisor, column, at))
        a = s.write_slice(a, [0, k], s.write(scaled, [best, 0], pivot))
        a, order = _swap_rows(a, k, best), _swap_rows(order, k, best)
        kept = row_of(a, k)
        reduced = _reduced(kept, kept, a, 0, k)
        row = b.compute(kept.shape, lambda at: _from(k + 1, at[1], reduced[at], kept, at))
        return s.write_slice(a, [k, 0], row), order, select(best.equals(s.index(k)), sign, -sign)

    order = b.compute([size, 1], lambda at: b.index(at[0]).cast(i32))
    packed, order, sign = s.repeat(size, (a, order, s.constant(1, a.element)), step)
    return LU(packed, order.reshape([size]), sign)


def _from(first: Expr, position: Expr, new: Scalar, old: Tensor, at: Point) -> Scalar:
    """The new element from the first position on, and the old one before it."""
    return select(old.b.index(position) >= old.b.index(first), new, old[at])


def _largest(column: Tensor, first: Expr) -> Scalar:
    """The earliest position, from `first` on, of an element of the largest magnitude."""
    s = Steps(column.b)

    def step(i: Expr, best: Scalar) -> Scalar:
        return select(abs(s.read(column, i, 0)) > abs(s.read(column, best, 0)), s.index(i), best)

    return s.repeat(column.shape[0], s.index(first), step, start=first + 1)


def _swap_rows(a: Tensor, first: Position, second: Position) -> Tensor:
    s = Steps(a.b)

    def step(j: Expr, a: Tensor) -> Tensor:
        above, below = s.read(a, first, j), s.read(a, second, j)
        return s.write(s.write(a, [first, j], below), [second, j], above)

    return s.repeat(a.shape[1], a, step)


def qr(a: Tensor, count: Expr) -> tuple[Tensor, Tensor]:
    """The first `count` columns of a unitary `q` and rows of a triangular `r`, with `a = q r`."""
    b, s, (height, width) = a.b, Steps(a.b), a.shape
    steps = smallest(height, width)

    def eliminate(k: Expr, state: tuple[Tensor, Tensor, Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        r, normals, scales = state
        normal, scale, image = _householder(_column(r, k), k)
        r = s.write(_reflected(r, normal, scale), [k, k], image)
        return r, s.write_slice(normals, [0, k], normal), s.write(scales, k, scale)

    blanks = b.full([height, steps], 0, a.element), b.full([steps], 0, a.element)
    r, normals, scales = s.repeat(steps, (a, *blanks), eliminate)

    def undo(i: Expr, q: Tensor) -> Tensor:
        k = steps - 1 - i
        return _reflected(q, _column(normals, k), s.read(scales, k).conjugate())

    q = s.repeat(steps, identity(b, [height, count], a.element), undo)
    return q, triangle(s.read_slice(r, [0, 0], [count, width]), lower=False)


def _householder(x: Tensor, k: Expr) -> tuple[Tensor, Scalar, Scalar]:
    """The reflection that clears a column below row `k`, and what it leaves there.

    That has the opposite sign of the element that it replaces, so nothing cancels.
    """
    b, s = x.b, Steps(x.b)
    head, below = s.read(x, k, 0), s.read_slice(x, [k + 1, 0], [x.shape[0] - k - 1, 1])
    tail = s.read(multiply(adjoint(below), below), 0, 0).real
    tiny = float(np.finfo(dtype_of(tail.type)).tiny)
    is_clear = (tail <= tiny) & (head.imag * head.imag <= tiny)
    norm = ((head * head.conjugate()).real + tail).apply(math_ops.Sqrt)
    image = select(is_clear, head.real, select(head.real >= 0, -norm, norm)).cast(x.element)
    gap = select(is_clear, 1, head - image)
    normal = b.compute(x.shape, lambda at: select(b.index(at[0]) > b.index(k), x[at] / gap, 0))
    scale = select(is_clear, 0, (-gap / image).conjugate())
    return s.write(normal, [k, 0], head.like(1)), scale, image


def _reflected(a: Tensor, normal: Tensor, scale: Scalar) -> Tensor:
    along = multiply(adjoint(normal), a)
    return a.b.compute(a.shape, lambda at: a[at] - normal[at[0], 0] * scale * along[0, at[1]])

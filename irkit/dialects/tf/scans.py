"""Ops that keep a running result along an axis."""

from __future__ import annotations

import math
import operator
from typing import ClassVar

from irkit.dialects.math import Log1p
from irkit.dialects.tf.base import Parameter, Primitive, tf_op
from irkit.dialects.tf.expressions import (
    Point,
    Scalar,
    Steps,
    Tensor,
    TensorBuilder,
    exp,
    maximum,
    minimum,
    select,
)
from irkit.dialects.tf.expressions.sequential import is_short
from irkit.dialects.tf.sizes import Sizes, axis_in, integer, replaced, shape_of
from irkit.dialects.tf.types import Floats, Numbers
from irkit.ir import Attr, Expr, Operand, Type, kinds
from irkit.ir.types import FloatType, f32, f64


class Scan(Primitive):
    combine: ClassVar[staticmethod[[Scalar, Scalar], Scalar]]
    neutral: ClassVar[float]
    narrowest: ClassVar[FloatType] = f32  # of the types in which floats are accumulated

    x = Operand(Numbers)
    axis = Parameter()
    exclusive = Attr(kinds.BOOL)
    reverse = Attr(kinds.BOOL)

    def infer(self) -> Sizes:
        return shape_of(self.x)

    def lower(self, b: TensorBuilder) -> Tensor:
        x = b.tensor(self.x)
        axis = axis_in(integer(self.axis), x.rank)
        if 0 in x.shape:
            return x
        scan = self._by_elements if is_short(x.shape[axis + 1 :]) else self._by_slices
        return scan(x, axis)

    @property
    def _accumulator(self) -> Type:
        is_narrow = isinstance(self.element, FloatType) and self.element is not f64
        return self.narrowest if is_narrow else self.element

    def _place(self, step: Expr, size: Expr) -> Expr:
        return size - 1 - step if self.reverse else step

    def _by_elements(self, x: Tensor, axis: int) -> Tensor:
        s = Steps(x.b)

        def scan_row(row: Point, result: Tensor) -> Tensor:
            def step(i: Expr, state: tuple[Tensor, Scalar]) -> tuple[Tensor, Scalar]:
                result, before = state
                at = replaced(row, axis, self._place(i, x.shape[axis]))
                after = self.combine(before, s.read(x, *at).cast(before.type))
                shown = before if self.exclusive else after
                return s.write(result, at, shown.cast(x.element)), after

            start = s.constant(self.neutral, self._accumulator)
            return s.repeat(x.shape[axis], (result, start), step)[0]

        return s.repeat_over(replaced(x.shape, axis, 1), x.b.empty(x.shape, x.element), scan_row)

    def _by_slices(self, x: Tensor, axis: int) -> Tensor:
        """Each step works on a whole slice across the axis, and so can use vectors."""
        b, s, layer = x.b, Steps(x.b), replaced(x.shape, axis, 1)

        def step(i: Expr, state: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
            result, before = state
            corner = replaced([0] * x.rank, axis, self._place(i, x.shape[axis]))

            def showing(totals: Tensor) -> Tensor:
                narrow = b.compute(layer, lambda at: totals[at].cast(x.element))
                return s.write_slice(result, corner, narrow)

            terms = s.read_slice(x, corner, layer)
            earlier = showing(before) if self.exclusive else None
            after = b.compute(
                layer, lambda at: self.combine(before[at], terms[at].cast(before.element))
            )
            return earlier or showing(after), after

        start = b.empty(x.shape, x.element), b.full(layer, self.neutral, self._accumulator)
        return s.repeat(x.shape[axis], start, step)[0]


@tf_op
class Cumsum(Scan):
    """The running sum along an axis. Floats are added in 64 bits, so long sums do not drift."""

    combine = staticmethod(operator.add)
    neutral = 0
    narrowest = f64


@tf_op
class Cumprod(Scan):
    """The running product along an axis."""

    combine = staticmethod(operator.mul)
    neutral = 1


def _log_add_exp(x: Scalar, y: Scalar) -> Scalar:
    high, low = maximum(x, y), minimum(x, y)
    return select(abs(high) < math.inf, high + exp(low - high).apply(Log1p), high)


@tf_op
class CumulativeLogsumexp(Scan):
    """`log(cumsum(exp(x)))`, without overflow."""

    combine = staticmethod(_log_add_exp)
    neutral = -math.inf

    x = Operand(Floats)

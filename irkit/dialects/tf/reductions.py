"""Ops that combine the elements along some axes."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import ClassVar, TypeAlias

from irkit.dialects import arith
from irkit.dialects.math import Sqrt
from irkit.dialects.tf.base import Parameter, Primitive, tf_op
from irkit.dialects.tf.expressions import (
    Point,
    Scalar,
    Tensor,
    TensorBuilder,
    maximum,
    minimum,
    select,
)
from irkit.dialects.tf.sizes import Invalid, Sizes, axis_in, integer, integers, shape_of
from irkit.dialects.tf.types import Bools, Floats, Integers, Numbers
from irkit.ir import Attr, Operand, Result, kinds
from irkit.ir.constraints import AnyTensor
from irkit.ir.types import IntegerType, i32, i64

Combine: TypeAlias = Callable[[Scalar, Scalar], Scalar]


def reduced(
    x: Tensor, axes: Sequence[int], combine: Combine, term: Callable[[Scalar], Scalar] = lambda x: x
) -> Tensor:
    """Combine a term for each element along the given axes, which the result lacks."""
    kept = [axis for axis in range(x.rank) if axis not in axes]
    loops = [[*kept, *axes].index(axis) for axis in range(x.rank)]
    shape, extents = ([x.shape[axis] for axis in group] for group in (kept, axes))
    return x.b.reduce(
        combine, shape, extents, lambda at, over: term(x[[(at + over)[i] for i in loops]])
    )


class Reduction(Primitive):
    combine: ClassVar[staticmethod[[Scalar, Scalar], Scalar]]

    input = Operand(Numbers)
    reduction_indices = Parameter()
    keep_dims = Attr(kinds.BOOL)

    @property
    def axes(self) -> list[int]:
        rank = len(shape_of(self.input))
        return sorted({axis_in(axis, rank) for axis in integers(self.reduction_indices)})

    def infer(self) -> Sizes:
        shape, axes = shape_of(self.input), self.axes
        if self.keep_dims:
            return [1 if axis in axes else size for axis, size in enumerate(shape)]
        return [size for axis, size in enumerate(shape) if axis not in axes]

    def lower(self, b: TensorBuilder) -> Tensor:
        return reduced(b.tensor(self.input), self.axes, self.combine).reshape(shape_of(self.result))


@tf_op
class Sum(Reduction):
    """The sum."""

    combine = staticmethod(operator.add)


@tf_op
class Prod(Reduction):
    """The product."""

    combine = staticmethod(operator.mul)


@tf_op
class Max(Reduction):
    """The largest element, or NaN if there is one."""

    combine = staticmethod(maximum)


@tf_op
class Min(Reduction):
    """The smallest element, or NaN if there is one."""

    combine = staticmethod(minimum)


@tf_op
class All(Reduction):
    """Whether all elements are true."""

    input = Operand(Bools)
    combine = staticmethod(operator.and_)


@tf_op
class Any(Reduction):
    """Whether any element is true."""

    input = Operand(Bools)
    combine = staticmethod(operator.or_)


@tf_op
class Mean(Reduction):
    """The average. Integers are summed in 64 bits, and the quotient is rounded towards zero."""

    def lower(self, b: TensorBuilder) -> Tensor:
        x, wide = b.tensor(self.input), self.element
        count = math.prod(x.shape[axis] for axis in self.axes)
        if isinstance(wide, IntegerType):
            wide, count = IntegerType(64, wide.sign), max(count, 1)
        total = reduced(x, self.axes, operator.add, lambda x: x.cast(wide))
        mean = b.map(lambda total: (total / count).cast(self.element), total)
        return mean.reshape(shape_of(self.result))


@tf_op
class EuclideanNorm(Reduction):
    """The square root of the sum of squares."""

    input = Operand(Floats)

    def lower(self, b: TensorBuilder) -> Tensor:
        total = reduced(b.tensor(self.input), self.axes, operator.add, lambda x: x * x)
        return b.map(lambda total: total.apply(Sqrt), total).reshape(shape_of(self.result))


@tf_op
class L2Loss(Primitive):
    """Half the sum of the squares of all elements."""

    input = Operand(Floats)

    def infer(self) -> Sizes:
        return ()

    def lower(self, b: TensorBuilder) -> Tensor:
        x = b.tensor(self.input)
        return reduced(x, range(x.rank), operator.add, lambda x: x * x * 0.5)


class ArgExtreme(Primitive):
    """The first position of the extreme along an axis. NaNs are passed over."""

    extreme: ClassVar[Callable[..., Scalar]]

    input = Operand(AnyTensor)
    dimension = Parameter()
    result = Result(Integers)

    def infer(self) -> Sizes:
        shape = shape_of(self.input)
        axis = axis_in(integer(self.dimension), len(shape))
        if shape[axis] == 0:
            raise Invalid(f"has no elements to choose from along axis {axis}")
        return [*shape[:axis], *shape[axis + 1 :]]

    def lower(self, b: TensorBuilder) -> Tensor:
        x = b.tensor(self.input)
        axis = axis_in(integer(self.dimension), x.rank)
        best, size = reduced(x, [axis], self.extreme), x.shape[axis]
        counter = i32 if size < 2**31 else i64

        def position(at: Point, over: Point) -> Scalar:
            is_best = x[at[:axis] + over + at[axis:]].equals(best[at])
            return select(is_best, b.index(over[0]).cast(counter), size)

        first = b.reduce(minimum, best.shape, [size], position)
        return b.map(lambda i: select(i < size, i, 0).cast(self.element), first)


@tf_op
class ArgMax(ArgExtreme):
    """The position of the largest element."""

    def extreme(self, x: Scalar, y: Scalar) -> Scalar:
        return x.combine(y, arith.MaxNumF, arith.MaxSI, arith.MaxUI)


@tf_op
class ArgMin(ArgExtreme):
    """The position of the smallest element."""

    def extreme(self, x: Scalar, y: Scalar) -> Scalar:
        return x.combine(y, arith.MinNumF, arith.MinSI, arith.MinUI)


class Scan(Primitive):
    combine: ClassVar[staticmethod[[Scalar, Scalar], Scalar]]
    neutral: ClassVar[int]

    x = Operand(Numbers)
    axis = Parameter()
    exclusive = Attr(kinds.BOOL)
    reverse = Attr(kinds.BOOL)

    def infer(self) -> Sizes:
        return shape_of(self.x)

    def lower(self, b: TensorBuilder) -> Tensor:
        """linalg has no scan, so each of log2(n) steps doubles the span that an element covers."""
        x = b.tensor(self.x)
        axis = axis_in(integer(self.axis), x.rank)

        def shifted(x: Tensor, distance: int) -> Tensor:
            distance *= -1 if self.reverse else 1
            return x.pad_along(axis, distance, -distance, self.neutral)

        x = shifted(x, 1) if self.exclusive else x
        for step in range(max(x.shape[axis] - 1, 0).bit_length()):
            x = b.map(self.combine, shifted(x, 1 << step), x)
        return x


@tf_op
class Cumsum(Scan):
    """The running sum along an axis."""

    combine = staticmethod(operator.add)
    neutral = 0


@tf_op
class Cumprod(Scan):
    """The running product along an axis."""

    combine = staticmethod(operator.mul)
    neutral = 1

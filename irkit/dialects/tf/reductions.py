"""Ops that combine the elements along some axes."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import ClassVar, TypeAlias

from irkit.dialects import arith
from irkit.dialects.math import Sqrt
from irkit.dialects.tf.base import Parameter, Primitive, tf_op
from irkit.dialects.tf.broadcasts import BroadcastGradientArgs
from irkit.dialects.tf.expressions import (
    Point,
    Scalar,
    Tensor,
    TensorBuilder,
    maximum,
    minimum,
    select,
)
from irkit.dialects.tf.sizes import (
    SizeArithmetic,
    Sizes,
    Unknown,
    at_least,
    axis_in,
    entries,
    equal,
    exact_entries,
    fitting_i32,
    if_zero,
    integer,
    integers,
    largest,
    product,
    require_natural,
    shape_of,
    size_text,
)
from irkit.dialects.tf.types import Bools, Floats, Integers, Numbers
from irkit.ir import Attr, Operand, Result, Value, kinds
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

    def _kept_shape(self) -> Sizes:
        """The shape with 1 for each axis that is reduced, which the program may yet decide."""
        shape, indices = list(shape_of(self.input)), self.reduction_indices
        if gradient := indices.defined_by(BroadcastGradientArgs):
            targets = gradient.aligned(indices.index)
            at_least(self.input, len(targets))
            for axis, target in enumerate(targets):
                if not equal(target, shape[axis]):
                    shape[axis] = if_zero(target - 1, 1, shape[axis])
            return shape
        for given in entries(indices):
            problem = f"axis {size_text(given)} is out of range for rank {len(shape)}"
            require_natural(given + len(shape), problem)
            require_natural(len(shape) - 1 - given, problem)
            shape = [if_zero(given % len(shape) - axis, 1, n) for axis, n in enumerate(shape)]
        return shape

    def infer(self) -> Sizes:
        if self.keep_dims:
            return self._kept_shape()
        return [size for axis, size in enumerate(shape_of(self.input)) if axis not in self.axes]

    def _extents(self) -> Sizes:
        """How many elements along each axis go into one of the result."""
        both = zip(shape_of(self.input), self._kept_shape(), strict=True)
        return [1 if equal(size, kept) else size - kept + 1 for size, kept in both]

    def total(
        self, b: TensorBuilder, combine: Combine, term: Callable[[Scalar], Scalar] = lambda x: x
    ) -> Tensor:
        """The combined terms, in a shape that is the result's but for axes of size 1."""
        x, kept, extents = b.tensor(self.input), self._kept_shape(), self._extents()
        axes = [axis for axis, extent in enumerate(extents) if extent != 1]
        if all(kept[axis] == 1 for axis in axes):
            return reduced(x, axes, combine, term)
        # Along an axis that may or may not be reduced, one of the two loops runs just once.
        return b.reduce(
            combine, kept, extents, lambda at, over: term(x[list(map(operator.add, at, over))])
        )

    def lower(self, b: TensorBuilder) -> Tensor:
        return self.total(b, self.combine).reshape(shape_of(self.result))


@tf_op
class Sum(Reduction):
    """The sum."""

    combine = staticmethod(operator.add)


@tf_op
class Prod(Reduction, SizeArithmetic):
    """The product."""

    combine = staticmethod(operator.mul)

    def entries(self, entries_of: Callable[[Value], Sizes]) -> Sizes:
        if len(self.axes) != len(shape_of(self.input)):
            raise Unknown
        return fitting_i32([product(exact_entries(self.input, entries_of))])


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
        wide, count = self.element, product(self._extents())
        if isinstance(wide, IntegerType):
            wide, count = IntegerType(64, wide.sign), largest(count, 1)
        total = self.total(b, operator.add, lambda x: x.cast(wide))
        mean = b.map(lambda total: (total / b.number(count, wide)).cast(self.element), total)
        return mean.reshape(shape_of(self.result))


@tf_op
class EuclideanNorm(Reduction):
    """The square root of the sum of squares."""

    input = Operand(Floats)

    def lower(self, b: TensorBuilder) -> Tensor:
        total = self.total(b, operator.add, lambda x: (x * x.conjugate()).real)
        norm = b.map(lambda total: total.apply(Sqrt).cast(self.element), total)
        return norm.reshape(shape_of(self.result))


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
        require_natural(shape[axis] - 1, f"has no elements to choose from along axis {axis}")
        return [*shape[:axis], *shape[axis + 1 :]]

    def lower(self, b: TensorBuilder) -> Tensor:
        x = b.tensor(self.input)
        axis = axis_in(integer(self.dimension), x.rank)
        best, size = reduced(x, [axis], self.extreme), x.shape[axis]
        counter = i32 if isinstance(size, int) and size < 2**31 else i64

        def position(at: Point, over: Point) -> Scalar:
            is_best = x[at[:axis] + over + at[axis:]].equals(best[at])
            return select(is_best, b.index(over[0]).cast(counter), b.number(size, counter))

        first = b.reduce(minimum, best.shape, [size], position)
        return b.map(lambda i: select(i < b.number(size, counter), i, 0).cast(self.element), first)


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

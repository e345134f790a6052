"""Ops that read at positions given by data. A position out of range is an error at run time."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from irkit.dialects.tf.base import Parameter, Primitive, tf_op
from irkit.dialects.tf.expressions import Point, Scalar, Tensor, TensorBuilder, select
from irkit.dialects.tf.expressions.scattering import require_within
from irkit.dialects.tf.scatters import BAD_INDICES_POLICY
from irkit.dialects.tf.sizes import (
    Invalid,
    SizeArithmetic,
    Sizes,
    Unknown,
    at_least,
    axis_in,
    integer,
    same_shape,
    shape_of,
    static,
)
from irkit.dialects.tf.types import Integers
from irkit.ir import Attr, Expr, Operand, Value, kinds
from irkit.ir.constraints import AnyTensor
from irkit.ir.elements import dtype_of
from irkit.ir.types import i32, i64


def _check_range(b: TensorBuilder, indices: Tensor, size: Expr) -> None:
    if not isinstance(size, int):
        require_within(indices, size)
        return
    last = min(size - 1, np.iinfo(dtype_of(indices.element)).max)
    message = f"an index is not in [0, {size})"
    b.require_each(indices, lambda i: (i >= 0) & (i <= last) if size else i < i, message)


def _clamped(b: TensorBuilder, position: Scalar, size: Expr) -> Scalar:
    """The check runs apart from the read, so the read must be safe by itself."""
    if not isinstance(size, int):
        return position.cast(i64).clamp(0, b.index(size - 1).cast(i64))
    fits_i32 = position.width < 32 or position.type is i32
    return position.cast(i32 if fits_i32 and size < 2**31 else i64).clamp(0, size - 1)


class Gathering(Primitive, SizeArithmetic):
    params = Operand(AnyTensor)
    indices = Operand(Integers)

    def axes(self) -> tuple[int, int]:
        """How many leading axes the operands share, and the axis that is indexed."""
        raise NotImplementedError

    def infer(self) -> Sizes:
        params, indices, (shared, axis) = shape_of(self.params), shape_of(self.indices), self.axes()
        if not 0 <= shared <= min(axis, len(indices)):
            raise Invalid(f"cannot have {shared} batch axes when it gathers along axis {axis}")
        batch = same_shape(params[:shared], indices[:shared])
        return [*batch, *params[shared:axis], *indices[shared:], *params[axis + 1 :]]

    def lower(self, b: TensorBuilder) -> Tensor:
        params, indices, (shared, axis) = b.tensor(self.params), b.tensor(self.indices), self.axes()
        size, end = params.shape[axis], axis + indices.rank - shared
        _check_range(b, indices, size)
        if not size:
            return b.full(shape_of(self.result), 0, self.element)

        def element(at: Point) -> Scalar:
            position = _clamped(b, indices[at[:shared] + at[axis:end]], size)
            return params[*at[:axis], position, *at[end:]]

        return b.compute(shape_of(self.result), element)

    def entries(self, entries_of: Callable[[Value], Sizes]) -> Sizes:
        source, positions = entries_of(self.params), static(entries_of(self.indices))
        if len(shape_of(self.params)) != 1 or not all(0 <= i < len(source) for i in positions):
            raise Unknown
        return [source[position] for position in positions]


@tf_op
class Gather(Gathering):
    """The slices of `params` along its first axis that `indices` picks."""

    def axes(self) -> tuple[int, int]:
        return 0, axis_in(0, len(shape_of(self.params)))


@tf_op
class GatherV2(Gathering):
    """Like `Gather`, along any axis, and apart for each entry of the first `batch_dims` axes."""

    axis = Parameter()
    batch_dims = Attr(kinds.INT)

    def axes(self) -> tuple[int, int]:
        shared = self.batch_dims + (len(shape_of(self.indices)) if self.batch_dims < 0 else 0)
        return shared, axis_in(integer(self.axis), len(shape_of(self.params)))


@tf_op
class GatherNd(Primitive):
    """The slices of `params` whose first indices are the rows of `indices`."""

    params = Operand(AnyTensor)
    indices = Operand(Integers)
    bad_indices_policy = Attr(BAD_INDICES_POLICY, "")

    def infer(self) -> Sizes:
        indices = at_least(self.indices, 1)
        (depth,) = static(indices[-1:])
        return [*indices[:-1], *at_least(self.params, depth)[depth:]]

    def lower(self, b: TensorBuilder) -> Tensor:
        params, indices = b.tensor(self.params), b.tensor(self.indices)
        rows, sizes = indices.rank - 1, params.shape[: static(indices.shape[-1:])[0]]
        is_lenient = self.bad_indices_policy == "IGNORE"
        for axis, size in enumerate(() if is_lenient else sizes):
            _check_range(b, indices.slice_along(rows, range(axis, axis + 1)), size)
        if not params.size:
            return b.full(shape_of(self.result), 0, self.element)

        def element(at: Point) -> Scalar:
            row = [_clamped(b, indices[*at[:rows], axis], size) for axis, size in enumerate(sizes)]
            found = params[*row, *at[rows:]]
            for axis, position in enumerate(row if is_lenient else ()):
                is_inside = position.equals(indices[*at[:rows], axis].cast(position.type))
                found = select(is_inside, found, 0)
            return found

        return b.compute(shape_of(self.result), element)

"""Transforming a tile: one contraction with a small constant matrix along each axis."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from irkit.analysis.operands import Access
from irkit.dialects import arith, linalg, tensor
from irkit.ir import Builder, Expr, TensorType, Value
from irkit.ir.affine import dims
from irkit.ir.elements import elements
from irkit.ir.types import f32
from irkit.passes.fusion.groups import SEPARABLE, mark
from irkit.transforms.restructure import generic_over

Reader = Callable[[Sequence[Expr]], Access]
"""Reads a tile at a place and a channel."""

# They let the zeros of a matrix be skipped. The guard drops any tile that is not finite.
_FINITE = "nnan,ninf,nsz"


def transformed(b: Builder, read: Reader, matrices: Sequence[NDArray[Any]], dest: Value) -> Value:
    """The last axes of `dest` are the tile's and the channels. Any others have size 1."""
    sizes = [*(matrix.shape[1] for matrix in matrices), dest.shape[-1]]
    axes = [axis for axis, matrix in enumerate(matrices) if matrix.size > 1]
    for axis in reversed(axes):
        sizes[axis] = len(matrices[axis])
        blank = dest if axis == axes[0] else tensor.empty(b, sizes, f32)
        result = _along_axis(b, read, matrices[axis], axis - len(sizes), blank)
        read = _reader_of(result)
    return result


def _reader_of(tile: Value) -> Reader:
    return lambda at: Access(tile, tuple(at[-len(tile.shape) :]))


def _along_axis(b: Builder, read: Reader, matrix: NDArray[Any], axis: int, blank: Value) -> Value:
    """`axis` counts from the end. The terms are taken from the last, whose weight is mostly 1."""
    *place, term = dims(len(blank.shape) + 1)
    weights = elements(matrix[:, ::-1].astype(np.float32), TensorType(matrix.shape, f32))
    source = [*place[:axis], matrix.shape[1] - 1 - term, *place[axis + 1 :]]

    def body(b: Builder, x: Sequence[Value]) -> list[Value]:
        product = b.value(arith.MulF, x[0], x[1], fastmath=_FINITE)
        return [b.value(arith.AddF, x[2], product, fastmath=_FINITE)]

    op = generic_over(
        b,
        [Access(arith.materialize(b, weights), (place[axis], term)), read(source)],
        [Access(linalg.fill(b, 0, blank), tuple(place))],
        [*[linalg.PARALLEL] * len(place), linalg.REDUCTION],
        body,
    )
    mark(op, SEPARABLE)
    return op.results[0]

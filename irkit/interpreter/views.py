"""Indexing, slicing and reshaping, which are the same for tensors and buffers.

NumPy would wrap a negative index around and cut a long slice short; here both are errors.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from irkit.dialects.views import Expansion, Reshape, Sliced, kept_axes
from irkit.interpreter.arrays import Array, has_shape
from irkit.interpreter.frame import Frame, semantics
from irkit.ir import Op, ShapedType, Type
from irkit.ir.constraints import AnyMemRef


def within(array: Array, indices: Sequence[Any]) -> tuple[Any, ...]:
    """The indices of elements of `array`, each a number or an array, after checking them."""
    for axis, (index, size) in enumerate(zip(indices, array.shape, strict=True)):
        many = isinstance(index, np.ndarray) and index.ndim
        extremes = ([index.min(), index.max()] if index.size else []) if many else [index]
        for extreme in extremes:
            if not 0 <= extreme < size:
                raise IndexError(f"index {extreme} is outside axis {axis} of size {size}")
    return tuple(indices)


def window(op: Sliced, frame: Frame, array: Array, type: ShapedType) -> Array:
    """A view of the box that `op` describes, without the axes that `type` leaves out."""
    offsets = frame.mixed(op.static_offsets, op.offsets)
    sizes = frame.mixed(op.static_sizes, op.sizes)
    strides = frame.mixed(op.static_strides, op.strides)
    axes = zip(offsets, sizes, strides, array.shape, strict=True)
    box = sliced(array, (_range(*axis) for axis in axes))
    kept = kept_axes(op.static_sizes, type.shape)
    if kept is None:
        return box
    return box.squeeze(tuple(axis for axis in range(box.ndim) if axis not in kept))


def sliced(array: Array, slices: Iterable[slice]) -> Array:
    """Always a view, where plain indexing would turn an array of rank 0 into a scalar."""
    index: Any = (*slices, ...)
    return np.asarray(array[index])


def _range(offset: int, size: int, stride: int, extent: int) -> slice:
    if size == 0:
        return slice(0, 0)
    last = offset + (size - 1) * stride
    if size < 0 or not (0 <= offset < extent and 0 <= last < extent):
        raise IndexError(f"{size} elements from {offset} by {stride} leave an axis of {extent}")
    end = last + 1 if stride > 0 else last - 1
    return slice(offset, end if end >= 0 else None, stride)


def strided(
    array: Array, origin: Sequence[int], slopes: Sequence[Sequence[int]], shape: Sequence[int]
) -> Array:
    """A view whose element at `i` is `array[origin + slopes @ i]`."""
    if 0 in shape:
        return np.empty(shape, array.dtype)
    reaches = [
        [slope * (size - 1) for slope, size in zip(row, shape, strict=True)] for row in slopes
    ]
    for extreme in (min, max):
        corner = zip(origin, reaches, strict=True)
        within(array, [start + sum(extreme(r, 0) for r in row) for start, row in corner])
    strides = [
        sum(row[axis] * stride for row, stride in zip(slopes, array.strides, strict=True))
        for axis in range(len(shape))
    ]
    first = sliced(array, (slice(start, start + 1) for start in origin))
    return as_strided(first.view(f"V{array.itemsize}"), shape, strides).view(array.dtype)


def assign(target: Array, source: Array) -> None:
    """Copy elements, with no broadcasting."""
    if target.shape != source.shape:
        raise ValueError(f"cannot copy shape {source.shape} to {target.shape}")
    target[...] = source


def of_type(array: Array, type: Type) -> Array:
    if not has_shape(array, type):
        raise ValueError(f"an array of shape {array.shape} is not a {type}")
    return array


def reshaped(op: Op, source: Array, shape: Sequence[int]) -> Array:
    if min(shape, default=0) < 0:
        raise ValueError(f"the shape {shape} has a negative size")
    result = source.reshape(shape)
    is_buffer = AnyMemRef.accepts(op.results[0].type)
    if is_buffer and result.size and not np.may_share_memory(source, result):
        raise ValueError("the axes are not contiguous in memory")
    return result


@semantics(Reshape)
def collapse(op: Reshape, frame: Frame) -> Array:
    source = frame[op.source]
    shape = [math.prod(source.shape[axis] for axis in group) for group in op.reassociation]
    return reshaped(op, source, shape)


@semantics(Expansion)
def expand(op: Expansion, frame: Frame) -> Array:
    return reshaped(op, frame[op.source], frame.mixed(op.static_output_shape, op.output_shape))

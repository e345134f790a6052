"""The meaning of the ops that move vectors to and from tensors and buffers."""

import math
from collections.abc import Sequence

import numpy as np

from irkit.dialects import vector
from irkit.dialects.vector import memory
from irkit.interpreter.arrays import Array
from irkit.interpreter.frame import Frame, semantics
from irkit.interpreter.views import within
from irkit.ir.affine import as_dim


@semantics(vector.TransferRead)
def transfer_read(op: vector.TransferRead, frame: Frame) -> Array:
    base, result = frame[op.base], np.full(op.result.shape, frame[op.padding])
    active, places = _lanes(op, frame, base, result.shape)
    result[active] = base[places]
    return result


@semantics(vector.TransferWrite)
def transfer_write(op: vector.TransferWrite, frame: Frame) -> list[Array]:
    base, lanes = np.array(frame[op.base]) if op.updated else frame[op.base], frame[op.vector]
    active, places = _lanes(op, frame, base, lanes.shape)
    base[(*places, np.newaxis)] = lanes[active][:, np.newaxis]
    return [base] if op.updated else []


def _lanes(
    op: vector.TransferRead | vector.TransferWrite, frame: Frame, base: Array, shape: Sequence[int]
) -> tuple[Array, tuple[Array, ...]]:
    """Which lanes take part in a transfer, and the indices of those in `base`."""
    axes = [as_dim(expr) for expr in op.permutation_map.results]
    places = [np.full(shape, start) for start in frame.all(op.indices)]
    active = np.ones(shape, bool)
    offsets = np.indices(shape, sparse=True)
    for axis, offset, in_bounds in zip(axes, offsets, op.in_bounds, strict=True):
        if axis is not None:
            places[axis] += offset
            if not in_bounds:
                active &= places[axis] < base.shape[axis]
    if op.mask:  # its axes are in the order of those of `base`
        lane_axes = sorted((axis, lane) for lane, axis in enumerate(axes) if axis is not None)
        active &= frame[op.mask][tuple(offsets[lane] for _, lane in lane_axes)]
    return active, within(base, [place[active] for place in places])


@semantics(vector.Load)
def load(op: vector.Load, frame: Frame) -> Array:
    base, everywhere = frame[op.base], np.ones(op.result.shape, bool)
    lanes = base[_block(base, frame.ints(op.indices), everywhere)]
    return np.reshape(lanes, op.result.shape)


@semantics(vector.Store)
def store(op: vector.Store, frame: Frame) -> None:
    base, lanes = frame[op.base], frame[op.value]
    base[_block(base, frame.ints(op.indices), np.ones(lanes.shape, bool))] = lanes.ravel()


@semantics(vector.MaskedLoad, memory.ExpandLoad, vector.Gather)
def masked_read(op: memory.MaskedRead | vector.Gather, frame: Frame) -> Array:
    base, result = frame[op.base], np.array(frame[op.value])
    result[frame[op.mask]] = base[_masked_places(op, frame)]
    return result


@semantics(vector.MaskedStore, memory.CompressStore, vector.Scatter)
def masked_write(op: memory.MaskedWrite | vector.Scatter, frame: Frame) -> list[Array]:
    base = np.array(frame[op.base]) if op.results else frame[op.base]
    base[_masked_places(op, frame)] = frame[op.value][frame[op.mask]]
    return [base] if op.results else []


def _masked_places(op: memory.MaskedWrite | memory.Scattered, frame: Frame) -> tuple[Array, ...]:
    base, origin, mask = frame[op.base], frame.ints(op.indices), frame[op.mask]
    if isinstance(op, memory.Scattered):  # the offsets count elements in row-major order
        start = sum(at * math.prod(base.shape[axis + 1 :]) for axis, at in enumerate(origin))
        return np.unravel_index(start + frame[op.offsets][mask].astype(np.int64), base.shape)
    if isinstance(op, (memory.ExpandLoad, memory.CompressStore)):
        mask = np.ones(mask.sum(), bool)
    return _block(base, origin, mask)


def _block(base: Array, origin: Sequence[int], mask: Array) -> tuple[Array, ...]:
    """The indices of the lanes that are on, when the vector lies along the last axes of `base`."""
    lanes = np.argwhere(mask.reshape((1,) * (base.ndim - mask.ndim) + mask.shape))
    return within(base, list((lanes + np.array(origin, np.int64)).T))

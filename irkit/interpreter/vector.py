"""The meaning of the ops on vectors."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from irkit.dialects import vector
from irkit.interpreter import reductions
from irkit.interpreter.arrays import Array, storage
from irkit.interpreter.frame import Frame, elementwise, semantics
from irkit.interpreter.math import fused_multiply_add
from irkit.interpreter.views import within
from irkit.ir.affine import as_dim

elementwise(vector.Fma, fused_multiply_add)


@semantics(vector.Broadcast)
def broadcast(op: vector.Broadcast, frame: Frame) -> Array:
    return np.full(op.result.shape, frame[op.source])


@semantics(vector.Step)
def step(op: vector.Step, frame: Frame) -> Array:
    return np.arange(op.result.shape[0], dtype=storage(op.result.type))


@semantics(vector.Reduction)
def reduction(op: vector.Reduction, frame: Frame) -> Any:
    lanes = np.append(frame[op.vector], frame[op.acc]) if op.acc else frame[op.vector]
    return reductions.reduce(op.kind, lanes, [0], op.result.type)[0]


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

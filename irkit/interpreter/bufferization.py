"""The meaning of the ops between tensors and buffers. Whatever crosses that border is copied."""

import numpy as np

from irkit.dialects import bufferization
from irkit.interpreter.arrays import Array, poison
from irkit.interpreter.frame import Frame, semantics
from irkit.interpreter.views import assign
from irkit.ir import Op


@semantics(bufferization.AllocTensor)
def alloc_tensor(op: bufferization.AllocTensor, frame: Frame) -> Array:
    if op.copy:
        return frame[op.copy]
    return poison(frame.mixed(op.result.shape, op.dynamic_sizes), op.result.type)


@semantics(bufferization.DeallocTensor)
def dealloc_tensor(op: bufferization.DeallocTensor, frame: Frame) -> None:
    """A tensor has no buffer here."""


@semantics(bufferization.ToTensor, bufferization.ToBuffer, bufferization.Clone)
def copy(op: Op, frame: Frame) -> Array:
    return np.array(frame[op.operands[0]], order="C")


@semantics(bufferization.MaterializeInDestination)
def materialize(op: bufferization.MaterializeInDestination, frame: Frame) -> Array | None:
    if op.updated:
        return frame[op.source]
    assign(frame[op.dest], frame[op.source])
    return None

"""The meaning of the ops on buffers."""

import math
from typing import Any

import numpy as np

from irkit.dialects import memref
from irkit.interpreter.arrays import Array, poison, storage
from irkit.interpreter.frame import Frame, semantics
from irkit.interpreter.tensor import dim
from irkit.interpreter.views import assign, of_type, window, within
from irkit.ir.elements import ElementsAttr

semantics(memref.Dim, lanewise=True)(dim)


@semantics(memref.Allocation)
def allocate(op: memref.Allocation, frame: Frame) -> Array:
    return poison(frame.mixed(op.result.shape, op.dynamic_sizes), op.result.type).copy()


@semantics(memref.Dealloc)
def deallocate(op: memref.Dealloc, frame: Frame) -> None:
    buffer = frame[op.memref]
    buffer[...] = poison((), op.memref.type)


@semantics(memref.GetGlobal)
def get_global(op: memref.GetGlobal, frame: Frame) -> Array:
    definition, known = frame.machine.look_up(op, op.symbol), frame.machine.globals
    assert isinstance(definition, memref.Global)
    if definition not in known:
        value = definition.initial_value
        contents = value.array if isinstance(value, ElementsAttr) else None
        contents = poison(op.result.shape, op.result.type) if contents is None else contents
        known[definition] = (
            np.asarray(contents, order="C") if definition.constant else contents.copy()
        )
        known[definition].flags.writeable = not definition.constant
    return known[definition]


@semantics(memref.Load, lanewise=True)
def load(op: memref.Load, frame: Frame) -> Any:
    buffer = frame[op.memref]
    return buffer[within(buffer, frame.all(op.indices))]


@semantics(memref.Store)
def store(op: memref.Store, frame: Frame) -> None:
    buffer = frame[op.memref]
    buffer[within(buffer, frame.all(op.indices))] = frame[op.value]


@semantics(memref.Prefetch, lanewise=True)
def prefetch(op: memref.Prefetch, frame: Frame) -> None:
    """A hint changes nothing."""


@semantics(memref.Copy)
def copy(op: memref.Copy, frame: Frame) -> None:
    assign(frame[op.target], frame[op.source])


@semantics(memref.Cast)
def cast(op: memref.Cast, frame: Frame) -> Array:
    return of_type(frame[op.source], op.result.type)


@semantics(memref.SubView)
def subview(op: memref.SubView, frame: Frame) -> Array:
    return window(op, frame, frame[op.source], op.result.shaped_type)


@semantics(memref.View)
def view(op: memref.View, frame: Frame) -> Array:
    source, start = frame[op.source], int(frame[op.byte_shift])
    shape, dtype = frame.mixed(op.result.shape, op.sizes), storage(op.result.type)
    end = start + math.prod(shape) * dtype.itemsize
    if not 0 <= start <= end <= source.size:
        raise IndexError(f"bytes {start} to {end} are outside a buffer of {source.size}")
    return source[start:end].view(dtype).reshape(shape)

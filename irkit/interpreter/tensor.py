"""The meaning of the ops on tensors."""

from typing import Any

import numpy as np

from irkit.dialects import tensor
from irkit.interpreter.arrays import Array, poison, storage
from irkit.interpreter.frame import Frame, semantics
from irkit.interpreter.views import assign, of_type, reshaped, window, within


@semantics(tensor.Empty)
def empty(op: tensor.Empty, frame: Frame) -> Array:
    return poison(frame.mixed(op.result.shape, op.dynamic_sizes), op.result.type)


@semantics(tensor.Dim, lanewise=True)
def dim(op: tensor.Dim, frame: Frame) -> Any:
    shape = np.array(frame[op.source].shape, np.int64)
    return shape[within(shape, [frame[op.axis]])]


@semantics(tensor.Rank, lanewise=True)
def rank(op: tensor.Rank, frame: Frame) -> Array:
    return np.array(frame[op.source].ndim, np.int64)


@semantics(tensor.Splat)
def splat(op: tensor.Splat, frame: Frame) -> Array:
    return np.broadcast_to(frame[op.value], frame.mixed(op.result.shape, op.dynamic_sizes))


@semantics(tensor.FromElements)
def from_elements(op: tensor.FromElements, frame: Frame) -> Array:
    return np.array(frame.all(op.elements), storage(op.result.type)).reshape(op.result.shape)


@semantics(tensor.Generate)
def generate(op: tensor.Generate, frame: Frame) -> Array:
    result = np.empty(frame.mixed(op.result.shape, op.dynamic_sizes), storage(op.result.type))
    for position in np.ndindex(result.shape):
        (result[position],) = frame.run(op.body, np.array(position, np.int64))
    return result


@semantics(tensor.DynamicReshape)
def reshape(op: tensor.DynamicReshape, frame: Frame) -> Array:
    return of_type(reshaped(op, frame[op.source], frame[op.shape].tolist()), op.result.type)


@semantics(tensor.Bitcast)
def bitcast(op: tensor.Bitcast, frame: Frame) -> Array:
    return frame[op.source].view(storage(op.result.type))


@semantics(tensor.Cast)
def cast(op: tensor.Cast, frame: Frame) -> Array:
    return of_type(frame[op.source], op.result.type)


@semantics(tensor.Extract, lanewise=True)
def extract(op: tensor.Extract, frame: Frame) -> Any:
    source = frame[op.source]
    return source[within(source, frame.all(op.indices))]


@semantics(tensor.Insert)
def insert(op: tensor.Insert, frame: Frame) -> Array:
    result = np.array(frame[op.dest])
    result[within(result, frame.all(op.indices))] = frame[op.scalar]
    return result


@semantics(tensor.ExtractSlice)
def extract_slice(op: tensor.ExtractSlice, frame: Frame) -> Array:
    return window(op, frame, frame[op.source], op.result.shaped_type)


@semantics(tensor.InsertSlice)
def insert_slice(op: tensor.InsertSlice, frame: Frame) -> Array:
    result = np.array(frame[op.dest])
    write_slice(op, frame, result)
    return result


def write_slice(op: tensor.SliceInsertion, frame: Frame, target: Array) -> None:
    assign(window(op, frame, target, op.source.shaped_type), frame[op.source])


@semantics(tensor.Concat)
def concat(op: tensor.Concat, frame: Frame) -> Array:
    return np.concatenate(frame.all(op.inputs), op.axis)


@semantics(tensor.Pad)
def pad(op: tensor.Pad, frame: Frame) -> Array:
    source = frame[op.source]
    low, high = frame.mixed(op.static_low, op.low), frame.mixed(op.static_high, op.high)
    if min([0, *low, *high]) < 0:
        raise ValueError("the padding is negative")
    result = np.empty([sum(e) for e in zip(low, source.shape, high, strict=True)], source.dtype)
    inside = tuple(
        slice(start, start + size) for start, size in zip(low, source.shape, strict=True)
    )
    if any(argument.users for argument in op.body.block.arguments):
        is_border = np.ones(result.shape, bool)
        is_border[inside] = False
        for position in np.argwhere(is_border):
            (result[tuple(position)],) = frame.run(op.body, position)
    else:
        (result[...],) = frame.run(op.body, np.zeros(source.ndim, np.int64))
    result[inside] = source
    return result

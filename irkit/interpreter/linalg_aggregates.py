"""The meaning of the linalg ops that are not one nest of loops."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from irkit.dialects import linalg
from irkit.interpreter.arrays import Array, poison
from irkit.interpreter.frame import Frame, semantics
from irkit.interpreter.views import assign, within


@semantics(linalg.Softmax)
def softmax(op: linalg.Softmax, frame: Frame) -> list[Array]:
    x = frame[op.input].astype(np.float64)
    powers = np.exp(x - x.max(op.dimension, keepdims=True, initial=-np.inf))
    output = np.array(frame[op.output]) if op.results else frame[op.output]
    assign(output, powers / powers.sum(op.dimension, keepdims=True))
    return [output] if op.results else []


@semantics(linalg.Pack)
def pack(op: linalg.Pack, frame: Frame) -> Array:
    source, shape = frame[op.source], frame[op.dest].shape
    padding = frame[op.padding_value] if op.padding_value else poison((), op.result.type)
    result = np.full(shape, padding)
    result[within(result, _packed_indices(op, frame, source.shape))] = source
    return result


@semantics(linalg.Unpack)
def unpack(op: linalg.Unpack, frame: Frame) -> Any:
    source = frame[op.source]
    return source[within(source, _packed_indices(op, frame, frame[op.dest].shape))]


def _packed_indices(
    op: linalg.Pack | linalg.Unpack, frame: Frame, plain: Sequence[int]
) -> list[Array]:
    """Where in the packed array each element of the plain one lies."""
    outer, inner = list(np.indices(plain, sparse=True)), []
    tiles = frame.mixed(op.static_inner_tiles, op.inner_tiles)
    for axis, tile in zip(op.inner_dims_pos, tiles, strict=True):
        outer[axis], within_tile = np.divmod(outer[axis], tile)
        inner.append(within_tile)
    return [outer[axis] for axis in op.outer_dims_perm or range(len(plain))] + inner

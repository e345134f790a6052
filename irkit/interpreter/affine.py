"""The meaning of index arithmetic."""

import functools
from collections.abc import Iterable
from typing import Any

import numpy as np

from irkit.dialects import affine
from irkit.interpreter.arrays import Array
from irkit.interpreter.frame import Frame, semantics
from irkit.ir import AffineMap, Value


def applied(map: AffineMap, arguments: Iterable[Value], frame: Frame) -> list[Array]:
    # Python's integers are faster than NumPy's, and report a division by zero.
    numbers = (array if array.ndim else int(array) for array in frame.all(arguments))
    return [np.asarray(result, np.int64) for result in map(*numbers)]


@semantics(affine.Apply, lanewise=True)
def apply(op: affine.Apply, frame: Frame) -> Array:
    return applied(op.map, op.operands, frame)[0]


@semantics(affine.Min, lanewise=True)
def minimum(op: affine.Min, frame: Frame) -> Any:
    return functools.reduce(np.minimum, applied(op.map, op.operands, frame))


@semantics(affine.Max, lanewise=True)
def maximum(op: affine.Max, frame: Frame) -> Any:
    return functools.reduce(np.maximum, applied(op.map, op.operands, frame))

"""Finding the code for an eager call without TensorFlow's dispatch, which takes 100 microseconds.

The first call with some structure, types and shapes of arguments takes TensorFlow's way. From it
we learn which trace serves such calls, and where each tensor goes.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import tensorflow as tf
from tensorflow.python.eager.polymorphic_function import function_type_utils
from tensorflow.python.framework.ops import EagerTensor

from irkit.api.tensorflow.trace import Trace

Shortcut: TypeAlias = Callable[[Sequence[Any]], Any]
"""Makes a call, given the tensors among its arguments."""

_LITERALS = frozenset({bool, int, float, str, type(None)})


class Unusual(Exception):
    """An argument is of a kind that only TensorFlow's dispatch knows."""


def key_of(value: Any, tensors: list[Any]) -> tuple[Any, ...]:
    """All that decides which trace a value gets. Its tensors are appended to `tensors`."""
    kind = type(value)
    if kind is EagerTensor:
        tensors.append(value)
        return value._datatype_enum(), value._shape_tuple()
    if kind is np.ndarray and value.dtype.kind in "biufc":
        tensors.append(value)
        return kind, value.dtype, value.shape
    if kind in _LITERALS:
        return kind, value
    if kind is tuple or kind is list:
        return kind, *[key_of(each, tensors) for each in value]
    if kind is dict:
        return kind, *[(name, key_of(each, tensors)) for name, each in value.items()]
    raise Unusual


def find_shortcut(function: Any, arguments: Any, keywords: Any) -> Shortcut | None:
    """The way for calls like this one, if their tensors reach compiled code as they are."""
    stand_ins: list[Any] = []
    arguments, keywords = _replaced((arguments, keywords), stand_ins)
    try:
        concrete = function._get_concrete_function_garbage_collected(*arguments, **keywords)
        bound = function_type_utils.canonicalize_function_inputs(
            arguments, keywords, concrete.function_type
        )
    except (TypeError, ValueError):  # such as an array that the input signature converts
        return None
    passed, captures = concrete.function_type.unpack_inputs(bound), concrete.captured_inputs
    positions = {id(tensor): position for position, tensor in enumerate(stand_ins)}
    if concrete.graph.deferred_external_captures or not all(id(x) in positions for x in passed):
        return None
    order = [positions[id(tensor)] for tensor in passed]
    trace: Trace = concrete._call_flat
    if (compiled := trace.compiled_for([*passed, *captures])) is None:
        return None
    return lambda tensors: trace.call(compiled, [*[tensors[i] for i in order], *captures])


def _replaced(value: Any, stand_ins: list[Any]) -> Any:
    """The value with a tensor of its own in place of each, in the order that `key_of` has."""
    kind = type(value)
    if kind is EagerTensor or kind is np.ndarray:
        stand_ins.append(tf.identity(value))
        return stand_ins[-1]
    if kind is tuple or kind is list:
        return kind(_replaced(each, stand_ins) for each in value)
    if kind is dict:
        return {name: _replaced(each, stand_ins) for name, each in value.items()}
    return value

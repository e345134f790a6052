"""Reading and assigning TensorFlow's variables, eagerly or in a graph. No value is copied."""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf
from tensorflow.python.eager import context, execute, record


def read_variables(handles: Sequence[Any], specs: Sequence[Any]) -> Sequence[Any]:
    if not handles or not tf.executing_eagerly() or record.could_possibly_record():
        pairs = zip(handles, specs, strict=True)
        return [tf.raw_ops.ReadVariableOp(resource=h, dtype=spec.dtype) for h, spec in pairs]
    # One op for all takes an eighth of the time, but it has no gradient.
    attributes = "N", len(handles), "dtypes", [spec.dtype.as_datatype_enum for spec in specs]
    return _execute("_ReadVariablesOp", len(handles), handles, attributes)


def assign_variables(handles: Sequence[Any], values: Sequence[Any]) -> list[Any]:
    """In a graph, the result is the ops that do it."""
    pairs = zip(handles, values, strict=True)
    if not tf.executing_eagerly():
        return [tf.raw_ops.AssignVariableOp(resource=h, value=value) for h, value in pairs]
    for pair in pairs:
        _execute("AssignVariableOp", 0, pair, ("dtype", pair[1].dtype.as_datatype_enum))
    return []


def _execute(op: str, count: int, inputs: Sequence[Any], attributes: Any) -> Sequence[Any]:
    results: Sequence[Any] = execute.quick_execute(
        op, count, list(inputs), attributes, context.context()
    )
    return results

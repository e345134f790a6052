"""Reading and assigning TensorFlow's variables, eagerly or in a graph. No value is copied."""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf
from tensorflow.python.eager import context, execute, record
from tensorflow.python.ops.gen_resource_variable_ops import assign_variable_op, read_variable_op


def read_variables(handles: Sequence[Any], specs: Sequence[Any]) -> list[Any]:
    if not handles or not tf.executing_eagerly() or record.could_possibly_record():
        return list(map(_read, handles, specs))
    # One op for all takes an eighth of the time, but it has no gradient.
    count, eager = len(handles), context.context()
    attributes = "N", count, "dtypes", [spec.dtype.as_datatype_enum for spec in specs]
    return list(execute.quick_execute("_ReadVariablesOp", count, handles, attributes, eager))


def _read(handle: Any, spec: Any) -> Any:
    value = read_variable_op(handle, spec.dtype)
    if not tf.executing_eagerly():  # the op takes a capture of the handle, which no tape watches
        record.record_operation("ReadVariableOp", [value], [handle], _passed_on, _passed_on)
    return value


def _passed_on(gradient: Any) -> list[Any]:
    return [gradient]


def assign_variables(handles: Sequence[Any], values: Sequence[Any]) -> list[Any]:
    """In a graph, the result is the ops that do it."""
    return [op for op in map(assign_variable_op, handles, values) if op is not None]

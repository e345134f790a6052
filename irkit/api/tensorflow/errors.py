"""Errors and warnings, in the form that a TensorFlow program expects."""

import functools
import sys
import traceback
import warnings
from typing import Any

import tensorflow as tf

from irkit.ir.diagnostics import ExecutionError

_LIBRARIES = ("irkit", "tensorflow", "keras", "functools")


def for_both(error: Exception) -> ExecutionError:
    """The error as one that `except irkit.Error` and `except tf.errors...` both catch."""
    origin: Any = error if isinstance(error, tf.errors.OpError) else error.__cause__
    if not isinstance(origin, tf.errors.OpError):
        return _joint(tf.errors.InvalidArgumentError)(None, None, str(error))
    message = str(error)
    return _joint(origin.__class__)(origin.node_def, origin.op, message)


@functools.cache
def _joint(kind: type) -> type[ExecutionError]:
    if issubclass(kind, ExecutionError):
        return kind
    return type(kind.__name__, (kind, ExecutionError), {"__module__": "irkit"})


def warn(message: str) -> None:
    """Point at the program's own line, however deep in TensorFlow and irkit we are."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    packages = (frame.f_globals.get("__name__", "").partition(".")[0] for frame in frames)
    levels = (level for level, package in enumerate(packages, 1) if package not in _LIBRARIES)
    warnings.warn(message, stacklevel=next(levels, 1))

"""Having TensorFlow write the gradient of a concrete function, as another concrete function."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import tensorflow as tf
from tensorflow.python.eager import record
from tensorflow.python.ops import handle_data_util

Positions: TypeAlias = tuple[int, ...]


def call_uncompiled(concrete: Any, arguments: Sequence[Any], captures: Sequence[Any]) -> Any:
    """Call a concrete function as TensorFlow does, even if `irkit.jit` has taken it over."""
    return type(concrete)._call_flat(concrete, list(arguments), list(captures))


def trace_gradient(
    concrete: Any, aliases: Mapping[int, int], sources: Positions, targets: Positions
) -> Any:
    """A function of all inputs, captures included, and of the gradients of the outputs `targets`.

    It lists the gradients of the inputs `sources`: each a tensor, `IndexedSlices` or None.
    """
    inputs, outputs = concrete.graph.inputs, concrete.graph.outputs

    def gradient(*tensors: Any) -> Any:
        for original, copy in zip(inputs, tensors, strict=False):
            handle_data_util.copy_handle_data(original, copy)
        passed = [tensors[aliases.get(position, position)] for position in range(len(inputs))]
        results = concrete.function_type.output.to_tensors(call_uncompiled(concrete, passed, ()))
        return tf.gradients(
            [results[position] for position in targets],
            [tensors[position] for position in sources],
            list(tensors[len(inputs) :]),
        )

    parameters = [*inputs, *(outputs[position] for position in targets)]
    specs = [tf.TensorSpec(tensor.shape, tensor.dtype) for tensor in parameters]
    with tf.init_scope(), record.stop_recording():
        return tf.function(gradient, autograph=False).get_concrete_function(*specs)

"""What `tf.mlir.experimental` prints can be read."""

import numpy as np
import pytest

import irkit
from irkit.ir import verify
from irkit.syntax import parse_module, print_op


@pytest.mark.parametrize("debug_info", [False, True])
def test_a_converted_function_reads_verifies_and_prints_back(debug_info):
    tf = pytest.importorskip("tensorflow")
    offset = tf.Variable([1.0, 2.0])

    @tf.function
    def model(image, count):
        tf.debugging.assert_positive(count, message='"count" > 0')
        features = tf.nn.conv2d(image, tf.ones([3, 3, 2, 6]) * tf.range(6.0), 1, "SAME")
        features = tf.cond(count > 1, lambda: features + 1, lambda: tf.nn.relu(features))
        history = tf.TensorArray(tf.float32, size=count).write(0, features)
        return history.stack()[:, 1:], offset + 1, tf.constant(1 + 2j)

    function = model.get_concrete_function(
        tf.TensorSpec([None, 8, 8, 2]), tf.TensorSpec([], tf.int32)
    )
    module = parse_module(
        tf.mlir.experimental.convert_function(function, show_debug_info=debug_info)
    )
    verify(module)
    text = print_op(module, debug_info=debug_info)
    assert '"tf.Conv2D"' in text
    assert print_op(parse_module(text), debug_info=debug_info) == text


@pytest.mark.parametrize("kind", ["if", "case", "while", "scan"])
def test_converted_control_flow_compiles(kind):
    tf = pytest.importorskip("tensorflow")
    model = {
        "if": lambda x: tf.cond(x[0, 0] > 0, lambda: x + 1, lambda: x - 1),
        "case": lambda x: tf.switch_case(tf.cast(x[0, 0], tf.int32), [lambda: x, lambda: -x]),
        "while": lambda x: tf.while_loop(lambda y: y[0, 0] < 9, lambda y: [y * 2 + 1], [x])[0],
        "scan": lambda x: tf.scan(lambda total, row: total + row, x),
    }[kind]
    inputs = [np.arange(start, start + 6, dtype=np.float32).reshape(2, 3) for start in (0, 1)]
    function = tf.function(model, autograph=False).get_concrete_function(inputs[0])
    compiled = irkit.compile(parse_module(tf.mlir.experimental.convert_function(function)))
    for x in inputs:
        np.testing.assert_array_equal(compiled(x), function(x))

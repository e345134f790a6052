"""The gradients of TensorFlow 1's loops, and the TensorArray and stack ops of its first years."""

import numpy as np
import pytest
from tensorflow_oracle import assert_matches, tf

import irkit

v1 = tf.compat.v1
X = np.random.default_rng(0).standard_normal((4, 2, 3)).astype(np.float32)


@pytest.fixture(autouse=True)
def graph():
    v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default() as graph:
            yield graph
    finally:
        v1.enable_control_flow_v2()


def _check(graph, outputs, target="interpreter"):
    names = [output.name for output in outputs]
    compiled = irkit.compile(graph.as_graph_def(), ["x"], outputs=names, target=target)
    with v1.Session() as session:
        for got, want in zip(compiled(X), session.run(outputs, {"x:0": X}), strict=True):
            assert_matches(got, want)


def recurrence(x):
    weights = x[0, :, :2]
    return tf.scan(lambda state, row: tf.tanh(weights @ state + row), x, tf.ones_like(x[0]))


def nested_loops(x):
    def repeat(count, body, y):
        return tf.while_loop(lambda i, y: i < count, lambda i, y: (i + 1, body(i, y)), [0, y])[1]

    return repeat(3, lambda i, y: repeat(i + 1, lambda j, z: tf.sin(z) * x, y), x)


def arrays(x):
    array = tf.TensorArray(tf.float32, 4, clear_after_read=False).unstack(x)
    pieces = tf.TensorArray(tf.float32, 2, infer_shape=False).split(x, [1, 3])
    twice = array.read(1) * array.read(1) + array.gather([1, 3, 3])[1:]
    return twice[0] + twice[1] + pieces.concat() ** 2


@pytest.mark.parametrize(
    ("program", "shape", "target"),
    [
        (recurrence, X.shape, "cpu"),
        (recurrence, [None, None, 3], "interpreter"),
        (nested_loops, X.shape, "interpreter"),
        (arrays, X.shape, "interpreter"),
    ],
)
def test_gradients(graph, program, shape, target):
    x = v1.placeholder(tf.float32, shape, "x")
    y = program(x)
    _check(graph, [y, *tf.gradients(y, x), *tf.gradients(y * y, x)], target)


def test_a_branch_in_the_loop_is_refused(graph):
    x = v1.placeholder(tf.float32, X.shape, "x")
    y = tf.map_fn(lambda row: tf.cond(row[0, 0] > 0, lambda: tf.sin(row * 2), lambda: row), x)
    with pytest.raises(irkit.CompileError, match="gradient of a branch in a loop"):
        _check(graph, [y, *tf.gradients(y, x)])


def test_the_oldest_ops(graph):
    """TensorFlow no longer builds them, so they are added to the GraphDef."""
    v1.placeholder(tf.float32, X.shape, "x")
    for name, value in {"two": 2, "four": 4, "flow": 0.0}.items():
        tf.constant(value, name=name)
    graph_def = graph.as_graph_def()
    for name, op, *inputs in map(str.split, _OLDEST.strip().splitlines()):
        node = graph_def.node.add(name=name, op=op, input=inputs)
        node.attr["dynamic_size"].b = True
        for key in "T", "dtype", "elem_type":
            node.attr[key].type = tf.float32.as_datatype_enum
    outputs = ["packed", "item", "size", "popped"]
    compiled = irkit.compile(graph_def, ["x"], outputs=outputs, target="interpreter")
    for got, want in zip(compiled(X), [X, X, np.int32(5), X], strict=True):
        assert_matches(got, want)


_OLDEST = """
first     TensorArray         four
unpacked  TensorArrayUnpack   first x flow
packed    TensorArrayPack     first unpacked
second    TensorArrayV2       two
grown     TensorArrayWriteV2  second four x flow
item      TensorArrayReadV2   second four grown
size      TensorArraySizeV2   second grown
stack     Stack
pushed    StackPush           stack x
popped    StackPop            stack ^pushed
"""

"""What TensorFlow reports at run time, and what irkit defines where TensorFlow does not."""

from math import inf, nan

import numpy as np
import pytest
from tensorflow_oracle import assert_matches, tf, traced

import irkit

_TABLE = np.arange(12, dtype=np.float32).reshape(4, 3)


def _guarded(x, name):
    with tf.control_dependencies([tf.Assert(x[0] > 0, ["too small", x], name=name)]):
        return x + 1


@pytest.mark.parametrize(
    ("function", "good", "bad", "message"),
    [
        (lambda i, name: tf.gather(_TABLE, i, name=name), [3, 0], [4, 0], r"not in \[0, 4\)"),
        (lambda i, name: tf.gather(_TABLE, i, name=name), [3, 0], [0, -(2**31)], "not in"),
        (lambda i, name: tf.gather_nd(_TABLE, i, name=name), [3, 2], [2, 3], r"not in \[0, 3\)"),
        (lambda y, name: tf.math.floordiv(7, y, name=name), [2, -1], [2, 0], "division by zero"),
        (lambda y, name: tf.math.floormod(7, y, name=name), [2, -1], [0, 2], "division by zero"),
        (lambda y, name: tf.pow(2, y, name=name), [0, 3], [0, -1], "negative power"),
        (_guarded, [1, 2], [0, 2], "assertion failed"),
    ],
)
def test_failed_check_names_its_node(target, function, good, bad, message):
    good, bad = np.int32(good), np.int32(bad)
    compiled = irkit.compile(traced(lambda x: function(x, "culprit"), good), target=target)
    with pytest.raises(irkit.ExecutionError, match=f"{message}.*culprit"):
        compiled(bad)
    assert_matches(compiled(good), function(tf.constant(good), None))


def test_constant_operand_that_fails_is_reported_at_run_time(target):
    compiled = irkit.compile(traced(lambda: tf.gather(_TABLE, [4], name="culprit")), target=target)
    with pytest.raises(irkit.ExecutionError, match="culprit"):
        compiled()


def test_check_numerics(target):
    x = np.float32([1, inf])
    compiled = irkit.compile(
        traced(lambda x: tf.debugging.check_numerics(x, "loss"), x), target=target
    )
    with pytest.raises(irkit.ExecutionError, match="loss: found NaN or infinity"):
        compiled(x)


def test_casts_to_integers_saturate(target):
    x, types = np.float32([nan, -inf, inf, -3e30, 3e30, -1.5, 200.5]), ("int8", "uint8", "int64")
    compiled = irkit.compile(traced(lambda x: [tf.cast(x, t) for t in types], x), target=target)
    for got, type in zip(compiled(x), types, strict=True):
        low, high = np.iinfo(type).min, np.iinfo(type).max
        assert got.tolist() == [0, low, high, low, high, max(low, -1), min(high, 200)]


def test_lowest_integer_divided_by_minus_one_wraps(target):
    x, y = np.int32([-(2**31)]), np.int32([-1])
    quotient, remainder = irkit.compile(traced(lambda x, y: (x // y, x % y), x, y), target=target)(
        x, y
    )
    assert (quotient.tolist(), remainder.tolist()) == ([-(2**31)], [0])


def test_transposed_convolution_confines_an_infinity(target):
    x = np.ones((1, 3, 3, 1), np.float32)
    x[0, 1, 1] = inf

    def function(x):
        return tf.nn.conv2d_transpose(x, tf.ones((3, 3, 1, 1)), (1, 7, 7, 1), 2, "VALID")

    assert_matches(irkit.compile(traced(function, x), target=target)(x), function(x))

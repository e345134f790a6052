"""`irkit.testing` passes what is right and fails what is wrong."""

import subprocess
import sys

import numpy as np
import pytest
from tensorflow_oracle import tf, traced

import irkit
from irkit import testing

X = np.random.default_rng(1).standard_normal((9, 7)).astype(np.float32)


def test_a_report_has_errors_and_times(monkeypatch):
    monkeypatch.setattr(testing, "median_seconds", lambda call: call()["a"][0] / 1e3)
    ours, theirs = {"a": np.float64([3, 4.5]), "b": [1]}, {"b": [1], "a": np.float64([3, 4])}
    report = testing.compare(lambda: ours, lambda: theirs, timed=True)
    assert (report.differences[0].relative_error, report.differences[0].largest_error) == (0.1, 0.5)
    assert not report.is_acceptable and report.differences[1].is_acceptable
    assert str(report).endswith("3.000 ms per call; the reference takes 3.000 ms")
    testing.check(lambda: ours, lambda: theirs, tolerance=0.2)


@pytest.mark.parametrize("wrong", [X + 0.01, X.T, X.astype(float), (X, X), X * np.nan, None])
def test_check_refuses(wrong):
    with pytest.raises(AssertionError, match="WRONG"):
        testing.check(lambda: wrong, lambda: X)


def test_results_of_tensorflow():
    def function(x):
        return tf.IndexedSlices(x * 2, tf.range(9)), None, tf.constant(1)

    report = testing.check(irkit.jit(function, target="interpreter"), function, X)
    assert len(report.differences) == 3


def test_the_gradient_of_a_function_with_kinks():
    function = irkit.jit(lambda x, i, w: (tf.nn.relu(tf.gather(x, i) @ w), i), autograph=False)
    report = testing.check_gradient(function, X, np.int32([1, 1, 4]), X.T)
    assert len(report.differences) == 2


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_gradient_that_is_given(dtype):
    x = X.astype(dtype)
    compiled = irkit.compile(traced(tf.sin, x), target="interpreter")
    testing.check_gradient(compiled, x, gradient=lambda x, upstream: upstream * np.cos(x))
    for error in 0.05, np.eye(1, x.size, 20).reshape(x.shape):
        with pytest.raises(AssertionError, match="finite differences"):
            testing.check_gradient(compiled, x, gradient=lambda x, u, e=error: u * np.cos(x) + e)
    with pytest.raises(TypeError, match="has no gradient"):
        testing.check_gradient(compiled, x)


def test_only_jit_and_session_need_tensorflow():
    program = """
import sys
sys.modules["tensorflow"] = None
from irkit import *
testing.check_gradient(lambda x: x * x, 3.0, gradient=lambda x, upstream: 2 * x * upstream)
jit(abs)
"""
    finished = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "pip install 'irkit[tf]'" in finished.stderr.splitlines()[-1]

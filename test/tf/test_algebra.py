"""Matrices that have no inverse or factor, dynamic sizes, and the cost of long transforms."""

import numpy as np
import pytest
from algebra_cases import definite, numbers, regular
from tensorflow_oracle import assert_matches, tf, traced

import irkit
from irkit.dialects import linalg
from irkit.frontend import import_tensorflow
from irkit.rewrite import run_pipeline

on_every_target = pytest.mark.parametrize("target", ["interpreter", "cpu"])

SINGULAR = np.float32([[[2, 0], [0, 2]], [[1, 2], [2, 4]]])


@on_every_target
def test_singular_matrix_names_its_node(target):
    def function(a, b, c):
        solved = tf.linalg.solve(b, b, name="second")
        return tf.linalg.inv(a, name="first"), solved, tf.linalg.lu(c, name="third").lu

    good = regular(2, 2)
    compiled = irkit.compile(traced(function, good, good, good), target=target)
    for position, name in enumerate(["first", "second", "third"]):
        with pytest.raises(irkit.ExecutionError, match=f"not invertible.*'{name}'"):
            compiled(*(SINGULAR if i == position else good for i in range(3)))
    assert_matches(compiled(good, good, good)[0], tf.linalg.inv(good))


@on_every_target
def test_cholesky_of_an_indefinite_matrix_is_a_triangle_of_nans(target):
    got = irkit.compile(traced(tf.linalg.cholesky, SINGULAR), target=target)(SINGULAR)
    assert_matches(got, np.float32([np.sqrt(SINGULAR[0]), [[np.nan, 0], [np.nan, np.nan]]]))


@on_every_target
def test_dynamic_sizes(target):
    def function(a, signal):
        factor = tf.linalg.cholesky(a)
        spectrum = tf.signal.rfft(signal, [40])
        return tf.linalg.cholesky_solve(factor, a), tf.linalg.slogdet(factor)[1], spectrum

    specs = tf.TensorSpec([None] * 3, tf.float64), tf.TensorSpec([None, 40])
    concrete = tf.function(function, autograph=False).get_concrete_function(*specs)
    compiled = irkit.compile(concrete, target=target)
    for count, size in (2, 3), (1, 6), (0, 2), (2, 0):
        arguments = definite(count, size, dtype=np.float64), numbers(count, 40)
        for got, want in zip(compiled(*arguments), function(*arguments), strict=True):
            assert_matches(got, want)


@pytest.mark.parametrize("length", [2**14, 10_007])
def test_work_of_a_transform_is_far_from_quadratic(length):
    module = import_tensorflow(traced(tf.signal.fft, np.zeros(length, np.complex64)))
    run_pipeline(module, "builtin.module(convert-tf-to-linalg)")
    sizes = [np.prod(x.shape) for op in module.walk(linalg.Generic) for x in op.operands]
    assert length <= max(sizes) <= 16 * length
    assert len(sizes) < 80

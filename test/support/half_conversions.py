"""Conversions to and from f16 and bf16, which every emitter must get right for every value."""

import numpy as np
from lowered_code import mapping

from irkit.dialects import arith
from irkit.ir.elements import dtype_of
from irkit.ir.types import bf16, f16, f32, f64, with_element

EVERY_HALF = np.arange(2**16, dtype=np.uint16)


def cast(b, op, value, element):
    return b.value(op, value, result=with_element(value.type, element))


def ties(half):
    """The numbers halfway from each finite half to the next one from zero, in float64."""
    values = EVERY_HALF[: 2**15].view(dtype_of(half)).astype(np.float64)
    values = values[np.isfinite(values)]
    return (values + np.append(values[1:], 2 * values[-1] - values[-2])) / 2


def assert_same(got, want):
    is_nan = np.isnan(want)
    np.testing.assert_array_equal(np.isnan(got), is_nan)
    bits = f"u{want.itemsize}"
    np.testing.assert_array_equal(got[~is_nan].view(bits), want[~is_nan].view(bits))


@np.errstate(all="ignore")
def check_every_half_and_tie(lanes, build):
    size, inputs = 3 * 2**16 + 48, []
    for half in f16, bf16:
        near = ties(half).astype(np.float32).view(np.int32)[:, None] + np.int32([-1, 0, 1])
        sizes = np.append(near.view(np.float32), np.float32([0, 1e-45, 1e9, np.inf, np.nan]))
        inputs += [EVERY_HALF.view(dtype_of(half)), np.append(sizes, -sizes)]
    inputs = [np.resize(values, size) for values in inputs]

    def body(b, *values):
        steps = zip([arith.ExtF, arith.TruncF] * 2, values, [f32, f16, f32, bf16], strict=True)
        return [cast(b, *step) for step in steps]

    results = build(mapping([f16, f32, bf16, f32], size, lanes, body))(inputs)
    for given, got in zip(inputs, results, strict=True):
        assert_same(got, given.astype(got.dtype))


@np.errstate(all="ignore")
def check_doubles_are_rounded_once(half, build):
    below, above = (np.nextafter(ties(half), towards) for towards in (0, np.inf))

    def body(b, *values):
        return [cast(b, arith.TruncF, value, half) for value in values]

    down, up = build(mapping([f64, f64], len(below), 4, body))([below, above])
    np.testing.assert_array_equal(down.view(np.uint16), EVERY_HALF[: len(below)])
    np.testing.assert_array_equal(up.view(np.uint16), EVERY_HALF[: len(below)] + 1)

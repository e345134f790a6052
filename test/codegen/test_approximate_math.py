"""The errors that docs/numerics.md states for `approximate-math`, measured on compiled code."""

import math as python_math
import re
from pathlib import Path

import numpy as np
import pytest
from lowered_code import mapping, native

from irkit.dialects import arith, math
from irkit.ir.types import f32
from irkit.rewrite import run_pipeline

FUNCTIONS = {
    "exp": (math.Exp, np.exp),
    "expm1": (math.ExpM1, np.expm1),
    "log": (math.Log, np.log),
    "log1p": (math.Log1p, np.log1p),
    "tanh": (math.Tanh, np.tanh),
    "erf": (math.Erf, np.vectorize(python_math.erf)),
    "erfc": (math.Erfc, np.vectorize(python_math.erfc)),
    "rsqrt": (math.Rsqrt, lambda x: 1 / np.sqrt(x)),
}
LIMITS = np.finfo(np.float32)
SIZE = 2**18


def stated_errors(name):
    page = (Path(__file__).parents[2] / "docs" / "numerics.md").read_text()
    fused, unfused = re.search(rf"^\| `{name}` \| ([\d.]+) \| ([\d.]+) \|", page, re.M).groups()
    return {"avx2": float(fused), "generic": float(unfused)}


def samples():
    """Any bit patterns, the range where the functions bend, and both sides of each edge."""
    rng = np.random.default_rng(0)
    edges = np.float32([0, 1, 4, 10, 20, 88.5, 88.72284, 87.33654, 9.194549, LIMITS.tiny, np.inf])
    bits = np.concatenate([edges, -edges]).view(np.uint32)[:, None] + np.arange(-8, 8)
    ranges = [rng.uniform(-bound, bound, SIZE // 4) for bound in (1, 10, 100)]
    patterns = np.concatenate([bits.ravel(), rng.integers(0, 2**32, SIZE // 4 - bits.size)])
    return np.concatenate([patterns.astype(np.uint32).view(np.float32), *ranges], dtype=np.float32)


def approximated(name, isa, lanes, size=SIZE):
    module = mapping([f32], size, lanes, lambda b, x: [b.value(FUNCTIONS[name][0], x)])
    run_pipeline(module, "approximate-math")
    assert not module.walk(FUNCTIONS[name][0])
    return native(module, isa)


@np.errstate(all="ignore")
def errors_in_ulps(name, x, got):
    exact = FUNCTIONS[name][1](x.astype(np.float64))
    if name in ("exp", "erfc"):
        exact[exact < LIMITS.tiny] = 0
    want = exact.astype(np.float32)
    is_special = ~np.isfinite(want) | (exact == 0)
    np.testing.assert_array_equal(got[is_special], want[is_special])
    assert (np.signbit(got) == np.signbit(want))[exact == 0].all()
    ulp = 2.0 ** np.maximum(np.frexp(exact)[1] - 24, -149)
    return np.where(is_special, 0, np.abs(got - exact) / ulp)


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize(("isa", "lanes"), [("avx2", 8), ("avx2", 0), ("generic", 4)])
def test_error_is_as_stated(compile_strictly, isa, lanes, name):
    compile_strictly("cc", isa)
    x = samples()
    (got,) = approximated(name, isa, lanes)([x])
    assert errors_in_ulps(name, x, got).max() <= stated_errors(name)[isa]


@pytest.mark.parametrize("name", ["tanh", "erf"])
def test_limits_are_reached_and_never_passed(name):
    x = samples()
    (got,) = approximated(name, "generic", 4)([x])
    assert np.nanmax(np.abs(got)) == 1
    np.testing.assert_array_equal(got[np.abs(x) >= 10], np.sign(x[np.abs(x) >= 10]))


@pytest.mark.parametrize(("isa", "lanes"), [("avx2", 8), ("generic", 0)])
def test_the_shortcut_for_a_sigmoid_keeps_every_bit(compile_strictly, isa, lanes):
    compile_strictly("cc", isa)

    def one_plus_exp(b, x):
        return [b.value(arith.AddF, b.value(math.Exp, x), arith.constant(b, 1, x.type))]

    module, x = mapping([f32], SIZE, lanes, one_plus_exp), samples()
    run_pipeline(module, "approximate-math")
    assert not module.walk(arith.Select)
    (power,) = approximated("exp", isa, lanes)([x])
    np.testing.assert_array_equal(native(module, isa)([x])[0], power + 1)

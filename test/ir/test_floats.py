import math
import random

import numpy as np
import pytest

from irkit.ir.floats import FLOAT_TYPES, bits_to_float, float_text, float_to_bits
from irkit.syntax.actions.literals import scalar_bits

ML_DTYPES = {name: f"float{name[1]}_{name[2:].lower()}" for name in FLOAT_TYPES if "E" in name}
ML_DTYPES["bf16"] = "bfloat16"


@pytest.mark.parametrize("type", FLOAT_TYPES.values(), ids=str)
def test_the_text_of_a_float_gives_its_bits_back(type):
    chance = random.Random(0)
    for bits in (0, 1, 1 << type.width - 1, *(chance.getrandbits(type.width) for _ in range(500))):
        assert scalar_bits(float_text(bits, type), type) == bits


@pytest.mark.parametrize("name", ML_DTYPES)
def test_narrow_floats_decode_and_round_as_in_ml_dtypes(name):
    dtype = np.dtype(getattr(pytest.importorskip("ml_dtypes"), ML_DTYPES[name]))
    type = FLOAT_TYPES[name]
    patterns = np.arange(1 << type.width, dtype=f"u{dtype.itemsize}")
    with np.errstate(invalid="ignore"):
        values = patterns.view(dtype).astype(float)
    np.testing.assert_array_equal([bits_to_float(int(bits), type) for bits in patterns], values)

    finite = np.unique(values[np.isfinite(values)])
    between = [finite[:-1] + np.diff(finite) * step for step in (0.25, 0.5, 0.75)]
    for inputs in (part[np.abs(part) > 2.0**-120][::7] for part in (finite, *between)):
        rounded = [float_to_bits(value, type) for value in inputs]
        np.testing.assert_array_equal(rounded, inputs.astype(dtype).view(patterns.dtype))


@pytest.mark.parametrize("name", ["f16", "bf16", "f32", "f8E5M2"])
def test_overflow_gives_infinity(name):
    type = FLOAT_TYPES[name]
    assert bits_to_float(float_to_bits(-1e300, type), type) == -math.inf

"""Conversions to and from f16 and bf16 are exact for every value, with and without instructions."""

from functools import partial

import pytest
from half_conversions import check_doubles_are_rounded_once, check_every_half_and_tie
from lowered_code import native

from irkit.ir.types import bf16, f16

pytest.importorskip("ml_dtypes")


@pytest.mark.parametrize(
    ("compiler", "isa", "lanes"),
    [
        *(("gcc", "generic", lanes) for lanes in (0, 4, 8)),
        *(("gcc", "avx2", lanes) for lanes in (0, 1, 2, 3, 4, 8, 16)),
        ("gcc", "avx512", 16),
        ("gcc", "plain", 0),
        ("clang", "avx2", 8),
    ],
)
def test_every_half_and_both_sides_of_every_tie(compile_strictly, compiler, isa, lanes):
    compile_strictly(compiler, isa)
    check_every_half_and_tie(lanes, partial(native, isa=isa))


@pytest.mark.parametrize("half", [f16, bf16], ids=str)
def test_a_double_is_rounded_only_once(half):
    check_doubles_are_rounded_once(half, native)

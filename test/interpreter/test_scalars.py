"""Scalar ops against Python's unbounded integers and IEEE 754's rules."""

import itertools
import math
import operator
from fractions import Fraction

import numpy as np
import pytest

import irkit
from irkit.interpreter import evaluate
from irkit.ir.elements import dtype_of
from irkit.syntax import parse_module


def run(line, type, *columns):
    """Evaluate one op of %a and %b on whole columns of values at once."""
    op = parse_module(f"func.func @f(%a: {type}, %b: {type}) {{ %r = {line} return }}").walk()[2]
    dtype = dtype_of(op.operands[0].type)
    return evaluate(op, [np.array(column, dtype) for column in columns])[0]


def as_signed(number, width):
    return (number + (1 << width - 1)) % (1 << width) - (1 << width - 1)


SIGNED = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "divsi": lambda a, b: math.trunc(Fraction(a, b)),
    "floordivsi": operator.floordiv,
    "ceildivsi": lambda a, b: math.ceil(Fraction(a, b)),
    "remsi": lambda a, b: a - b * math.trunc(Fraction(a, b)),
    "maxsi": max,
    "minsi": min,
    "xori": operator.xor,
}
UNSIGNED = {
    "divui": operator.floordiv,
    "remui": operator.mod,
    "maxui": max,
    "minui": min,
    "shli": lambda a, b: a << min(b, 64),
    "shrui": lambda a, b: a >> min(b, 64),
}


@pytest.mark.parametrize("width", [1, 5, 8, 32, 64])
@pytest.mark.parametrize("name", [*SIGNED, *UNSIGNED])
def test_integer_arithmetic_wraps_around(name, width):
    top = 1 << width - 1
    edges = sorted({as_signed(n, width) for n in (0, 1, 2, 3, 7, -1, -2, -7, top - 1, top)})
    pairs = [(a, b) for a, b in itertools.product(edges, edges) if b]
    if name in SIGNED:
        expected = [SIGNED[name](a, b) for a, b in pairs]
    else:
        expected = [UNSIGNED[name](a % (2 * top), b % (2 * top)) for a, b in pairs]
    actual = run(f"arith.{name} %a, %b : i{width}", f"i{width}", *zip(*pairs, strict=True))
    assert actual.tolist() == [as_signed(n, width) if width > 1 else n % 2 for n in expected]


@pytest.mark.parametrize("name", ["divsi", "divui", "remsi", "remui", "floordivsi", "ceildivsi"])
def test_division_by_zero_is_an_error(name):
    with pytest.raises(irkit.ExecutionError, match="division by zero"):
        run(f"arith.{name} %a, %b : i32", "i32", [1, 1], [1, 0])


@pytest.mark.parametrize(
    ("predicate", "truths"),
    [
        ("false", "0000"),
        ("olt", "1000"),
        ("oge", "0110"),
        ("one", "1010"),
        ("ord", "1110"),
        ("ueq", "0101"),
        ("ule", "1101"),
        ("une", "1011"),
        ("uno", "0001"),
        ("true", "1111"),
    ],
)
def test_float_comparison_of_less_equal_greater_and_nan(predicate, truths):
    actual = run(f"arith.cmpf {predicate}, %a, %b : f32", "f32", [0, 1, 2, math.nan], [1] * 4)
    assert actual.tolist() == [digit == "1" for digit in truths]


@pytest.mark.parametrize("type", ["f16", "bf16", "f32", "f64"])
def test_extrema_order_zeros_and_keep_nan(type):
    columns = [0.0, -0.0, math.nan, 1], [-0.0, 0.0, 1, math.nan]
    results = {
        name: str(run(f"arith.{name} %a, %b : {type}", type, *columns).astype(float).tolist())
        for name in ("maximumf", "minimumf", "maxnumf")
    }
    assert results["maximumf"] == "[0.0, 0.0, nan, nan]"
    assert results["minimumf"] == "[-0.0, -0.0, nan, nan]"
    assert results["maxnumf"].endswith("1.0, 1.0]")


@pytest.mark.parametrize(
    ("line", "type", "given", "expected"),
    [
        ("arith.extsi %a : i1 to i8", "i1", [0, 1], [0, -1]),
        ("arith.extui %a : i8 to i32", "i8", [-1], [255]),
        ("arith.trunci %a : i32 to i1", "i32", [2, 3], [False, True]),
        ("arith.uitofp %a : i32 to f64", "i32", [-1], [2**32 - 1]),
        ("arith.fptosi %a : f32 to i8", "f32", [-1.9, 1e9, -1e9, math.nan], [-1, 127, -128, 0]),
        ("arith.fptosi %a : f64 to i64", "f64", [2.0**63], [2**63 - 1]),
        ("arith.fptoui %a : f32 to i8", "f32", [200.5, -3], [-56, 0]),
        ("arith.bitcast %a : f32 to i32", "f32", [1.0], [0x3F800000]),
        ("math.round %a : f32", "f32", [0.5, -2.5, 0.49999997], [1, -3, 0]),
        ("math.roundeven %a : f32", "f32", [0.5, -2.5, 1.5], [0, -2, 2]),
    ],
)
def test_conversions(line, type, given, expected):
    assert run(line, type, given).tolist() == expected

"""Running a body on whole arrays must give what running it point by point gives."""

import tracemalloc

import numpy as np
import pytest

import irkit
from irkit.dialects import func
from irkit.interpreter import linalg, run_function
from irkit.interpreter.samples import sample_arguments
from irkit.syntax import parse_module

PRODUCTS = "%p = arith.mulf %a, %b : T %r = arith.addf %c, %p : T"


def generic(loops, maps, shapes, body, element="f32"):
    """A function of one generic op. Capital letters in `loops` are reductions."""
    lhs, rhs, out = (f"tensor<{shape}{'x' * bool(shape)}T>" for shape in shapes)
    maps = ", ".join(f"affine_map<({', '.join(loops.lower())}) -> ({m})>" for m in maps)
    kinds = ", ".join('"reduction"' if loop.isupper() else '"parallel"' for loop in loops)
    text = f"""
        func.func @f(%x: {lhs}, %y: {rhs}, %z: {out}) -> {out} {{
          %w = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}
              ins(%x, %y : {lhs}, {rhs}) outs(%z : {out}) {{
          ^bb0(%a: T, %b: T, %c: T):
            {body}
            linalg.yield %r : T
          }} -> {out}
          return %w : {out}
        }}"""
    return parse_module(text.replace("T", element)).walk(func.Func)[0]


MATMUL = "ijK", ["i, k", "k, j", "i, j"], ["3x5", "5x4", "3x4"]
ROWS = "iJ", ["i, j", "j", "i"], ["3x7", "7", "3"]
CASES = {
    "matmul": (*MATMUL, PRODUCTS),
    "bfloat16": (*MATMUL, "%r = arith.maximumf %c, %a : T", "bf16"),
    "wrapping products": (*MATMUL, PRODUCTS.replace("mulf", "muli").replace("addf", "addi"), "i8"),
    "strided window": ("iK", ["2 * i + 3 * k", "k", "i"], ["13", "3", "4"], PRODUCTS),
    "reversed": ("iK", ["i - k + 2", "k", "i"], ["6", "3", "4"], PRODUCTS),
    "floordiv and mod": (
        "iK",
        ["i floordiv 2, (i + k) mod 3", "k", "i"],
        ["3x3", "2", "6"],
        PRODUCTS,
    ),
    "diagonal": ("I", ["i, i", "i", ""], ["4x4", "4", ""], PRODUCTS),
    "repeated term": ("iJ", ["i", "j", "i"], ["3", "5", "3"], "%r = arith.addf %c, %a : T"),
    "repeated product": ("iJ", ["i", "j", "i"], ["3", "5", "3"], PRODUCTS.replace("%b", "%a")),
    "unsigned maximum": (*ROWS, "%r = arith.maxui %c, %a : T", "i8"),
    "parity": (*ROWS, "%r = arith.addi %c, %a : T", "i1"),
    "order matters": (*ROWS, "%r = arith.subf %a, %c : T"),
    "last one wins": (*ROWS, "%r = arith.addf %a, %b : T"),
    "scatter": ("IJ", ["i", "j", "i + j"], ["3", "4", "6"], PRODUCTS),
    "transposed output": ("ij", ["i, j", "j", "j, i"], ["2x3", "3", "3x2"], PRODUCTS),
    "gather": (
        *ROWS,
        """%j = linalg.index 1 : index
           %k = affine.apply affine_map<(j) -> (6 - j)>(%j)
           %e = tensor.extract %y[%k] : tensor<7xT>"""
        + " "
        + PRODUCTS.replace("%b", "%e"),
    ),
}


@pytest.mark.parametrize("max_lanes", [linalg.MAX_LANES, 2])
@pytest.mark.parametrize("case", CASES)
def test_boxes_agree_with_points(case, max_lanes, monkeypatch):
    function = generic(*CASES[case])
    monkeypatch.setattr(linalg, "MAX_LANES", max_lanes)
    for arguments in sample_arguments(function):
        (actual,) = run_function(function, arguments)
        with monkeypatch.context() as patch:
            patch.setattr(linalg, "is_lanewise", lambda op: False)
            (expected,) = run_function(function, arguments)
        assert actual.dtype == expected.dtype
        np.testing.assert_allclose(actual.astype(float), expected.astype(float), atol=1e-5)


def test_a_large_contraction_takes_few_steps_and_little_memory():
    function = generic(*MATMUL[:2], ["512x512"] * 3, PRODUCTS)
    x, y, z = sample_arguments(function)[0]
    tracemalloc.start()
    (actual,) = run_function(function, [x, y, z], max_steps=20)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    np.testing.assert_allclose(actual, x @ y + z, atol=1e-3)
    assert peak < 20 * x.nbytes


def test_a_window_that_leaves_its_operand_is_an_error():
    function = generic("iK", ["i + k", "k", "i"], ["?", "3", "4"], PRODUCTS)
    with pytest.raises(irkit.ExecutionError, match="index 5 is outside axis 0 of size 5"):
        run_function(function, [np.ones(size, np.float32) for size in (5, 3, 4)])


def test_dynamic_sizes_must_agree():
    function = generic("i", ["i"] * 3, ["?"] * 3, PRODUCTS)
    with pytest.raises(irkit.ExecutionError, match="loop d0"):
        run_function(function, [np.ones(size, np.float32) for size in (3, 1, 3)])


def test_overlapping_buffers_see_earlier_writes():
    text = """
        func.func @f(%x: memref<5xi32>) {
          %from = memref.subview %x[0] [4] [1] : memref<5xi32> to memref<4xi32, strided<[1]>>
          %to = memref.subview %x[1] [4] [1]
              : memref<5xi32> to memref<4xi32, strided<[1], offset: 1>>
          linalg.copy ins(%from : memref<4xi32, strided<[1]>>)
                      outs(%to : memref<4xi32, strided<[1], offset: 1>>)
          return
        }"""
    buffer = np.arange(3, 8, dtype=np.int32)
    run_function(parse_module(text).walk(func.Func)[0], [buffer])
    assert buffer.tolist() == [3] * 5

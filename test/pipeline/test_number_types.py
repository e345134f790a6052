"""Hand-written IR on half and complex types compiles, and means what it does in the interpreter."""

import numpy as np
import pytest

import irkit
from irkit.syntax import parse_module

MATMUL = """
func.func @main(%a: tensor<5x7xT>, %b: tensor<7x19xT>, %c: tensor<5x19xT>) -> tensor<5x19xT> {
  %d = linalg.matmul ins(%a, %b : tensor<5x7xT>, tensor<7x19xT>)
                     outs(%c : tensor<5x19xT>) -> tensor<5x19xT>
  return %d : tensor<5x19xT>
}"""

ROUNDING = """
func.func @main(%a: tensor<37xT>, %b: tensor<37xT>) -> tensor<37xT> {
  %third = arith.constant dense<0.333> : tensor<37xT>
  %0 = arith.mulf %a, %third : tensor<37xT>
  %1 = arith.addf %0, %b : tensor<37xT>
  %2 = arith.cmpf olt, %1, %a : tensor<37xT>
  %3 = arith.divf %1, %a : tensor<37xT>
  %4 = arith.select %2, %3, %1 : tensor<37xi1>, tensor<37xT>
  return %4 : tensor<37xT>
}"""


def compiled(text, element, **options):
    return irkit.compile(parse_module(text.replace("T", element)), **options)


@pytest.mark.parametrize(
    ("element", "dtype", "unit"), [("f16", np.float16, 1), ("complex<f32>", np.complex64, 1 + 2j)]
)
def test_named_ops(element, dtype, unit):
    rng = np.random.default_rng(0)
    a, b, c = ((rng.integers(-5, 5, s) * unit).astype(dtype) for s in [(5, 7), (7, 19), (5, 19)])
    np.testing.assert_array_equal(compiled(MATMUL, element)(a, b, c), a @ b + c)


@pytest.mark.parametrize(("element", "dtype"), [("f16", "float16"), ("bf16", "bfloat16")])
def test_each_op_on_halves_is_rounded(element, dtype):
    pytest.importorskip("ml_dtypes")
    a, b = np.random.default_rng(0).standard_normal((2, 37)).astype(dtype)
    want = compiled(ROUNDING, element, target="interpreter")(a, b)
    assert compiled(ROUNDING, element)(a, b).tobytes() == want.tobytes()

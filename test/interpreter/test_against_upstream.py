"""Each program in programs/ must print in the interpreter what upstream's compiled code prints."""

import re
import subprocess
from pathlib import Path

import pytest

from irkit.dialects import func
from irkit.interpreter import run_function
from irkit.ir import verify
from irkit.syntax import parse_module

PROGRAMS = Path(__file__).parent / "programs"

LOWERING = """
    one-shot-bufferize lower-vector-multi-reduction
    convert-linalg-to-loops convert-vector-to-scf expand-strided-metadata lower-affine arith-expand
    convert-complex-to-standard convert-scf-to-cf convert-vector-to-llvm convert-to-llvm
    reconcile-unrealized-casts
"""


def words(text):
    """Numbers are rounded, and the spaces around brackets do not count."""
    return [
        word if word in "(),\n" else f"{float(word):.4e}" if "." in word else word
        for word in re.findall(r"[(),\n]|[^\s(),]+", text)
    ]


@pytest.mark.parametrize("name", ["buffers", "numbers", "tensors", "vectors"])
def test_prints_what_upstream_prints(name, mlir_opt, capsys):
    path, tools = PROGRAMS / f"{name}.mlir", Path(mlir_opt).resolve().parent
    flags = [f"--{pass_}" for pass_ in LOWERING.split()]
    library = f"--transform-preload-library=transform-library-paths={PROGRAMS / 'decompose.mlir'}"
    lowered = subprocess.check_output([mlir_opt, path, library, "--transform-interpreter", *flags])
    runtime = next((tools.parent / "lib").glob("libmlir_c_runner_utils.so*"))
    runner = [tools / "mlir-runner", "--entry-point-result=void", f"--shared-libs={runtime}"]
    expected = subprocess.check_output(runner, input=lowered).decode()

    module = parse_module(path.read_text())
    verify(module)
    run_function(module.walk(func.Func)[0], [])
    assert expected
    assert words(capsys.readouterr().out) == words(expected)

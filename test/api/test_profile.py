"""`Compiled.profile` and `irkit-run --profile`. Times vary, so only their relations are checked."""

import numpy as np
import pytest

import irkit
from irkit.cli import run

TWO_LAYERS = """
func.func @main(%x: tensor<ROWSx64xf32>, %w: tensor<64x64xf32>) -> tensor<ROWSx64xf32> {
  %0 = "tf.MatMul"(%x, %w) : (tensor<ROWSx64xf32>, tensor<64x64xf32>) -> tensor<ROWSx64xf32> loc("first")
  %1 = "tf.MatMul"(%0, %w) : (tensor<ROWSx64xf32>, tensor<64x64xf32>) -> tensor<ROWSx64xf32> loc("second")
  return %1 : tensor<ROWSx64xf32>
}
"""  # noqa: E501
X, W = np.ones((32, 64), np.float32), np.eye(64, dtype=np.float32)


@pytest.fixture
def model(tmp_path):
    def write(rows="32"):
        (tmp_path / "model.mlir").write_text(TWO_LAYERS.replace("ROWS", rows))
        return tmp_path / "model.mlir"

    return write


def test_equal_layers_share_a_row(model):
    compiled = irkit.compile(model(), options=irkit.Options(profile=True))
    np.testing.assert_array_equal(compiled(X, W), X)
    profile = compiled.profile(X, W, seconds=0)
    (kernel,) = profile.kernels
    assert (set(kernel.nodes), kernel.calls) == ({"first", "second"}, 2)
    assert kernel.operations == 2 * (2 * 32 * 64 * 64)
    assert kernel.bytes == 2 * (2 * X.nbytes + W.nbytes)
    assert 0 < kernel.seconds < profile.seconds
    assert kernel.share_of_limit > 0
    assert kernel.name in compiled.source


def test_dynamic_sizes_are_timed_but_not_counted(model):
    compiled = irkit.compile(model("?"), options=irkit.Options(profile=True, cpu="plain"))
    profile = compiled.profile(X, W, seconds=0)
    assert all(each.seconds > 0 and each.share_of_limit is None for each in profile.kernels)
    assert "?" in str(profile)


def test_other_code_has_no_timers(model):
    compiled = irkit.compile(model())
    assert "timer" not in compiled.source
    with pytest.raises(irkit.CompileError, match=r"Options\(profile=True\)"):
        compiled.profile(X, W)


def test_run_prints_a_table(model, capsys):
    assert run.main([str(model()), "--profile"]) == 0
    head, row, outside, whole = capsys.readouterr().out.splitlines()[-4:]
    assert "GFLOP/s" in head and "first" in row and "second" in row
    assert "outside kernels" in outside and "100.0%" in whole

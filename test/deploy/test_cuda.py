"""Libraries for CUDA: built by nvcc, and run against the emulator."""

import shlex

import numpy as np
import pytest
from cuda_code import nvcc_or_skip
from exported import PROGRAMS, assert_example_is_right, export, shell

from irkit.runtime import emulator
from irkit.runtime.cuda.toolchain import library_search

SUM = """
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %c = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  %y = arith.addf %x, %c : tensor<4xf32>
  return %y : tensor<4xf32>
}"""

ON_DEVICE = """
#include "sum/sum.cu"
int main() {
  float *x, *y, host[4] = {10, 20, 30, 40};
  cudaMalloc((void **)&x, sizeof host), cudaMalloc((void **)&y, sizeof host);
  cudaMemcpy(x, host, sizeof host, cudaMemcpyHostToDevice);
  irkit_context context = {};
  if (sum_run_on_device(&context, x, y) || sum_wait(&context)) return 1;
  cudaMemcpy(host, y, sizeof host, cudaMemcpyDeviceToHost);
  printf("%g %g", host[0], host[3]);
}"""

EMULATING = f"g++ {shlex.join(emulator.COMPILER_FLAGS)} -O0"


@pytest.mark.parametrize(
    ("program", "argument"),
    [("counter", np.int32(1)), ("positives", np.float32([[1, 2, -3], [-4, -5, 6]]))],
)
def test_state_and_open_sizes_in_the_emulator(tmp_path, need, program, argument):
    need("g++")
    export(program, tmp_path, "--target=cuda")
    shell(f"cc -c main.c && {EMULATING} -c model.cu && g++ main.o model.o", tmp_path)
    assert_example_is_right(PROGRAMS / f"{program}.mlir", tmp_path, [argument], "./a.out")


def test_arrays_may_stay_on_the_device(tmp_path, need):
    need("g++")
    (tmp_path / "sum.mlir").write_text(SUM)
    (tmp_path / "user.cu").write_text(ON_DEVICE)
    flags = "--target=cuda", "--name=sum", "--weights=embedded"
    export(tmp_path / "sum.mlir", tmp_path / "sum", *flags)
    assert shell(f"{EMULATING} user.cu && ./a.out", tmp_path) == "11 44"


def test_the_makefile_builds_with_nvcc(tmp_path):
    nvcc = nvcc_or_skip()
    export("counter", tmp_path, "--target=cuda", "--gpu=sm_90")
    shell(f"make NVCC={nvcc.command[0]} LDFLAGS='{' '.join(library_search(nvcc))}'", tmp_path)
    said = shell("CUDA_VISIBLE_DEVICES= ./model_example 2>&1 || true", tmp_path)
    assert said == "error: this machine cannot run code for sm_90\n"

"""The pool that stands in for OpenMP's runtime, and building a library from several files."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from importlib import resources
from pathlib import Path

import numpy as np
import pytest
from lowered_code import native
from small_models import parsed

import irkit
from irkit.codegen.c import pieces
from irkit.runtime import library
from irkit.runtime.threads import threading_for
from irkit.runtime.toolchain import Compiler

COUNT = """
func.func @main(%counts: memref<?x?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %one = arith.constant 1 : i32
  %rows = memref.dim %counts, %c0 : memref<?x?xi32>
  %columns = memref.dim %counts, %c1 : memref<?x?xi32>
  loop.parallel (%i, %j) = (%c0, %c1) to (%rows, %columns) step (%c1, %c3) {
    %old = memref.load %counts[%i, %j] : memref<?x?xi32>
    %new = arith.addi %old, %one : i32
    memref.store %new, %counts[%i, %j] : memref<?x?xi32>
    loop.reduce
  }
  return
}
"""

# Runs of very different lengths, so that one thread has to help the other.
RUNS = """
func.func @main(%counts: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %one = arith.constant 1 : i32
  %size = memref.dim %counts, %c0 : memref<?xi32>
  loop.parallel (%run) = (%c0) to (%c3) step (%c1) {
    %first = affine.min affine_map<(d0)[s0] -> (d0 * 2, s0)>(%run)[%size]
    %short = affine.min affine_map<(d0)[s0] -> (d0 * 2 + 2, s0)>(%run)[%size]
    %is_last = arith.cmpi ugt, %run, %c1 : index
    %end = arith.select %is_last, %size, %short : index
    loop.for %i = %first to %end step %c1 {
      %old = memref.load %counts[%i] : memref<?xi32>
      %new = arith.addi %old, %one : i32
      memref.store %new, %counts[%i] : memref<?xi32>
    } {irkit.tasks}
    loop.reduce
  }
  return
}
"""


def test_each_task_of_a_run_is_taken_once():
    count = native(parsed(RUNS), threads=3)
    assert "FOR_TASKS(k" in count.source.text
    for size in 0, 1, 5, 100_000:
        counts = np.zeros(size, np.int32)
        for _ in range(20):
            count([counts])
        assert (counts == 20).all()


@pytest.mark.parametrize("compiler", ["default", "clang"])
def test_each_iteration_runs_once(compiler, request, monkeypatch):
    if compiler == "clang":
        monkeypatch.setenv("CC", request.getfixturevalue("clang"))
    count = native(parsed(COUNT), threads=3)

    def is_right(shape):
        counts = np.zeros(shape, np.int32)
        for _ in range(20):
            count([counts])
        return (counts == 20 * (np.arange(shape[1]) % 3 == 1)).all()

    shapes = [(rows, columns) for rows in (0, 1, 2, 7, 33, 1000) for columns in (0, 1, 2, 5, 300)]
    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(is_right, shapes))


@pytest.mark.parametrize("spins", [0, 2000])
def test_the_pool_with_more_threads_than_this_machine_has(tmp_path, spins):
    threading = threading_for(compiler := Compiler.find())
    if not threading.pool:
        pytest.skip("the pool needs Linux and GCC")
    pool = resources.files("irkit.runtime") / "threads.c"
    headers = resources.files("irkit.codegen.c")
    sources = Path(__file__).with_name("stress_threads.c"), pool
    flags = "-O1", f"-I{headers}", f"-DSPINS={spins}", "-Wall", "-Werror", *threading.flags
    subprocess.run([*compiler.command, *flags, *sources, "-o", tmp_path / "stress"], check=True)
    subprocess.run([tmp_path / "stress"], check=True, timeout=120)


def test_a_library_from_several_files(monkeypatch):
    counts, build = [], Compiler.build
    monkeypatch.setattr(pieces, "MIN_FILE_CHARACTERS", 1)
    monkeypatch.setattr(library, "usable_cores", lambda: 3)
    monkeypatch.setattr(Compiler, "build", lambda *a: counts.append(len(a[1])) or build(*a))
    module = parsed("""
        func.func @main(%x: tensor<?x9xf32>, %w: tensor<9x9xf32>) -> tensor<?x9xf32> {
          %0 = "tf.MatMul"(%x, %w) : (tensor<?x9xf32>, tensor<9x9xf32>) -> tensor<?x9xf32>
          %1 = "tf.Softmax"(%0) : (tensor<?x9xf32>) -> tensor<?x9xf32>
          return %1 : tensor<?x9xf32>
        }""")
    compiled = irkit.compile(module, options=irkit.Options(threads=1, profile=True))
    assert counts == [3]
    x = np.eye(9, dtype=np.float32)
    np.testing.assert_allclose(compiled(x, x), np.exp(x) / (np.e + 8), rtol=1e-6)

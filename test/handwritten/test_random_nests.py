"""Whatever the loop passes agree to do to a random nest must leave its buffers as they were."""

import random

import numpy as np
import pytest

from irkit.interpreter import run_function
from irkit.ir.symbols import symbols_of
from irkit.rewrite import run_pipeline
from irkit.syntax import parse_module, print_op

TYPE = "memref<24x24xi32>"


def subscripts(rng):
    def subscript(own, other):
        return f"%{own} * {rng.choice([1, 1, 1, 2, -1, 0])} + %{other} * {rng.choice([0, 0, 0, 1])}"

    offsets = [rng.choice([7, 7, 8]) for _ in range(2)]
    return f"{subscript('i', 'j')} + {offsets[0]}, {subscript('j', 'i')} + {offsets[1]}"


def nest(rng, bounds):
    """An update that tells apart any two orders of the iterations which touch an element."""
    source, target = (rng.choice(["%x", "%x", "%y"]) for _ in range(2))
    return f"""
    affine.for %i = {bounds[0]} {{
      affine.for %j = {bounds[1]} {{
        %old = affine.load {source}[{subscripts(rng)}] : {TYPE}
        %place = affine.apply affine_map<(i, j) -> (i * 7 + j)>(%i, %j)
        %term = arith.index_cast %place : index to i32
        %scaled = arith.muli %old, %three : i32
        %new = arith.addi %scaled, %term : i32
        affine.store %new, {target}[{subscripts(rng)}] : {TYPE}
      }}
    }}"""


def program(seed):
    rng = random.Random(seed)
    bounds = [rng.choice(["0 to 5", "1 to 6 step 2", "0 to %n"]) for _ in range(2)]
    return f"""
    func.func @main(%x: {TYPE}, %y: {TYPE}, %n: index) {{
      %three = arith.constant 3 : i32
      {nest(rng, bounds)}
      {nest(rng, bounds)}
      return
    }}"""


def outcome(module):
    buffers = np.arange(2 * 24 * 24, dtype=np.int32).reshape(2, 24, 24)
    run_function(symbols_of(module)["main"], [*buffers, np.int64(5)])
    return buffers


@pytest.mark.parametrize(
    "pipeline",
    [
        "loop-interchange{order=1,0}",
        "loop-tile{sizes=2,3}",
        "loop-fuse",
        "loop-tile{sizes=3},loop-peel,loop-unroll{factor=2}",
    ],
)
def test_the_buffers_end_up_the_same(pipeline):
    changed = 0
    for seed in range(60):
        module = parse_module(program(seed))
        expected = outcome(module)
        run_pipeline(module, "builtin.module(lower-affine,loop-invariant-code-motion,cse)")
        before = print_op(module)
        run_pipeline(module, f"builtin.module({pipeline})")
        changed += print_op(module) != before
        np.testing.assert_array_equal(outcome(module), expected, f"seed {seed}")
    assert changed >= 10


def test_only_independent_iterations_get_threads():
    launches = 0
    for seed in range(60):
        module = parse_module(program(seed))
        expected = outcome(module)
        passes = "lower-affine,gpu-parallelize-loops,convert-parallel-loops-to-gpu"
        run_pipeline(module, f"builtin.module({passes})")
        launches += print_op(module).count("gpu.launch")
        np.testing.assert_array_equal(outcome(module), expected, f"seed {seed}")
    assert launches >= 10

"""What `lower-to-cuda` makes of whole programs gives the interpreter's answers on the emulator."""

import numpy as np
import pytest
from cuda_code import program
from small_models import COUNTER, parsed

import irkit
from irkit.dialects import memref
from irkit.dialects.gpu.host import LaunchFunc, Memcpy
from irkit.ir.elements import dtype_of
from irkit.ir.symbols import symbols_of
from irkit.rewrite import run_pipeline
from irkit.runtime.emulator import Emulator
from irkit.syntax import parse_module

RANDOM = np.random.default_rng(0)


def whole_numbers(*shape, below=9, dtype=np.float32):
    """Their sums are exact in any order."""
    return RANDOM.integers(0, below, shape).astype(dtype)


def function(name):
    module = program("tensorflow")
    for other in module.children():
        if other.sym_name != name:
            other.erase()
    return module


def check(module, *calls):
    """Threads also run backwards, so that a result cannot rest on their order."""
    reference = irkit.compile(module, target="interpreter")
    compiled = irkit.compile(module, target="cuda-emulator")
    for arguments in calls:
        expected = reference(*arguments)
        np.testing.assert_equal(compiled(*arguments), expected)
        with Emulator(compiled.runner.library).in_reverse():
            np.testing.assert_equal(compiled(*arguments), expected)
    return compiled


def test_control_flow_that_depends_on_data():
    calls = ([whole_numbers(size, below=99, dtype=np.int32)] for size in (0, 1, 300))
    check(function("collatz"), *calls)


def test_a_size_that_depends_on_data():
    calls = ([whole_numbers(*shape, below=2, dtype=bool)] for shape in ((0, 3), (7, 9)))
    check(function("where"), *calls)


def test_scatters_that_collide():
    x, at, rows = (
        whole_numbers(6, 5),
        whole_numbers(90, 1, below=5, dtype=np.int32),
        whole_numbers(90, 5),
    )
    compiled = check(function("scatters"), [x, at, rows], [x, at[:0], rows[:0]])
    assert "atomic" in compiled.source
    with pytest.raises(irkit.ExecutionError, match="out of range"):
        compiled(x, at + 1000, rows)


def test_sorts_keep_ties_in_order():
    x = whole_numbers(3, 37)
    x[0, 5] = np.nan
    check(function("ranks"), [x, whole_numbers(1500, dtype=np.int32)])


def test_state_lasts_and_survives_an_error():
    compiled = irkit.compile(parsed(COUNTER), target="cuda-emulator")
    assert compiled([2, 4], [1, 2]).tolist() == [2, 52]
    with pytest.raises(irkit.ExecutionError, match="division by zero"):
        compiled([1, 1], [1, 0])
    assert compiled([0, 0], [1, 1]).tolist() == [2, 104]


def test_every_type_passes_between_kernels_and_to_the_host():
    """Each loop is the host's. It carries one element, which it passes to a function of its own."""
    names = [
        "i1",
        "i8",
        "i16",
        "i32",
        "i64",
        "f16",
        "bf16",
        "f32",
        "f64",
        "complex<f32>",
        "complex<f64>",
    ]
    add = {"i": "arith.addi", "f": "arith.addf", "b": "arith.addf", "c": "complex.add"}
    types = [f"tensor<70x{name}>" for name in names]
    loops = "".join(
        f"""
        %y{i}:2 = loop.for %i = %c0 to %c2 step %c1
            iter_args(%y = %x{i}, %term = %first{i}) -> ({type}, {name}) {{
          %sum = linalg.map ins(%y : {type}) outs(%y : {type}) (%old: {name}, %_: {name}) {{
            %new = {add[name[0]]} %old, %term : {name}
            linalg.yield %new : {name}
          }}
          %element = tensor.extract %sum[%c1] : {type}
          %next = func.call @same{i}(%element) : ({name}) -> {name}
          loop.yield %sum, %next : {type}, {name}
        }}"""
        for i, (name, type) in enumerate(zip(names, types, strict=True))
    )
    callees = "".join(
        f"func.func private @same{i}(%x: {name}) -> {name} attributes {{no_inline}} "
        f"{{ return %x : {name} }}"
        for i, name in enumerate(names)
    )
    module = parse_module(f"""{callees}
        func.func @main({", ".join(f"%x{i}: {type}" for i, type in enumerate(types))})
            -> ({", ".join(types)}) {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %c2 = arith.constant 2 : index
          {" ".join(f"%first{i} = tensor.extract %x{i}[%c0] : {t}" for i, t in enumerate(types))}
          {loops}
          return {", ".join(f"%y{i}#0" for i in range(len(types)))} : {", ".join(types)}
        }}""")
    elements = [x.shaped_type.element for x in symbols_of(module)["main"].arguments]
    check(module, [(np.arange(70) % 5 + 1).astype(dtype_of(element)) for element in elements])


def test_a_kernel_for_tensor_cores_is_left_as_it_was_written():
    check(program("tensor_cores"), [whole_numbers(16, 16, dtype=np.float16) for _ in "ab"])


def test_the_host_touches_no_buffer_and_waits_only_for_what_it_needs():
    module = program("tensorflow")
    run_pipeline(module, "builtin.module(lower-to-cuda)")
    functions = symbols_of(module)
    for name, waits in {"collatz": 2, "where": 1, "scatters": 0, "ranks": 0}.items():
        accesses = [
            op for op in functions[name].walk() if isinstance(op, memref.Load | memref.Store)
        ]
        assert all(op.memref.defined_by(memref.Alloca) for op in accesses)
        assert (
            sum(bool(op.target.defined_by(memref.Alloca)) for op in functions[name].walk(Memcpy))
            == waits
        )


def test_no_kernel_is_passed_more_than_cuda_allows():
    count = 600
    stores = " ".join(f"memref.store %value, %x{i}[] : memref<f32>" for i in range(count))
    buffers = ", ".join(f"%x{i}: memref<f32>" for i in range(count))
    module = parse_module(f"func.func @main(%value: f32, {buffers}) {{ {stores} return }}")
    run_pipeline(module, "builtin.module(gpu-offload-sequential-code,gpu-kernel-outlining)")
    passed = [len(op.arguments) for op in module.walk(LaunchFunc)]
    assert sum(passed) > count
    assert max(passed) * 8 <= 4096

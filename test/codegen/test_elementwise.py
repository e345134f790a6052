"""Every elementwise op, on every type, against the interpreter."""

import platform
import re
import subprocess
from functools import partial

import numpy as np
import pytest
from elementwise_ops import FLOATS, INTEGERS, OPS, cast, check_all_ops
from lowered_code import mapping, native

from irkit.codegen import emit_c
from irkit.dialects import arith, math
from irkit.ir import Trait
from irkit.ir.types import (
    bf16,
    f32,
    f64,
    i8,
    i16,
    i32,
    i64,
    index,
)
from irkit.runtime.toolchain import ISA_FLAGS, Compiler
from irkit.targets.cpu import TARGETS

# Scalars, one lane, spare lanes, and vectors that are narrower and wider than a register.
BUILDS = [
    ("cc", "generic", 0),
    ("cc", "generic", 3),
    ("cc", "avx2", 1),
    ("cc", "avx2", 8),
    ("cc", "avx512", 10),
    ("clang", "generic", 0),
    ("clang", "avx2", 6),
    ("clang", "avx512", 16),
]


@pytest.mark.slow
@pytest.mark.sweep(one_in=3)
@pytest.mark.parametrize("element", [*FLOATS, *INTEGERS, index], ids=str)
@pytest.mark.parametrize(("compiler", "isa", "lanes"), BUILDS)
def test_ops_agree_with_the_interpreter(compile_strictly, compiler, isa, lanes, element):
    compile_strictly(compiler, isa)
    check_all_ops(element, lanes, partial(native, isa=isa))


@pytest.mark.slow
@pytest.mark.sweep(one_in=2)
@pytest.mark.parametrize("lanes", [0, 2])
def test_no_op_has_undefined_behaviour(compile_strictly, capfd, lanes):
    compile_strictly("cc", flags="-fsanitize=undefined,float-cast-overflow")
    build = partial(native, isa="generic")
    tried = set().union(*(check_all_ops(each, lanes, build) for each in (*FLOATS, i16, i32, i64)))
    assert "runtime error" not in capfd.readouterr().err
    assert tried >= {op for op in OPS if Trait.ELEMENTWISE in op.traits}


@pytest.mark.parametrize("compiler", ["cc", "clang"])
def test_code_for_wide_vectors_is_right_without_their_flags(
    compile_strictly, monkeypatch, compiler
):
    compile_strictly(compiler)
    monkeypatch.setattr("irkit.runtime.library.host_isas", lambda: ["avx512"])
    monkeypatch.setattr("irkit.runtime.toolchain.ISA_FLAGS", {"avx512": ()})
    check_all_ops(f32, 10, partial(native, isa="avx512"))


@pytest.mark.parametrize("lanes", [0, 8])
@pytest.mark.parametrize("compiler", ["cc", "clang"])
def test_the_file_itself_keeps_products_and_sums_apart(
    compile_strictly, monkeypatch, compiler, lanes
):
    compile_strictly(compiler, "avx2")
    monkeypatch.setattr("irkit.runtime.toolchain._FLAGS", ("-O2", "-fPIC", "-shared"))

    def body(b, x, y):
        return [b.value(arith.SubF, b.value(arith.MulF, x, x), y), b.value(math.Fma, x, x, y)]

    x = np.full(8, 1 + 2**-12, np.float32)
    function = native(mapping([f32, f32], 8, lanes, body), "avx2")
    assert (function([x, x * x])[0] == 0).all()
    assert (function([x, -(x * x)])[1] == 2**-24).all()


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the instructions are x86's")
@pytest.mark.parametrize(("isa", "register"), [("avx2", "ymm"), ("avx512", "zmm")])
@pytest.mark.parametrize(
    ("op", "source", "target", "instruction"),
    [
        (arith.ExtSI, i8, i16, "vpmovsxbw"),
        (arith.ExtUI, i32, i64, "vpmovzxdq"),
        (arith.ExtF, bf16, f32, "vpmovzxwd"),
        (arith.ExtF, f32, f64, "vcvtps2pd"),
        (arith.SIToFP, i32, f64, "vcvtdq2pd"),
    ],
)
def test_a_whole_register_is_widened_at_once(isa, register, op, source, target, instruction):
    lanes = TARGETS[isa].lanes(target)
    module = mapping([source], 1024, lanes, lambda b, x: [cast(b, op, x, target)])
    assert re.search(rf"{instruction}\s.*%{register}\d+", assembly_of(module, isa))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the instructions are x86's")
@pytest.mark.parametrize(
    ("isa", "lanes", "type", "operand"),
    [
        ("avx2", 32, i8, r"b\s.*%ymm"),
        ("avx2", 8, i16, r"w\s.*%xmm"),
        ("avx2", 8, i32, r"d\s.*%ymm"),
        ("avx512", 64, i8, r"b\s.*%zmm"),
        ("avx512", 32, i16, r"w\s.*%zmm"),
        ("avx512", 16, i32, r"d\s.*%zmm"),
        ("avx512", 8, i64, r"q\s.*%zmm"),
        ("avx512", 4, i64, r"q\s.*%ymm"),
    ],
)
def test_the_extremum_of_integers_is_one_instruction(isa, lanes, type, operand):
    ops = arith.MaxSI, arith.MinSI, arith.MaxUI, arith.MinUI
    module = mapping([type, type], 1024, lanes, lambda b, x, y: [b.value(op, x, y) for op in ops])
    assembly = assembly_of(module, isa)
    for name in "vpmaxs", "vpmins", "vpmaxu", "vpminu":
        assert re.search(name + operand, assembly)


def assembly_of(module, isa):
    TARGETS[isa].attach(module)
    command = [*Compiler.find().command, "-O2", *ISA_FLAGS[isa], "-S", "-o-", "-xc", "-"]
    return subprocess.check_output(command, input=emit_c(module).text, text=True)

"""Building and running IR that is already at the level of the CUDA emitter."""

from pathlib import Path

import pytest

from irkit.codegen.cuda import emit_cuda
from irkit.dialects.builtin import Module
from irkit.ir import CompileError, verify
from irkit.runtime.cuda import DeviceFunction, build_for_emulator, find_nvcc
from irkit.runtime.toolchain import Compiler
from irkit.syntax import parse_module

PROGRAMS = Path(__file__).with_name("cuda") / "programs"


def program(name: str) -> Module:
    path = PROGRAMS / f"{name}.mlir"
    return parse_module(path.read_text(), str(path))


def emulated(module: Module) -> DeviceFunction:
    verify(module)
    source = emit_cuda(module, embed_weights=False)
    return DeviceFunction(source, "irkit_run_main", build_for_emulator(source))


def nvcc_or_skip() -> Compiler:
    try:
        return find_nvcc()
    except CompileError:
        pytest.skip("needs nvcc")

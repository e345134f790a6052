"""What the emulator shows about the kernels that the schedules make."""

import importlib
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import irkit
from irkit.api.cuda import lower_to_cuda
from irkit.runtime.cuda import DeviceFunction, build_for_emulator
from irkit.runtime.emulator import Emulator
from irkit.syntax import parse_module

pytestmark = pytest.mark.skipif(not shutil.which("c++"), reason="there is no C++ compiler")

SWEEPS = ["elementwise", "sum_rows", "sum_columns", "sum_all", "softmax", "layer_norm"]
PRODUCTS = ["gemm_f32", "convolution_f32", "gemm_f16"]
WITH_BARRIERS = ["sum_all", "transpose", "gemm_f32"]


@pytest.fixture(scope="module")
def emulate():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2] / "tools")
        workloads = importlib.import_module("gpu_workloads").SMALL

    def emulate(names, edit=lambda text: text):
        """The emulator, and what runs a workload on it. They share a file, to save on builds."""
        texts = (workloads[name].text().replace("@main", f"@{name}") for name in names)
        source = lower_to_cuda(parse_module("".join(texts)), irkit.Options())
        library = build_for_emulator(replace(source, text=edit(source.text)))

        def run(name):
            return DeviceFunction(source, f"irkit_run_{name}", library)(workloads[name].inputs())

        return Emulator(library), run

    return emulate


@pytest.fixture(scope="module")
def unedited(emulate):
    return emulate([*SWEEPS, "transpose", *PRODUCTS])


@pytest.fixture(scope="module")
def without_barriers(emulate):
    return emulate(WITH_BARRIERS, lambda text: text.replace("__syncthreads();", ""))


@pytest.mark.parametrize("name", WITH_BARRIERS)
def test_a_removed_barrier_is_caught(without_barriers, name):
    emulator, run = without_barriers
    emulator.clear_fault()
    with pytest.raises(irkit.ExecutionError, match=r"race: .* with no barrier in between"):
        run(name)


def test_an_access_out_of_range_is_caught(emulate):
    _, run = emulate(
        ["elementwise"], lambda text: re.sub(r"&arg\d+\[", r"\g<0>4 + ", text, count=1)
    )
    with pytest.raises(irkit.ExecutionError, match=r"out of range: it reads .* of `arg\d+`"):
        run("elementwise")


def accesses_of(unedited, name):
    emulator, run = unedited
    with emulator.recording() as accesses:
        run(name)
    return accesses


@pytest.mark.parametrize("name", [*SWEEPS, "transpose", *PRODUCTS])
def test_global_accesses_are_coalesced(unedited, name):
    accesses = [each for each in accesses_of(unedited, name) if not each.is_shared]
    # A tensor core leaves eight halves of a row in a warp, which fill half of a sector.
    least_for_writes = 0.5 if name == "gemm_f16" else 1
    assert min(each.efficiency for each in accesses if not each.is_write) == 1
    assert min(each.efficiency for each in accesses if each.is_write) >= least_for_writes


def test_an_elementwise_kernel_moves_16_bytes_a_thread(unedited):
    assert {each.bytes / each.requests for each in accesses_of(unedited, "elementwise")} == {
        32 * 16
    }


@pytest.mark.parametrize("name", ["transpose", *PRODUCTS])
def test_shared_tiles_are_read_without_bank_conflicts(unedited, name):
    accesses = accesses_of(unedited, name)
    assert {each.efficiency for each in accesses if each.is_shared and not each.is_write} == {1}


@pytest.mark.parametrize("name", [*SWEEPS, "transpose", *PRODUCTS])
def test_the_order_of_threads_changes_no_bit(unedited, name):
    emulator, run = unedited
    (forwards,) = run(name)
    with emulator.in_reverse():
        assert run(name)[0].tobytes() == forwards.tobytes()

"""The targets `cuda` and `cuda-emulator`. They run the same text, and differ in what builds it."""

from __future__ import annotations

import os
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from irkit.api import cache
from irkit.api.compiled import Compiled
from irkit.api.dumps import dump
from irkit.api.executables.base import Executable
from irkit.api.lowering import lower
from irkit.api.options import Options
from irkit.ir import Op
from irkit.ir.diagnostics import ExecutionError
from irkit.ir.digests import digest

if TYPE_CHECKING:  # the functions import these, so that other targets start faster
    from irkit.codegen.cuda import CudaSource
    from irkit.runtime.cuda.arrays import DeviceArray

# Long enough for the device's clock to be exact, and for its frequency to settle.
_TIMED_SECONDS = 0.1
_MAX_TIMED_CALLS = 10_000

__all__ = ["time_on_device", "to_device"]


def lower_to_cuda(module: Op, options: Options) -> CudaSource:
    """Lower the module in place, and print it with its weights apart."""
    from irkit.codegen.cuda import emit_cuda
    from irkit.passes.pipelines import LowerToCuda

    pipeline = LowerToCuda(
        gpu=options.gpu,
        experimental_kernels=options.experimental_kernels,
        tf32=options.tf32,
        fast_math=options.fast_math,
        fold_scales=options.fold_scales,
        weights=options.weights,
        schedules=os.fspath(options.schedules or ""),
    )
    lower(module, [pipeline], options, code_file := "model.cu")
    source = emit_cuda(module, embed_weights=False)
    dump(options, code_file, source.text)
    return source


def for_gpu(target: str, module: Op, entry: str, options: Options) -> Executable:
    from irkit.api.executables.device import Device
    from irkit.runtime.cuda.toolchain import build_for_emulator, build_for_gpu, find_tools

    is_emulated = target != "cuda"
    _, architecture = find_tools(options.gpu, options.device, is_emulated)
    model = (digest(module), entry) if options.cache else None
    key_now = partial(cache.key_for, model, options, target)
    if found := cache.find(key := key_now(), options.device):
        return found
    if options.experimental_kernels and not options.gpu and architecture == "sm_90":
        architecture = "sm_90a"  # the same GPU, with wgmma
    source = lower_to_cuda(module, replace(options, gpu=architecture))
    library = (build_for_emulator if is_emulated else build_for_gpu)(source)
    built = Device(source, entry, library, options.device)
    if cache.may_keep(key, key_now):
        cache.keep(key, built)
    return built


def to_device(compiled: Compiled, array: Any) -> DeviceArray:
    """A copy of an array on the function's GPU, for a program that has no library of GPU arrays."""
    from irkit.api.executables.device import Device

    for function in compiled.runner.natives():
        if isinstance(function, Device):
            return function.upload(np.asarray(array))
    raise ExecutionError("the function has no code for a GPU, or none before its first call")


def time_on_device(compiled: Compiled, *arguments: Any) -> float:
    """The seconds that a call takes while its arguments and results stay on the device.

    It is the mean of many calls in a row, by the device's own clock. State is left as it was.
    """
    function = compiled.runner
    function.time(arguments, 2)  # loads the kernels, and records their graph
    calls = int(min(_TIMED_SECONDS / max(function.time(arguments, 1), 1e-9), _MAX_TIMED_CALLS)) + 1
    return function.time(arguments, calls) / calls

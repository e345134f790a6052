"""The targets `cuda` and `cuda-emulator`. They run the same text, and differ in what builds it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NoReturn

from irkit.api.compiled import Compiled
from irkit.api.lowering import dump, lower
from irkit.api.options import Options
from irkit.api.state import Stateful
from irkit.ir import CompileError, Op
from irkit.ir.diagnostics import ExecutionError

if TYPE_CHECKING:  # the functions import these, so that other targets start faster
    import ctypes

    from irkit.codegen.cuda import CudaSource

# Long enough for the device's clock to be exact, and for its frequency to settle.
_TIMED_SECONDS = 0.1
_MAX_TIMED_CALLS = 10_000

__all__ = ["time_on_device"]


def lower_to_cuda(module: Op, options: Options) -> CudaSource:
    """Lower the module in place, and print it with its weights apart."""
    from irkit.codegen.cuda import emit_cuda
    from irkit.passes.pipelines import LowerToCuda

    if options.profile:
        raise CompileError("only code for the CPU can be profiled; for CUDA, use Nsight Systems")
    pipeline = LowerToCuda(
        gpu=options.gpu, fast_math=options.fast_math, fold_scales=options.fold_scales
    )
    lower(module, [pipeline], options)
    source = emit_cuda(module, embed_weights=False)
    dump(options, "model.cu", source.text)
    return source


def for_cuda(module: Op, entry: str, options: Options) -> Compiled:
    """With a named architecture the code is built even where it cannot run, and a call says so."""
    from irkit.runtime.cuda import NoGpuError, build_for_gpu, find_nvcc, present_architecture

    architecture, missing, no_gpu = options.gpu, [], None
    try:
        find_nvcc()
    except CompileError as error:
        missing.append(error.diagnostic.message)
    try:
        present = present_architecture()
        architecture = architecture or present
    except NoGpuError as error:
        no_gpu = str(error)
        missing += [] if architecture else [no_gpu]
    if missing:
        hint = "the target 'cuda-emulator' needs neither the toolkit nor a GPU"
        raise CompileError(f"cannot compile for 'cuda': {', and '.join(missing)} ({hint})")
    source = lower_to_cuda(module, replace(options, gpu=architecture))
    compiled = _loaded(source, entry, build_for_gpu(source))
    if no_gpu:
        compiled.runner = _Unrunnable(f"cannot run code for {architecture}: {no_gpu}")
    return compiled


def for_cuda_emulator(module: Op, entry: str, options: Options) -> Compiled:
    from irkit.runtime.cuda import build_for_emulator

    source = lower_to_cuda(module, options)
    return _loaded(source, entry, build_for_emulator(source))


def _loaded(source: CudaSource, entry: str, library: ctypes.CDLL) -> Compiled:
    from irkit.runtime.cuda import DeviceFunction

    symbol = next(symbol for symbol, each in source.entry_points.items() if each.name == entry)
    function = DeviceFunction(source, symbol, library)
    return Compiled(function.signature, function, source.text)


@dataclass(frozen=True)
class _Unrunnable:
    reason: str

    def __call__(self, arguments: Sequence[Any]) -> NoReturn:
        raise ExecutionError(self.reason)


def time_on_device(compiled: Compiled, *arguments: Any) -> float:
    """The seconds that a call takes while its arguments and results stay on the device.

    It is the mean of many calls in a row, by the device's own clock. State is left as it was.
    """
    from irkit.runtime.cuda import DeviceFunction

    function = compiled.runner
    if isinstance(function, Stateful):
        arguments += tuple(variable.value for variable in function.variables())
        function = function.compiled.runner
    if isinstance(function, _Unrunnable):
        function(arguments)
    if not isinstance(function, DeviceFunction):
        raise ExecutionError("only a function that is compiled for CUDA as a whole can be timed so")
    function.time(arguments, 1)  # loads the kernels
    calls = int(min(_TIMED_SECONDS / max(function.time(arguments, 1), 1e-9), _MAX_TIMED_CALLS)) + 1
    return function.time(arguments, calls) / calls

"""What `irkit.compile` does with a module, for each target."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from irkit.api import reuse
from irkit.api.compiled import Compiled
from irkit.api.cuda import for_cuda, for_cuda_emulator
from irkit.api.lowering import dump, lower
from irkit.api.options import Options
from irkit.api.progress import progress
from irkit.api.sources import public_functions
from irkit.codegen import CSource, emit_c, signature_of
from irkit.codegen.summaries import summarize
from irkit.dialects import func
from irkit.ir import Op
from irkit.ir.digests import digest
from irkit.ir.symbols import symbols_of
from irkit.runtime import Arguments, NativeFunction
from irkit.runtime.memory import Array

# The C compiler takes about a second over this many characters.
_LONG_SOURCE = 150_000


def lower_to_c(module: Op, options: Options, entry: str | None = None) -> CSource:
    """Lower the module in place, and print it with its weights apart.

    Tuning times the function `entry`, or else each public one.
    """
    from irkit.passes.pipelines import LowerToC

    if options.autotune:
        from irkit.api.autotune import autotune

        names = [entry] if entry else public_functions(module)
        for name in names:
            autotune(
                module, name, replace(options, autotune=options.autotune / len(names)), for_cpu
            )
    pipeline = LowerToC(
        cpu=options.cpu,
        threads=options.threads,
        fast_math=options.fast_math,
        fold_scales=options.fold_scales,
        winograd=options.winograd,
        schedules=os.fspath(options.schedules or ""),
    )
    lower(module, [pipeline], options)
    source = emit_c(module, embed_weights=False)
    dump(options, "model.c", source.text)
    return source


def for_cpu(module: Op, entry: str, options: Options) -> Compiled:
    key = reuse.key_for((digest(module), entry), options) if options.cache else None
    if compiled := reuse.find(key):
        return compiled
    source = lower_to_c(module, options, entry)
    symbol = next(symbol for symbol, each in source.entry_points.items() if each.name == entry)
    with progress("compiling C", 1, is_long=len(source.text) > _LONG_SOURCE):
        native = NativeFunction(source, symbol)
    compiled = Compiled(native.signature, native, source.text)
    reuse.keep(key, compiled)
    return compiled


def for_interpreter(module: Op, entry: str, options: Options) -> Compiled:
    lower(module, [], options)
    return Interpreted(module, entry).as_compiled()


class Interpreted:
    """Runs a function of a module on NumPy."""

    def __init__(self, module: Op, entry: str) -> None:
        function = symbols_of(module)[entry]
        assert isinstance(function, func.Func)
        self.module, self.entry, self._function = module, entry, function
        self._signature = signature_of(function, summarize(module)[entry].written)
        self._arguments = Arguments(self._signature)

    def as_compiled(self) -> Compiled:
        return Compiled(self._signature, self, None)

    def __call__(self, arguments: Sequence[Any]) -> list[Array]:
        from irkit.interpreter import run_function

        arrays = self._arguments.as_arrays(arguments)
        results = run_function(self._function, arrays)
        self._arguments.write_back(arguments, arrays)
        return results


TARGETS: dict[str, Callable[[Op, str, Options], Compiled]] = {
    "cpu": for_cpu,
    "cuda": for_cuda,
    "cuda-emulator": for_cuda_emulator,
    "interpreter": for_interpreter,
}


@dataclass(frozen=True)
class TargetBuild:
    """Compiles a module, which it may change. Unlike a closure, it can be saved."""

    target: str
    entry: str
    options: Options

    def __call__(self, module: Op) -> Compiled:
        return TARGETS[self.target](module, self.entry, self.options)

"""What `irkit.compile` does with a module, for each target."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

from irkit.api import cache
from irkit.api.cuda import for_gpu
from irkit.api.dumps import dump
from irkit.api.executables.base import Executable, Record
from irkit.api.executables.interpreted import Interpreted
from irkit.api.executables.native import Native
from irkit.api.lowering import lower
from irkit.api.options import GPU_TARGETS, Options
from irkit.api.progress import progress
from irkit.codegen import CSource, emit_c
from irkit.codegen.c.early_kernels import EarlyKernels
from irkit.codegen.signature import symbol_of
from irkit.frontend.registry import public_functions
from irkit.ir import Op, Trait
from irkit.ir.digests import digest
from irkit.ir.plugins import credit, load_plugin
from irkit.rewrite import Pass
from irkit.rewrite.pipeline_text import parse_pipeline
from irkit.rewrite.placement import placements_of
from irkit.runtime.library import load_library
from irkit.runtime.objects import Objects

# The C compiler takes about a second over this many characters.
_LONG_SOURCE = 150_000


def lower_to_c(
    module: Op, options: Options, entry: str | None = None, early: EarlyKernels | None = None
) -> CSource:
    """Lower the module in place, and print it with its weights apart.

    Tuning times the function `entry`, or else each public one. `early` prints the kernels that
    are finished before the rest.
    """
    from irkit.passes.pipelines import LowerToC

    if options.autotune:
        tune(module, [entry] if entry else public_functions(module), options)
    pipeline = LowerToC(
        cpu=options.cpu,
        threads=options.threads,
        fast_math=options.fast_math,
        fold_scales=options.fold_scales,
        weights=options.weights,
        winograd=options.winograd,
        schedules=os.fspath(options.schedules or ""),
    )
    lower(module, [pipeline], options, code_file := "model.c", early.add if early else None)
    source = emit_c(module, embed_weights=False, early=early)
    dump(options, code_file, source.text)
    return replace(source, shared_libs=tuple(map(str, options.shared_libs)))


def tune(module: Op, entries: Sequence[str], options: Options) -> None:
    """Add to the file of schedules. The functions get equal shares of the time."""
    from irkit.api.autotune import autotune

    for entry in entries:
        autotune(module, entry, replace(options, autotune=options.autotune / len(entries)), for_cpu)


def for_cpu(module: Op, entry: str, options: Options) -> Executable:
    model = (digest(module), entry) if options.cache else None
    key_now = partial(cache.key_for, model, options)
    if found := cache.find(key := key_now()):
        return found
    with Objects() as objects, ThreadPoolExecutor(1) as meanwhile:
        source = lower_to_c(module, options, entry, EarlyKernels(objects.start_early))
        may_keep = meanwhile.submit(cache.may_keep, key, key_now)
        with progress("compiling C", 1, is_long=len(source.text) > _LONG_SOURCE):
            library = load_library(source, objects)
    native = Native(source, symbol_of(entry, source.entry_points), library)
    if key and may_keep.result():
        cache.keep(key, native)
    return native


def for_interpreter(module: Op, entry: str, options: Options) -> Executable:
    lower(module, _giving_meaning(module, options), options)
    return Interpreted(module, entry, list(map(str, options.shared_libs)))


def _giving_meaning(module: Op, options: Options) -> list[Pass]:
    """The passes that plugins place, if some op of a plugin means only what they make of it."""
    placements = placements_of(map(load_plugin, options.plugins))
    if not placements:
        return []
    from irkit.interpreter.frame import semantics_of

    kinds = {type(op) for op in module.walk() if Trait.TERMINATOR not in op.traits}
    if all(semantics_of(kind) for kind in kinds if credit(kind)):
        return []
    wanted = (each for each in placements if each.is_for("lower-to-c"))
    return [pass_ for each in wanted for pass_ in parse_pipeline(each.passes)]


TARGETS: dict[str, Callable[[Op, str, Options], Executable]] = {
    "cpu": for_cpu,
    **{target: partial(for_gpu, target) for target in GPU_TARGETS},
    "interpreter": for_interpreter,
}


# These belong to the process that saves, and do not affect the results.
_LOCAL_OPTIONS = (
    "dump_directory",
    "instrumentations",
    "schedules",
    "autotune",
    "samples",
    "device",
)


@dataclass(frozen=True)
class TargetBuild:
    """Compiles a module, which it may change. Unlike a closure, it can be saved."""

    target: str
    entry: str
    options: Options

    @property
    def is_for_gpu(self) -> bool:
        return self.target in GPU_TARGETS

    def __call__(self, module: Op) -> Executable:
        return TARGETS[self.target](module, self.entry, self.options)

    def record(self) -> Record:
        options = {k: value for k, value in vars(self.options).items() if k not in _LOCAL_OPTIONS}
        options["plugins"] = list(map(str, self.options.plugins))
        return {"target": self.target, "options": options}

    @staticmethod
    def load(record: Record, device: int | None) -> "TargetBuild":
        options = Options(**record["options"], device=device)
        for plugin in options.plugins:
            load_plugin(plugin)
        return TargetBuild(record["target"], record["entry"], options)

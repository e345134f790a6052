"""`irkit.compile`."""

from __future__ import annotations

import gc
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from irkit.api import reuse, sources
from irkit.api.compiled import Compiled
from irkit.api.options import Options
from irkit.api.state import compile_with_state
from irkit.api.targets import TARGETS, TargetBuild
from irkit.ir import CompileError, Op
from irkit.ir.diagnostics import suggestion
from irkit.ir.plugins import load_plugin

if TYPE_CHECKING:
    from irkit.frontend.fallback import Fallback


def compile(
    source: Any,
    inputs: Sequence[str] | None = None,
    shapes: Sequence[Sequence[int | None] | None] | None = None,
    outputs: Sequence[str] | None = None,
    signature: str | None = None,
    tags: Sequence[str] | None = None,
    target: str = "cpu",
    fallback: bool = False,
    options: Options | None = None,
) -> Compiled:
    """Compile a model into a function of NumPy arrays, or raise `irkit.CompileError`.

    Args:
        source: The path of an `.mlir` file or of a TensorFlow model, a module, a GraphDef, a Keras
            model or a `ConcreteFunction`. It is left as it was.
        inputs: The tensors to feed, or a signature's keys, in the order of the arguments.
        shapes: The shape of each input, in place of what the graph declares.
        outputs: The tensors to fetch, or a signature's keys, in the order of the results.
        signature: Which signature of a SavedModel, or which public function of a module.
        tags: Which graph of a SavedModel.
        target: "cpu" for native code, "cuda" for an NVIDIA GPU, "cuda-emulator" to run the same
            CUDA code on the CPU, or "interpreter" to run the IR on NumPy.
        fallback: Whether TensorFlow may run the ops that irkit cannot lower.
        options: All other flags.
    """
    options = checked_options(target, options)
    selection: dict[str, Any] = {
        "inputs": inputs,
        "shapes": shapes,
        "outputs": outputs,
        "tags": tags,
    }
    request = signature, fallback, *selection.values()
    key = _key_of_files(source, request, options) if target == "cpu" else None
    if compiled := reuse.find(key):
        return compiled

    def attempt(delegate: Fallback | None) -> Compiled:
        module, entry = sources.load(source, signature, **selection, fallback=delegate)
        compiled = compile_module(module, entry, target, options, delegate, caches=not key)
        if delegate and delegate.tasks:
            message = f"TensorFlow runs the ops that irkit cannot lower: {', '.join(delegate.ops)}"
            warnings.warn(message, stacklevel=4)
        return compiled

    with collector_paused():
        if fallback and not sources.is_ir(source):
            from irkit.frontend.fallback import until_accepted

            compiled = until_accepted(source, attempt)
        else:
            compiled = attempt(None)
    # The key is made again because the files may have been written to meanwhile.
    if key and reuse.is_machine_code(compiled) and key == _key_of_files(source, request, options):
        reuse.keep(key, compiled)
    return compiled


def _key_of_files(source: Any, request: object, options: Options) -> str | None:
    """A model on disk is found in the cache without being parsed, or TensorFlow being loaded."""
    if not options.cache or not (files := sources.files_of(source)):
        return None
    digests = reuse.digest_of_files(files)
    reader = None if sources.is_ir(source) else sources.tensorflow_identity()
    return reuse.key_for((digests, request, reader), options) if digests else None


def checked_options(target: str, options: Options | None) -> Options:
    """The options to compile with. Their plugins are loaded."""
    if target not in TARGETS:
        hint = suggestion(target, TARGETS) or f"; the choices are {', '.join(TARGETS)}"
        raise CompileError(f"the target '{target}' is not available{hint}")
    if not isinstance(options, Options | None):
        raise CompileError(f"options must be an irkit.Options, not a {type(options).__name__}")
    options = options or Options()
    if options.autotune and target != "cpu":
        raise CompileError(f"autotune needs the target 'cpu', not '{target}'")
    for plugin in options.plugins:  # first, since the source may use their ops
        load_plugin(plugin)
    return options


def compile_module(
    module: Op,
    entry: str,
    target: str,
    options: Options,
    delegate: Fallback | None,
    *,
    caches: bool = True,
) -> Compiled:
    """Compile a module that we may change. `delegate` answers its callbacks.

    `caches` is false if the caller keeps the result in the cache under a key of its own.
    """
    # These load the tf dialect, which takes longer than finding most models in the cache.
    from irkit.api.fallback import with_fallback
    from irkit.api.specialization import Build, compile_when_possible

    later: Build = TargetBuild(target, entry, options)
    now: Build = later if caches else TargetBuild(target, entry, replace(options, cache=False))
    if delegate and delegate.tasks:
        now = later = with_fallback(later, entry, delegate)
    return compile_with_state(module, entry, lambda m: compile_when_possible(m, entry, now, later))


@contextmanager
def collector_paused() -> Iterator[None]:
    """Each full collection would walk all of the IR and of TensorFlow, to free next to nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()

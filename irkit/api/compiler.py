"""`irkit.compile`."""

from __future__ import annotations

import gc
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from irkit.api import sources
from irkit.api.compiled import Compiled
from irkit.api.fallback import with_fallback
from irkit.api.options import Options
from irkit.api.specialization import Build, compile_when_possible
from irkit.api.state import compile_with_state
from irkit.api.targets import TARGETS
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
        target: "cpu" for native code, or "interpreter" to run the IR on NumPy.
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
    with collector_paused():
        delegate = None
        if fallback and not sources.is_ir(source):
            from irkit.frontend.fallback import Fallback

            selection["fallback"] = delegate = Fallback(source)
        module, entry = sources.load(source, signature, **selection)
        if delegate and delegate.tasks:
            message = f"TensorFlow runs the ops that irkit cannot lower: {', '.join(delegate.ops)}"
            warnings.warn(message, stacklevel=2)
        return compile_module(module, entry, target, options, delegate)


def checked_options(target: str, options: Options | None) -> Options:
    """The options to compile with. Their plugins are loaded."""
    if target not in TARGETS:
        hint = suggestion(target, TARGETS) or f"; the choices are {', '.join(TARGETS)}"
        raise CompileError(f"the target '{target}' is not available{hint}")
    if not isinstance(options, Options | None):
        raise CompileError(f"options must be an irkit.Options, not a {type(options).__name__}")
    options = options or Options()
    for plugin in options.plugins:  # first, since the source may use their ops
        load_plugin(plugin)
    return options


def compile_module(
    module: Op, entry: str, target: str, options: Options, delegate: Fallback | None
) -> Compiled:
    """Compile a module that we may change. `delegate` answers its callbacks."""
    build = _builder(target, entry, options)
    if delegate and delegate.tasks:
        build = with_fallback(build, entry, delegate)
    return compile_with_state(module, entry, lambda m: compile_when_possible(m, entry, build))


def _builder(target: str, entry: str, options: Options) -> Build:
    return lambda module: TARGETS[target](module, entry, options)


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

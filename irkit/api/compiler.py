"""`irkit.compile`."""

import functools
import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from irkit.api import sources
from irkit.api.compiled import Compiled
from irkit.api.options import Options
from irkit.api.specialization import compile_when_possible
from irkit.api.state import compile_with_state
from irkit.api.targets import TARGETS
from irkit.ir import CompileError
from irkit.ir.diagnostics import suggestion
from irkit.ir.plugins import load_plugin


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
    if target not in TARGETS:
        hint = suggestion(target, TARGETS) or f"; the choices are {', '.join(TARGETS)}"
        raise CompileError(f"the target '{target}' is not available{hint}")
    if fallback:
        raise CompileError("fallback=True is not available: irkit must be able to lower every op")
    if not isinstance(options, Options | None):
        raise CompileError(f"options must be an irkit.Options, not a {type(options).__name__}")
    options = options or Options()
    for plugin in options.plugins:  # first, since the source may use their ops
        load_plugin(plugin)
    selection = {"inputs": inputs, "shapes": shapes, "outputs": outputs, "tags": tags}
    with _collector_paused():
        module, entry = sources.load(source, signature, **selection)
        build = functools.partial(TARGETS[target], entry=entry, options=options)
        return compile_with_state(module, entry, lambda m: compile_when_possible(m, entry, build))


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Each full collection would walk all of the IR and of TensorFlow, to free next to nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()

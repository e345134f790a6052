"""`irkit.compile`: from a source to a module, and from that to an executable."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, overload

from irkit.api import cache
from irkit.api.building import collector_paused, compile_module, promote_state
from irkit.api.compiled import Compiled, CompiledSignatures, for_callers
from irkit.api.donation import donate
from irkit.api.executables.base import Executable
from irkit.api.executables.stateful import with_state
from irkit.api.options import Options
from irkit.api.targets import TARGETS
from irkit.frontend.importer import Selection, Shapes
from irkit.frontend.registry import Source
from irkit.ir import CompileError
from irkit.ir.diagnostics import suggestion
from irkit.ir.plugins import load_plugin


@overload
def compile(
    source: Any,
    inputs: Sequence[str] | None = None,
    shapes: Shapes | None = None,
    outputs: Sequence[str] | None = None,
    signature: str | None = None,
    tags: Sequence[str] | None = None,
    target: str = "cpu",
    fallback: bool = False,
    options: Options | None = None,
) -> Compiled: ...


@overload
def compile(
    source: Any, *, signature: list[str] | tuple[str, ...], **keywords: Any
) -> CompiledSignatures: ...


def compile(  # type: ignore[misc]
    source: Any,
    inputs: Any = None,
    shapes: Any = None,
    outputs: Any = None,
    signature: str | Sequence[str] | None = None,
    tags: Sequence[str] | None = None,
    target: str = "cpu",
    fallback: bool = False,
    options: Options | None = None,
) -> Compiled | CompiledSignatures:
    """Compile a model into a function of NumPy arrays, or raise `irkit.CompileError`.

    Args:
        source: The path of an `.mlir` file or of a TensorFlow model, a module, a GraphDef, a Keras
            model, a `ConcreteFunction` or a `tf.function` with an input signature, a `tf.Module`
            or a dictionary that has such functions, a TensorFlow Lite file, a function that JAX has
            lowered or exported, or whatever a plugin's importer reads. It is left as it was.
        inputs: The tensors to feed, or a signature's keys, in the order of the arguments.
        shapes: The shape of each input, in order or by name, in place of the graph's.
        outputs: The tensors to fetch, or a signature's keys, in the order of the results.
        signature: Which signature of a SavedModel, or which public function of a module. A list
            gives a `CompiledSignatures`; `inputs`, `shapes` and `outputs` are then dictionaries by
            signature. A dictionary of functions needs no list.
        tags: Which graph of a SavedModel.
        target: "cpu" for native code, "cuda" for an NVIDIA GPU, "cuda-emulator" to run the same
            CUDA code on the CPU, or "interpreter" to run the IR on NumPy.
        fallback: Whether TensorFlow may run the ops that irkit cannot lower.
        options: All other flags.
    """
    options = checked_options(target, options)
    if signature is None and isinstance(source, Mapping) and all(map(callable, source.values())):
        signature = list(source)
    model = Source.of(source, Selection(inputs, shapes, outputs, None, tags)).choosing(signature)
    key_now = partial(_key_of_files, model, target, fallback, options)
    if found := cache.find(key := key_now(), options.device):
        return for_callers(found)
    with collector_paused():
        executable = _build(model, target, fallback, options, caches=not key)
    if executable.is_machine_code and cache.may_keep(key, key_now):
        cache.keep(key, executable)
    return for_callers(executable)


def _build(
    model: Source, target: str, fallback: bool, options: Options, caches: bool
) -> Executable:
    if model.several is not None:
        from irkit.api.bundling import compile_bundle

        if fallback:
            raise CompileError("signatures that are compiled together can have no fallback")
        return compile_bundle(model.module(), model.several, target, options, caches=caches)
    if fallback and (convert := model.importer.converter(model.given, model.selection)):
        from irkit.api.fallback import compile_with_fallback

        return compile_with_fallback(model.given, convert, target, options, caches)
    module, entry = model.load()
    variables = promote_state(module, entry)
    donate(module, [entry], options.donate)
    return with_state(compile_module(module, entry, target, options, caches=caches), variables)


def _key_of_files(model: Source, target: str, fallback: bool, options: Options) -> str | None:
    """A model on disk is found in the cache without being parsed, or TensorFlow being loaded."""
    if target == "interpreter" or not options.cache:
        return None
    if not (digests := cache.digest_of_files(model.files())):
        return None
    reader = model.importer.name, model.importer.version()
    described = digests, model.selection, model.several, fallback, reader
    return cache.key_for(described, options, target)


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

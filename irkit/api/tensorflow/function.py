"""`irkit.jit`: a `tf.function` whose traces irkit compiles."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import tensorflow as tf
from tensorflow.core.function.polymorphism.function_cache import FunctionCache
from tensorflow.python.eager import record
from tensorflow.python.eager.polymorphic_function import polymorphic_function
from tensorflow.python.util import tf_decorator

from irkit.api.compiler import checked_options
from irkit.api.options import Options
from irkit.api.tensorflow.program import Settings
from irkit.api.tensorflow.shortcuts import Shortcut, Unusual, find_shortcut, key_of
from irkit.api.tensorflow.trace import Trace, compiled_graphs
from irkit.ir.diagnostics import CompileError, Error

# Each shape has its own, so a function with a dynamic signature could collect them without end.
_MAX_SHORTCUTS = 1024


def jit(
    function: Callable[..., Any] | None = None,
    input_signature: Sequence[Any] | None = None,
    *,
    autograph: bool = True,
    reduce_retracing: bool = False,
    target: str = "cpu",
    fallback: bool = True,
    options: Options | None = None,
) -> Any:
    """Compile a function of tensors, in place of `tf.function(jit_compile=True)`.

    Args:
        function: What to compile. Without it, the result is a decorator.
        input_signature, autograph, reduce_retracing: As for `tf.function`.
        target, options: As for `irkit.compile`.
        fallback: Whether TensorFlow may run what irkit cannot lower, after a warning.
    """
    settings = Settings(target, checked_options(target, options), fallback)

    def decorate(function: Callable[..., Any]) -> Any:
        if not callable(function):
            raise CompileError(f"irkit.jit takes a function, not a {type(function).__name__}")
        compiled = Function(
            function,
            getattr(function, "__name__", "function"),
            input_signature=input_signature,
            autograph=autograph,
            reduce_retracing=reduce_retracing,
        )
        compiled._function_cache.settings = settings
        return tf_decorator.make_decorator(function, compiled, "irkit.jit")

    return decorate if function is None else decorate(function)


class _Traces(FunctionCache):  # type: ignore[misc]
    """Takes over the calls of each concrete function as it is traced."""

    settings: Settings

    def add(self, concrete: Any, context: Any = None) -> None:
        concrete._call_flat = Trace(concrete, self.settings)
        super().add(concrete, context)


class Function(polymorphic_function.Function):  # type: ignore[misc]
    """Tracing, retracing and the creation of variables are all TensorFlow's own."""

    autograph_info__ = None  # tells AutoGraph, when it converts a caller, to leave our code alone

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._function_cache = _Traces()
        self._shortcuts: dict[Hashable, Shortcut | None] = {}

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        if not self._is_plain_call():
            return self._dispatch(arguments, keywords)
        tensors: list[Any] = []
        try:
            key = key_of((arguments, keywords) if keywords else [*arguments], tensors)
        except Unusual:
            key = None
        if shortcut := self._shortcuts.get(key):
            return shortcut(tensors)
        results = self._dispatch(arguments, keywords)
        if key is not None and key not in self._shortcuts:
            if len(self._shortcuts) >= _MAX_SHORTCUTS:
                self._shortcuts.clear()
            self._shortcuts[key] = find_shortcut(self, arguments, keywords)
        return results

    def _is_plain_call(self) -> bool:
        return tf.executing_eagerly() and not (
            record.could_possibly_record()
            or self._run_functions_eagerly
            or tf.distribute.has_strategy()
        )

    def _dispatch(self, arguments: Sequence[Any], keywords: dict[str, Any]) -> Any:
        try:
            return super().__call__(*arguments, **keywords)
        except Error as error:
            vars(error)["ag_pass_through"] = True  # or AutoGraph wraps it in one of its own
            raise

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        """A method gets a function for each object, which needs our settings."""
        bound = super().__get__(instance, owner)
        if isinstance(bound, Function):
            bound._function_cache.settings = self._function_cache.settings
        return bound

    def _clone(self, python_function: Callable[..., Any] | None) -> Any:
        settings = self._function_cache.settings
        return jit(
            python_function or self.python_function,
            self.input_signature,
            autograph=self._autograph,
            reduce_retracing=self._reduce_retracing,
            **vars(settings),
        )

    def _generate_tracing_options(self, function: Any, scope_type: Any) -> Any:
        options = super()._generate_tracing_options(function, scope_type)
        body = options.python_function

        @functools.wraps(body)
        def marking_its_graph(*arguments: Any, **keywords: Any) -> Any:
            compiled_graphs.add(tf.compat.v1.get_default_graph())
            return body(*arguments, **keywords)

        options.python_function = marking_its_graph
        return options

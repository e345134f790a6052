"""Compiling and calling a model of which TensorFlow runs some nodes.

TensorFlow often cannot tell the rank of what such a node gives; it never can for `py_function`.
Then the interpreter serves the first call, and the shapes that it meets are compiled for.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeAlias

from irkit.api.compiled import Compiled, Wrapper
from irkit.api.options import Options
from irkit.api.specialization import Build
from irkit.api.targets import for_interpreter
from irkit.codegen import Signature
from irkit.dialects import func
from irkit.dialects.tf.base import Underspecified
from irkit.dialects.tf.callbacks import Callback, host
from irkit.dialects.tf.casts import fitted
from irkit.dialects.tf.sizes import is_static
from irkit.ir import DYNAMIC, Builder, Op, TensorType, Type
from irkit.ir.types import UnrankedTensorType, element_of
from irkit.runtime.locks import Lock
from irkit.runtime.memory import Array

if TYPE_CHECKING:
    from irkit.frontend.fallback import Fallback

Shapes: TypeAlias = dict[int, list[tuple[int, ...]]]
"""The shape of each result of each callback, by the callback's number."""


def with_fallback(build: Build, entry: str, fallback: Fallback) -> Build:
    return lambda module: _compile(module, entry, fallback, build)


def _compile(module: Op, entry: str, fallback: Fallback, build: Build) -> Compiled:
    try:
        hosted = Hosted(module, fallback, build)
        return _like(hosted.compiled, entry, hosted)
    except Underspecified:
        results = (result for op in module.walk(Callback) for result in op.results)
        (main,) = (each for each in module.walk(func.Func) if each.sym_name == entry)
        is_unranked = any(isinstance(a.type, UnrankedTensorType) for a in main.arguments)
        if is_unranked or all(map(is_static, results)):
            raise
    interpret = functools.partial(for_interpreter, entry=entry, options=Options())
    learning = Learning(module, fallback, build, Hosted(module, fallback, interpret))
    return _like(learning.current.compiled, entry, learning)


def _like(model: Compiled, entry: str, run: Callable[[Sequence[Any]], list[Array]]) -> Compiled:
    signature = Signature(entry, model.inputs, model.outputs, model.workspace_bytes)
    return Compiled(signature, run, model.source)


class Hosted(Wrapper):
    """Calls compiled code with someone to answer its callbacks, and checks the answers."""

    def __init__(self, module: Op, fallback: Fallback, build: Build) -> None:
        self._types = {op.number: [r.type for r in op.results] for op in module.walk(Callback)}
        self._fallback, self.compiled = fallback, build(module.clone())
        self.shapes: Shapes = {}

    def inner(self) -> Sequence[Compiled]:
        return [self.compiled]

    def __call__(self, arguments: Sequence[Any]) -> list[Array]:
        run = self._fallback.new_host()

        def checked(number: int, operand: Callable[[int, Any], Array]) -> Sequence[Array]:
            results = run(number, operand)
            for result, type in zip(results, self._types[number], strict=True):
                if not _admits(type, result.shape):
                    problem = f"it gave shape {list(result.shape)}, but the code expects {type}"
                    raise self._fallback.error(number, problem)
            self.shapes[number] = [result.shape for result in results]
            return results

        token = host.set(checked)
        try:
            results = self.compiled(*arguments)
        finally:
            host.reset(token)
        return list(results) if isinstance(results, tuple) else [results]


def _admits(type: Type, shape: Sequence[int]) -> bool:
    if not isinstance(type, TensorType):
        return True
    sizes = zip(type.shape, shape, strict=False)
    return type.rank == len(shape) and all(wanted in (DYNAMIC, size) for wanted, size in sizes)


class Learning(Wrapper):
    """Interprets until every callback has run, and then compiles for the ranks that they gave."""

    def __init__(self, module: Op, fallback: Fallback, build: Build, interpreted: Hosted) -> None:
        self._module, self._fallback, self._build = module, fallback, build
        self._unseen = {op.number for op in module.walk(Callback) if not _is_ranked(op)}
        self._lock, self._has_learned = Lock(), False
        self.current = interpreted

    def inner(self) -> Sequence[Compiled]:
        return self.current.inner()

    def __call__(self, arguments: Sequence[Any]) -> list[Array]:
        results = self.current(arguments)
        with self._lock:
            if not self._has_learned and self._unseen <= self.current.shapes.keys():
                self._has_learned = True
                with suppress(Underspecified):  # it needs sizes too, which may vary
                    module = _with_ranks(self._module, self.current.shapes)
                    self.current = Hosted(module, self._fallback, self._build)
        return results


def _is_ranked(op: Callback) -> bool:
    return all(isinstance(result.type, TensorType) for result in op.results)


def _with_ranks(module: Op, shapes: Shapes) -> Op:
    module = module.clone()
    for op in module.walk(Callback):
        for result in (r for r in op.results if not isinstance(r.type, TensorType)):
            old, users = result.type, set(result.users)
            rank = len(shapes[op.number][result.index])
            result.type = TensorType((DYNAMIC,) * rank, element_of(old))
            result.replace_uses(fitted(Builder.after(op), result, old), users.__contains__)
    return module

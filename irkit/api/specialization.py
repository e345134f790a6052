"""Compiling at the call, for graphs that cannot be lowered until more is known of the arguments.

As little as possible is fixed, so that one compilation serves many calls: first the ranks, then the
values that an op needs, such as an axis that is fed, and only then the sizes.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from irkit.api.compiled import Compiled, Wrapper
from irkit.codegen import signature_of
from irkit.dialects import func, tf
from irkit.dialects.tf.base import Underspecified
from irkit.dialects.tf.casts import fitted
from irkit.dialects.tf.shapes import ShapeN, ShapeQuery
from irkit.dialects.tf.sizes import is_static
from irkit.ir import DYNAMIC, Block, Builder, CompileError, Op, TensorType, Value
from irkit.ir.constraints import AnyTensor
from irkit.ir.diagnostics import ExecutionError
from irkit.ir.symbols import symbols_of
from irkit.ir.types import UnrankedTensorType, element_of
from irkit.runtime import Arguments
from irkit.runtime.locks import Lock
from irkit.runtime.memory import Array

Build: TypeAlias = Callable[[Op], Compiled]
"""Compiles a module, which it may change."""

# Axes, permutations and window sizes are short. Anything longer is data, and differs in each call.
_MAX_FIXED_ELEMENTS = 64


def compile_when_possible(module: Op, entry: str, build: Build, later: Build) -> Compiled:
    """Compile now, or else at each call whose arguments differ in what lowering needs to know."""
    function = _function(module, entry)
    if not any(map(_may_be_fixed, function.arguments)):
        return build(module)
    try:
        return build(module.clone())
    except Underspecified as need:
        fixed = _Fixed().widened(function, need)
    return Variants(module, entry, later, fixed).as_compiled()


def _function(module: Op, name: str) -> func.Func:
    function = symbols_of(module)[name]
    assert isinstance(function, func.Func)
    return function


def _is_dynamic(argument: Value) -> bool:
    return AnyTensor.accepts(argument.type) and not is_static(argument)


def _may_be_fixed(argument: Value) -> bool:
    is_short = is_static(argument) and argument.shaped_type.size <= _MAX_FIXED_ELEMENTS
    return is_short or _is_dynamic(argument)


@dataclass(frozen=True)
class _Fixed:
    """What a compilation takes from the arguments of a call."""

    ranks: bool = False
    values: frozenset[int] = frozenset()  # the positions of arguments
    sizes: bool = False

    def widened(self, function: func.Func, need: Underspecified) -> _Fixed:
        """The next thing to try. If there is none, the error stands."""
        arguments = function.arguments
        if not self.ranks and any(isinstance(a.type, UnrankedTensorType) for a in arguments):
            return replace(self, ranks=True)
        sources = _source_positions(need.values, function.sym_name) - self.values
        if wanted := {a.index for a in arguments if a.index in sources and _may_be_fixed(a)}:
            return replace(self, values=self.values | wanted)
        if not self.sizes and any(map(_is_dynamic, arguments)):
            return replace(self, sizes=True)
        raise need

    def _has_value(self, position: int, array: Array) -> bool:
        return position in self.values and array.size <= _MAX_FIXED_ELEMENTS

    def key(self, arrays: Sequence[Array]) -> Hashable:
        values = (a.tobytes() for i, a in enumerate(arrays) if self._has_value(i, a))
        shapes = (
            a.shape if self.sizes or i in self.values else a.ndim for i, a in enumerate(arrays)
        )
        return self, *shapes, *values

    def apply(self, function: func.Func, arrays: Sequence[Array]) -> None:
        b = Builder(function.body.block, function.body.block.first, function.location)
        for argument, array in zip(function.arguments, arrays, strict=True):
            type, users = argument.type, set(argument.users)
            if self._has_value(argument.index, array):
                known = tf.constant(b, array.copy(), element_of(type))
            elif self.sizes and _is_dynamic(argument):
                known, argument.type = argument, TensorType(array.shape, element_of(type))
            elif isinstance(type, UnrankedTensorType):
                known, argument.type = argument, TensorType((DYNAMIC,) * array.ndim, type.element)
            else:
                continue
            argument.replace_uses(fitted(b, known, type), where=users.__contains__)
            if isinstance(argument.type, UnrankedTensorType):
                argument.type = known.type
        function.update_type()


def _source_positions(values: Sequence[Value], entry: str) -> set[int]:
    """The arguments from whose elements these values are computed."""
    pending, seen, positions = list(values), set(values), set()
    while pending:
        value = pending.pop()
        op = value.owner.parent_op if isinstance(value.owner, Block) else value.owner
        if isinstance(op, func.Func):
            positions |= {value.index} if op.sym_name == entry else set()
        elif op and not isinstance(op, ShapeQuery | ShapeN):
            fresh = [source for source in op.used_values() if source not in seen]
            seen.update(fresh)
            pending += fresh
    return positions


class Variants(Wrapper):
    """A function that is compiled once for each distinct thing that its calls fix."""

    def __init__(self, module: Op, entry: str, build: Build, fixed: _Fixed | None = None) -> None:
        self.module, self._entry, self.build, self._fixed = module, entry, build, fixed or _Fixed()
        self._signature = signature_of(_function(module, entry))
        self._arguments = Arguments(self._signature)
        self._compiled: dict[Hashable, Compiled] = {}
        self._lock = Lock()

    def as_compiled(self) -> Compiled:
        return Compiled(self._signature, self, None)

    def inner(self) -> Sequence[Compiled]:
        return list(self._compiled.values())

    def __call__(self, arguments: Sequence[Any]) -> list[Array]:
        arrays = self._arguments.as_arrays(arguments)
        try:
            compiled = self._compiled.get(self._fixed.key(arrays)) or self._compile(arrays)
        except CompileError as error:  # it is these arguments that the graph does not fit
            raise ExecutionError(str(error)) from error
        results = compiled(*arrays)
        return list(results) if isinstance(results, tuple) else [results]

    def _compile(self, arrays: Sequence[Array]) -> Compiled:
        with self._lock:
            fixed = self._fixed
            while (key := fixed.key(arrays)) not in self._compiled:
                module = self.module.clone()
                fixed.apply(_function(module, self._entry), arrays)
                try:
                    self._compiled[key] = self.build(module)
                except Underspecified as need:
                    fixed = fixed.widened(_function(self.module, self._entry), need)
            self._fixed = fixed
            return self._compiled[key]

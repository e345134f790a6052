"""Keeping the variables that a model writes from one call to the next."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

from irkit.api.compiled import Compiled, Wrapper
from irkit.codegen import Signature
from irkit.dialects import conventions, func
from irkit.ir import Attribute, Op
from irkit.ir.elements import ElementsAttr
from irkit.ir.symbols import symbols_of
from irkit.runtime import Arguments
from irkit.runtime.locks import Lock
from irkit.runtime.memory import Array


@dataclass(frozen=True)
class Variable:
    value: Array
    is_unseeded: bool  # it sets random numbers, which must differ from those of any other copy

    def first_value(self) -> Array:
        if not self.is_unseeded:
            return self.value
        noise = np.frombuffer(os.urandom(self.value.nbytes), self.value.dtype)
        return noise.reshape(self.value.shape)


@runtime_checkable
class _StateKeeper(Protocol):
    """Code for a device, which may have a better place for the state than our memory."""

    def keep_state(self, values: Sequence[Array]) -> Signature | None: ...


def compile_with_state(module: Op, entry: str, build: Callable[[Op], Compiled]) -> Compiled:
    """Compile a function whose state is in its arguments and results, and hide those."""
    from irkit.passes.general.inline import Inline
    from irkit.passes.tf.promote_variables import PromoteVariables, uses_state

    if uses_state(module):
        Inline().run(module)
        PromoteVariables().run(module)
    function = symbols_of(module)[entry]
    assert isinstance(function, func.Func)
    attributes = [each.as_dict() for each in function.arg_attrs]
    variables = [_variable(each) for each in attributes if conventions.STATE in each]
    compiled = build(module)
    if not variables:
        return compiled
    if isinstance(compiled.runner, _StateKeeper):
        first = [variable.first_value() for variable in variables]
        if signature := compiled.runner.keep_state(first):
            return Compiled(signature, compiled.runner, compiled.source)
    return Stateful(compiled, variables).as_compiled()


def _variable(attributes: Mapping[str, Attribute]) -> Variable:
    initial = attributes[conventions.STATE]
    assert isinstance(initial, ElementsAttr)
    return Variable(initial.array, conventions.UNSEEDED in attributes)


class Stateful(Wrapper):
    """Calls take turns. Arguments are never written, so one that fails changes nothing."""

    def __init__(self, compiled: Compiled, variables: Sequence[Variable]) -> None:
        self.compiled = compiled
        self._state = [variable.first_value() for variable in variables]
        self._are_unseeded = [variable.is_unseeded for variable in variables]
        inputs, outputs = compiled.inputs[: -len(variables)], compiled.outputs[: -len(variables)]
        self._signature = Signature("main", inputs, outputs, compiled.workspace_bytes)
        self._arguments = Arguments(self._signature)
        self._lock = Lock()

    def as_compiled(self) -> Compiled:
        return Compiled(self._signature, self, self.compiled.source)

    def variables(self) -> list[Variable]:
        """As the last call that has finished left them."""
        return list(map(Variable, self._state, self._are_unseeded))

    def inner(self) -> Sequence[Compiled]:
        return [self.compiled]

    def __call__(self, arguments: Sequence[Any]) -> list[Array]:
        arrays, count = self._arguments.as_arrays(arguments), len(self._state)
        with self._lock:
            results = self.compiled.runner([*arrays, *self._state])
            self._state = results[-count:]
        return results[:-count]

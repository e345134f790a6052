"""Keeping the variables that a model writes from one call to the next."""

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from irkit.api.compiled import Compiled, Wrapper
from irkit.codegen import Signature
from irkit.dialects import conventions, func
from irkit.ir import Attribute, Op
from irkit.ir.elements import ElementsAttr
from irkit.ir.symbols import symbols_of
from irkit.passes.general.inline import Inline
from irkit.passes.tf.promote_variables import PromoteVariables, uses_state
from irkit.runtime import Arguments
from irkit.runtime.memory import Array


def compile_with_state(module: Op, entry: str, build: Callable[[Op], Compiled]) -> Compiled:
    """Compile a function whose state is in its arguments and results, and hide those."""
    if uses_state(module):
        Inline().run(module)
        PromoteVariables().run(module)
    function = symbols_of(module)[entry]
    assert isinstance(function, func.Func)
    attributes = [each.as_dict() for each in function.arg_attrs]
    state = [_initial_value(each) for each in attributes if conventions.STATE in each]
    compiled = build(module)
    if not state:
        return compiled
    inputs, outputs = compiled.inputs[: -len(state)], compiled.outputs[: -len(state)]
    signature = Signature(entry, inputs, outputs, compiled.workspace_bytes)
    return Compiled(signature, _Stateful(compiled, signature, state), compiled.source)


def _initial_value(attributes: Mapping[str, Attribute]) -> Array:
    initial = attributes[conventions.STATE]
    assert isinstance(initial, ElementsAttr)
    if conventions.UNSEEDED not in attributes:
        return initial.array
    noise = np.frombuffer(os.urandom(initial.array.nbytes), initial.array.dtype)
    return noise.reshape(initial.array.shape)


class _Stateful(Wrapper):
    """Calls take turns. Arguments are never written, so one that fails changes nothing."""

    def __init__(self, compiled: Compiled, signature: Signature, state: Sequence[Array]) -> None:
        self._compiled, self._state = compiled, state
        self._arguments = Arguments(signature)
        self._lock = threading.Lock()

    def inner(self) -> Sequence[Compiled]:
        return [self._compiled]

    def __call__(self, arguments: Sequence[Any]) -> list[Array]:
        arrays, count = self._arguments.as_arrays(arguments), len(self._state)
        with self._lock:
            returned = self._compiled(*arrays, *self._state)
            results = list(returned) if isinstance(returned, tuple) else [returned]
            self._state = results[-count:]
        return results[:-count]

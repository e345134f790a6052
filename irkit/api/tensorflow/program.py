"""A part of a live graph, compiled as a pure function of its feeds, variables and counters."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow.python.eager import context, record

from irkit.api.compiled import Compiled
from irkit.api.compiler import collector_paused, compile_module
from irkit.api.options import Options
from irkit.api.tensorflow.errors import for_both, warn
from irkit.api.tensorflow.streams import Stream, expose_streams
from irkit.dialects import conventions, func
from irkit.dialects.tf.state.variables import handle_type
from irkit.frontend.fallback import TICKET, Fallback, is_opaque, tickets, until_accepted
from irkit.frontend.graph import Node, Port
from irkit.frontend.importer import import_model
from irkit.frontend.live import variable_spec
from irkit.frontend.model import Endpoint, Model, Signature
from irkit.frontend.protos import element_type, tensor_type
from irkit.ir import CompileError, TensorType
from irkit.ir.attributes import from_attribute
from irkit.ir.diagnostics import ExecutionError
from irkit.ir.location import NameLocation
from irkit.ir.symbols import symbols_of
from irkit.passes.general.inline import Inline
from irkit.passes.tf.narrow_row_updates import NarrowRowUpdates
from irkit.passes.tf.promote_variables import PromoteVariables
from irkit.runtime.memory import Array


@dataclass(frozen=True)
class Settings:
    target: str
    options: Options
    fallback: bool

    def give_up(self, subject: str, reason: CompileError) -> None:
        """Say that TensorFlow will run all of something, or raise if it may not."""
        if not self.fallback:
            raise reason
        warn(f"TensorFlow runs all of {subject}: {reason}")


class Write(NamedTuple):
    """A change to a variable. A call gives its new value, and then the indices if `is_partial`."""

    variable: int  # its position among the inputs
    is_partial: bool  # whether only some rows change


class Outcome(NamedTuple):
    results: list[Any]  # arrays, and eager tensors for what compiled code cannot hold
    updates: list[Array]  # what `Write` describes, for each in turn
    states: list[Array]  # the new state of each stream


def unpack(writes: Sequence[Write], updates: Sequence[Any]) -> Iterator[tuple[int, Any, Any]]:
    """The position of each variable, its new rows, and their indices or None for all."""
    remaining = iter(updates)
    for variable, is_partial in writes:
        yield variable, next(remaining), next(remaining) if is_partial else None


class Program:
    """Computes the tensors `outputs` of a model's graph from `inputs`, and runs its effects.

    The inputs at the positions `variables` are the handles of variables, or references to them.
    """

    writes: list[Write]
    streams: list[Stream]
    left_to_tensorflow: list[Node]

    def __init__(
        self,
        model: Model,
        inputs: Sequence[Any],
        variables: Collection[int],
        outputs: Sequence[Any],
        settings: Settings,
    ) -> None:
        fed = [_variable(x) if i in variables else _endpoint(x) for i, x in enumerate(inputs)]
        fetched = list(map(_endpoint, outputs))
        self._ticketed_inputs, self._ticketed_outputs = (
            [position for position, endpoint in enumerate(side) if endpoint.type is TICKET]
            for side in (fed, fetched)
        )
        self._result_count = len(fetched)
        attempt = partial(self._compile, model, Signature(fed, fetched), settings)
        with collector_paused():
            self._compiled = (
                until_accepted(model, attempt) if settings.fallback else attempt(Fallback(model))
            )
        self._needs_tensorflow = bool(self.left_to_tensorflow or self._ticketed_inputs)
        if ops := sorted({node.op for node in self.left_to_tensorflow} - {"Placeholder"}):
            message = f"TensorFlow runs the ops that irkit cannot lower: {', '.join(ops)}"
            warn(message)

    def _compile(
        self, model: Model, signature: Signature, settings: Settings, fallback: Fallback
    ) -> Compiled:
        module = import_model(model, signature, fallback)
        self.left_to_tensorflow = [task.node for task in fallback.tasks]
        for node in () if settings.fallback else self.left_to_tensorflow:
            raise node.error(f"irkit cannot lower this {node.op}, and fallback is off")
        Inline().run(module)
        NarrowRowUpdates().run(module)
        PromoteVariables().run(module)
        main = symbols_of(module)["main"]
        assert isinstance(main, func.Func)
        _check_results(main, signature)
        by_rows = _marked(main, conventions.ROWS)
        self.writes = [Write(i, i in by_rows) for i in _marked(main, conventions.UPDATES)]
        self.streams = expose_streams(main)
        return compile_module(module, "main", settings.target, settings.options, fallback)

    def __call__(self, values: Sequence[Any], states: Sequence[Array]) -> Outcome:
        """Nothing that is passed in changes, so a call that fails has had no effect."""
        try:
            run = self._run_with_tensorflow if self._needs_tensorflow else self._run
            returned = run([*values, *states])
        except ExecutionError as error:
            raise for_both(error) from error.__cause__
        first, last = self._result_count, len(returned) - len(states)
        return Outcome(returned[:first], returned[first:last], returned[last:])

    def _run(self, arguments: list[Any]) -> list[Any]:
        return list(self._compiled.runner(arguments))

    def _run_with_tensorflow(self, arguments: list[Any]) -> list[Any]:
        with context.eager_mode(), record.stop_recording():
            held = [tf.convert_to_tensor(arguments[i]) for i in self._ticketed_inputs]
            for ticket, position in enumerate(self._ticketed_inputs):
                arguments[position] = np.array(ticket, np.uint64)
            token = tickets.set(held)
            try:
                returned = self._run(arguments)
            finally:
                tickets.reset(token)
        for position in self._ticketed_outputs:
            returned[position] = held[returned[position].item()]
        return returned


def _endpoint(tensor: Any) -> Endpoint:
    port = Port.parse(tensor.name)
    if is_opaque(tensor.dtype.base_dtype):
        return Endpoint(str(port), port, (), TICKET)
    return Endpoint(str(port), port, None if tensor.shape.rank is None else tensor.shape.as_list())


def _variable(tensor: Any) -> Endpoint:
    port, content = Port.parse(tensor.name), variable_spec(tensor) or tensor
    if content.shape.rank is None or is_opaque(content.dtype.base_dtype):
        problem = f"a variable must hold numbers of a known rank, but this one is {content}"
        raise CompileError(problem, NameLocation(port.node))
    type = tensor_type(content.shape.as_list(), element_type(content.dtype.as_datatype_enum))
    assert isinstance(type, TensorType)
    return Endpoint(str(port), port, (), handle_type(type))


def _marked(main: func.Func, key: str) -> list[int]:
    marks = (each.as_dict().get(key) for each in main.res_attrs)
    return [from_attribute(mark) for mark in marks if mark is not None]


def _check_results(main: func.Func, signature: Signature) -> None:
    for output, type in zip(signature.outputs, main.function_type.results, strict=False):
        if output.type is TICKET and type is not TICKET:
            problem = "compiled code cannot return a list, an optional or a variable's handle"
            raise CompileError(problem, NameLocation(output.port.node))

"""Dividing one run of a session between TensorFlow and compiled code.

Some nodes work on what only TensorFlow's session has: queues, iterators, tables and checkpoint
files. If they only supply values, they run first and the rest is compiled. Runs that compute next
to nothing, such as initializers, saves and restores, are not worth compiling.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import tensorflow as tf

from irkit.api.tensorflow.mirror import Mirror
from irkit.api.tensorflow.program import Program, Settings
from irkit.frontend.frames import kind_of
from irkit.frontend.graph import Graph, Node, Port
from irkit.frontend.importer import is_importable
from irkit.frontend.live import merge_variables
from irkit.frontend.model import PLACEHOLDERS, VARIABLES, Model
from irkit.frontend.protos import dtype_name, op_definition
from irkit.frontend.variables import INITIALIZATION_TESTS
from irkit.ir import CompileError
from irkit.ir.diagnostics import ExecutionError

_CHECKPOINT_OPS = re.compile(r"(Save|Restore)(V2|Slices?)?|MergeV2Checkpoints")
_BOOKKEEPING = {
    *VARIABLES,
    *("Const", "Identity", "NoOp", "PlaceholderWithDefault", "DisableCopyOnRead"),
    *("ReadVariableOp", "Assign", "AssignVariableOp"),
}


class Plan:
    """What to do for one set of targets, fetches and feeds."""

    def __init__(
        self,
        graph: Any,
        model: Model,
        mirror: Mirror,
        request: tuple[Sequence[Any], Sequence[Any], Sequence[Any]],
        settings: Settings,
    ) -> None:
        self._graph, self._model, self._settings = graph, model, settings
        self.targets, self.fetches, feeds = request
        self._fed = {Port.parse(tensor.name) for tensor in feeds}
        self._fetched = [Port.parse(tensor.name) for tensor in self.fetches]
        self._nodes = self._needed([op.name for op in self.targets], self._fetched)
        for node in self._nodes:
            if node.op in PLACEHOLDERS:
                raise ExecutionError(f"You must feed a value for placeholder tensor '{node.name}'")
        self._variable_of = {
            node.name: mirror.variable(graph.get_operation_by_name(node.name))
            for node in self._nodes
            if node.op in VARIABLES
        }
        self.variables = list(dict.fromkeys(self._variable_of.values()))
        self._bound = [node for node in self._nodes if self._is_bound(node)]
        self._early = {node.name: node for node in self._needed([n.name for n in self._bound], [])}
        self._late = {n.name: n for n in self._nodes if n.name not in self._early or _is_free(n)}
        used = [*self._fetched, *(port for n in self._late.values() for port in n.data_inputs)]
        crossing = (port for port in used if port.node not in self._late or port in self._fed)
        self._crossing = list(dict.fromkeys(crossing))
        self.feeds = [self._tensor(port) for port in self._crossing if port in self._fed]
        self.early_fetches = [self._tensor(p) for p in self._crossing if p not in self._fed]
        self.early_targets = [graph.get_operation_by_name(node.name) for node in self._bound]

    @functools.cached_property
    def unseeded_draws(self) -> list[Any]:
        """The results of the random ops that have no seed, and need no variable, loop or branch."""
        return [
            self._tensor(Port(node.name))
            for node in self._late.values()
            if node.has("seed2") and node.attribute("seed").i == node.attribute("seed2").i == 0
            if is_importable(node.op)
            if not any(map(self._is_entangled, self._needed([node.name], [])))
        ]

    @functools.cached_property
    def is_worth_compiling(self) -> bool:
        initializers = {v.initializer.name for v in self.variables if v.initializer is not None}
        ops = {node.op for node in self._late.values()}
        is_setup = not (
            initializers.isdisjoint(self._late) and ops.isdisjoint(INITIALIZATION_TESTS)
        )
        return not is_setup and not ops <= _BOOKKEEPING

    @functools.cached_property
    def obstacle(self) -> CompileError | None:
        """Why the run cannot be divided."""
        for name, variable in self._variable_of.items():
            if variable.value is None or variable.initializer is None:
                return self._model.graph.node(name).error("this variable has no initializer")
        for node in self._bound:
            if any(map(self._is_entangled, self._needed([node.name], []))):
                problem = "needs TensorFlow's session, and depends on a variable, loop or branch"
                return node.error(f"this {node.op} {problem}")
        for tensor in self.early_fetches:
            if tensor.dtype == tf.resource:
                return self._model.graph.node(tensor.op.name).error("this handle cannot be fed")
        return None

    @functools.cached_property
    def program(self) -> Program | None:
        """A function of `feeds`, `early_fetches` and `variables`; None if TensorFlow runs all."""
        if not self.is_worth_compiling:
            return None
        problem = self.obstacle
        try:
            if problem is None:
                return self._compile()
        except CompileError as error:
            if not error.diagnostic.location.nodes:  # the graph is not at fault
                raise
            problem = error
        self._settings.give_up("this run", problem)
        return None

    def _compile(self) -> Program:
        graph = Graph([])
        graph.effects = [op.name for op in self.targets if op.name in self._late]
        for name, node in self._model.graph.nodes.items():
            after = [earlier for earlier in node.after if earlier in self._late]
            graph.nodes[name] = replace(node, after=after) if name in self._late else node
        model = replace(self._model, graph=graph)
        owners = {name: variable.tensor.op.name for name, variable in self._variable_of.items()}
        merge_variables(model, {name: owner for name, owner in owners.items() if name != owner})
        values = [*self.feeds, *self.early_fetches]
        inputs = [*values, *(variable.tensor for variable in self.variables)]
        return Program(model, inputs, range(len(values), len(inputs)), self.fetches, self._settings)

    def _needed(self, names: Sequence[str], ports: Sequence[Port]) -> list[Node]:
        graph = Graph([])
        graph.nodes, graph.effects = self._model.graph.nodes, list(names)
        return graph.needed(ports, self._fed)

    def _tensor(self, port: Port) -> Any:
        return self._graph.get_operation_by_name(port.node).outputs[port.output]

    def _is_bound(self, node: Node) -> bool:
        return any(map(_needs_session, self._model.with_callees([node])))

    @staticmethod
    def _is_entangled(node: Node) -> bool:
        return node.op in VARIABLES or kind_of(node) in ("Enter", "Switch", "Merge")


def _is_free(node: Node) -> bool:
    """Both sides can have a constant of their own."""
    return node.op == "Const"


def _needs_session(node: Node) -> bool:
    if is_importable(node.op) or (definition := op_definition(node.op)) is None:
        return False
    has_reference = any(each.is_ref for each in (*definition.input_arg, *definition.output_arg))
    has_resource = "resource" in map(dtype_name, (*node.dtypes, *node.input_dtypes))
    return has_reference or has_resource or bool(_CHECKPOINT_OPS.fullmatch(node.op))

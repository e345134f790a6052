"""What every kind of source is read as."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from irkit.frontend.graph import Graph, Node, Port
from irkit.frontend.protos import Proto, Shape
from irkit.ir import Type

CALLS = ("PartitionedCall", "StatefulPartitionedCall")
PLACEHOLDERS = ("Placeholder", "PlaceholderV2")
VARIABLES = ("VarHandleOp", "Variable", "VariableV2")


@dataclass(frozen=True)
class Endpoint:
    """An input or output: the name that users know it by, and its tensor."""

    name: str
    port: Port
    shape: Shape = None
    type: Type | None = None  # if it is no plain tensor, but a variable or a ticket


@dataclass(frozen=True)
class Signature:
    inputs: Sequence[Endpoint]
    outputs: Sequence[Endpoint]


@dataclass
class Model:
    graph: Graph
    library: Mapping[str, Proto]  # the FunctionDefs, by name
    producer: int  # the version of the GraphDef format
    signatures: dict[str, Signature] = field(default_factory=dict)
    # How to read the value of each node that is a variable, or a tensor that a function captured.
    values: dict[str, Callable[[], NDArray[Any]]] = field(default_factory=dict)
    variable_shapes: dict[str, Shape] = field(default_factory=dict)  # those no node declares
    # The captured tensors that only TensorFlow can use, such as strings and the handles of tables.
    opaque_captures: dict[str, Any] = field(default_factory=dict)
    is_trusted: bool = False  # whether the caller's own program made it, and not a file
    _functions: dict[str, Graph] = field(default_factory=dict)

    @staticmethod
    def of(graph_def: Proto) -> Model:
        library = {function.signature.name: function for function in graph_def.library.function}
        return Model(Graph(graph_def.node), library, graph_def.versions.producer)

    def callee(self, node: Node) -> str | None:
        """The library function that a node does nothing but call."""
        if node.op in CALLS:
            name = str(node.attribute("f").func.name)
            if name not in self.library:
                raise node.error(f"the graph has no function named '{name}'")
            return name
        return node.op if node.op in self.library else None

    def function(self, name: str) -> Graph:
        if name not in self._functions:
            self._functions[name] = Graph.of_function(self.library[name], self.library)
        return self._functions[name]

    def add_function(self, name: str, graph: Graph) -> str:
        """Keep a function that is not in the library, and return the name that it gets."""
        while name in self._functions or name in self.library:
            name += "_"
        self._functions[name] = graph
        return name

    def dtypes(self, node: Node) -> list[int]:
        """The type of each output of a node."""
        if node.op in self.library:
            return [output.type for output in self.library[node.op].signature.output_arg]
        return node.dtypes

    def functions_of(self, node: Node) -> set[str]:
        """The library functions that a node calls, or has as a branch or a loop's body."""
        named = (f.name for a in node.proto.attr.values() for f in (a.func, *a.list.func))
        return {node.op, *named}.intersection(self.library)

    def with_callees(self, nodes: Sequence[Node]) -> Iterator[Node]:
        """The nodes, and the needed ones of all the functions that they name, at any depth."""
        pending, seen = list(reversed(nodes)), set[str]()
        while pending:
            yield (node := pending.pop())
            for name in sorted(self.functions_of(node) - seen):
                seen.add(name)
                function = self.function(name)
                pending += reversed(function.needed(function.results, function.arguments))

"""A module as boxes and arrows: a box for each call of a kernel, graph node or other op."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from irkit.dialects import conventions, func, linalg, tensor
from irkit.dialects.views import View
from irkit.ir import Op, TensorType, Trait, Type, Value
from irkit.ir.attributes import from_attribute
from irkit.ir.types import UnrankedTensorType


@dataclass
class Box:
    kind: str  # "input", "output", "kernel" or "op"
    title: str
    nodes: tuple[str, ...] = ()


@dataclass
class Graph:
    boxes: list[Box] = field(default_factory=list)  # every arrow leads to a later one
    arrows: dict[tuple[int, int], str] = field(default_factory=dict)  # with the type of the value

    @property
    def has_kernels(self) -> bool:
        return any(box.kind == "kernel" for box in self.boxes)


def graph_of(module: Op) -> Graph:
    """The flow of values through the public functions. Those on buffers have none to show."""
    graph = Graph()
    for function in func.functions_in(module):
        if _is_entry_on_tensors(function):
            _Tracer(graph).trace(function)
    return graph


def _is_entry_on_tensors(function: func.Func) -> bool:
    types = (*function.function_type.inputs, *function.function_type.results)
    return function.is_public and bool(function.body.blocks) and any(map(_is_tensor, types))


def _is_tensor(type: Type) -> bool:
    return isinstance(type, TensorType | UnrankedTensorType)


class _Tracer:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.sources: dict[Value, tuple[int, ...]] = {}  # the boxes that each value comes from

    def trace(self, function: func.Func) -> None:
        for argument in function.arguments:
            name = function.argument_attributes(argument.index).get(conventions.NAME)
            title = str(from_attribute(name)) if name else f"argument {argument.index}"
            self.sources[argument] = (self._add(Box("input", title), ()),)
        for op in function.children():
            self._visit(op)
        for end in function.walk(func.Return):
            for position, value in enumerate(end.operands):
                self._add(Box("output", f"result {position}"), [value])

    def _visit(self, op: Op) -> None:
        if Trait.CONSTANT in op.traits or Trait.TERMINATOR in op.traits:
            return
        if any(map(_calls_kernel, op.walk()[1:])):
            self._open(op)
        elif _is_shown(op):
            nodes = conventions.nodes_of(op) or op.location.nodes
            title = op.callee if isinstance(op, func.Call) else op.name
            kind = "kernel" if _calls_kernel(op) else "op"
            box = self._add(Box(kind, title, nodes), op.used_values())
            self.sources |= dict.fromkeys(op.results, (box,))
        else:
            self.sources |= dict.fromkeys(op.results, self._sources_of(op.used_values()))

    def _open(self, op: Op) -> None:
        """A loop or a branch is a box ahead of the kernels inside it."""
        head = (self._add(Box("op", op.name, op.location.nodes), op.operands),)
        blocks = [block for region in op.regions for block in region.blocks]
        self.sources |= {argument: head for block in blocks for argument in block.arguments}
        for inner in op.children():
            self._visit(inner)
        passed = [value for block in blocks for value in block.terminator.operands]
        self.sources |= dict.fromkeys(op.results, self._sources_of(passed) or head)

    def _sources_of(self, values: Sequence[Value]) -> tuple[int, ...]:
        return tuple(dict.fromkeys(box for value in values for box in self.sources.get(value, ())))

    def _add(self, box: Box, used: Sequence[Value]) -> int:
        number = len(self.graph.boxes)
        self.graph.boxes.append(box)
        for value in used:
            self.graph.arrows |= {
                (each, number): str(value.type) for each in self.sources.get(value, ())
            }
        return number


def _calls_kernel(op: Op) -> bool:
    return isinstance(op, func.Call) and conventions.NODES in op.attributes


def _is_shown(op: Op) -> bool:
    """Views, blank tensors and arithmetic on sizes would only hide the work."""
    if isinstance(op, View | tensor.Empty | linalg.Fill):
        return False
    return not op.results or any(_is_tensor(value.type) for value in op.results)

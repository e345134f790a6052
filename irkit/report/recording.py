"""Keeping what each pass of a pipeline did, for a report to show afterwards."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from irkit.dialects import conventions, func
from irkit.ir import Op
from irkit.ir.diagnostics import Diagnostic, Error, listening
from irkit.ir.symbols import symbol_name
from irkit.report.dataflow import Graph, graph_of
from irkit.rewrite import Instrumentation, Pass
from irkit.syntax.highlight import SHOWN_ELEMENTS
from irkit.syntax.printer import Printer, Style

Line = tuple[str, tuple[str, ...]]
"""A line of text, and the graph nodes whose work it does."""


@dataclass
class Stage:
    name: str
    seconds: float = 0
    lines: list[Line] = field(default_factory=list)
    remarks: list[Diagnostic] = field(default_factory=list)
    has_failed: bool = False


class Recording(Instrumentation):
    """The module at the start and after each pass, and the last graph that it had."""

    def __init__(self) -> None:
        self.stages: list[Stage] = []
        self.module: Op | None = None
        self.graph = Graph()
        self._nested: Pass | None = None

    def start(self, module: Op) -> None:
        self.module, self._nested = module, None
        self.stages.append(Stage("input"))
        self._look_at(module)

    @contextmanager
    def around(self, pass_: Pass, root: Op) -> Iterator[None]:
        module = [root, *root.ancestors()][-1]
        if module is not self.module:
            self.start(module)
        if pass_ is not self._nested:  # which runs on one function after another
            self.stages.append(Stage(pass_.name))
        self._nested = pass_ if root is not module else None
        stage = self.stages[-1]
        start = time.perf_counter()
        try:
            with listening(stage.remarks.append):
                yield
        except Error:
            stage.has_failed = True
            raise
        finally:
            stage.seconds += time.perf_counter() - start
            self._look_at(module)

    def _look_at(self, module: Op) -> None:
        stage = self.stages[-1]
        stage.lines = lines_of(module, generic=stage.has_failed)
        if stage.has_failed:
            return
        graph = graph_of(module)
        if graph.boxes and (graph.has_kernels or not self.graph.has_kernels):
            self.graph = graph


def nodes_of_functions(module: Op) -> dict[str, tuple[str, ...]]:
    """For each kernel, the nodes of all its calls: equal layers share one."""
    served = defaultdict[str, list[str]](list)
    for op in module.walk():
        name = op.callee if isinstance(op, func.Call) else symbol_name(op)
        if name and (nodes := conventions.nodes_of(op)):
            served[name] += nodes
    return {name: tuple(dict.fromkeys(nodes)) for name, nodes in served.items()}


def lines_of(module: Op, *, generic: bool = False) -> list[Line]:
    served, borrowed = nodes_of_functions(module), dict[Op | None, tuple[str, ...]]()
    lines = []
    for text, op in Printer(module, Style(generic, elide_larger_than=SHOWN_ELEMENTS)).lines():
        if op and op not in borrowed:
            # The locations in a shared kernel name its first layer. All of it serves the others.
            own = conventions.nodes_of(op)
            others = tuple(n for n in served.get(symbol_name(op) or "", ()) if n not in own)
            borrowed[op] = others or borrowed.get(op.parent_op, ())
        nodes = (*(conventions.nodes_of(op) or op.location.nodes), *borrowed[op]) if op else ()
        lines.append((text, nodes))
    return lines

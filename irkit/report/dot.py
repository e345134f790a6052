"""The graph of a module in the language of Graphviz."""

from irkit.ir import CompileError, Op
from irkit.report.dataflow import Box, graph_of

_STYLES = {
    "input": "shape=oval",
    "output": "shape=oval",
    "kernel": 'shape=box, style="rounded,filled", fillcolor="#dbeafe"',
    "op": "shape=box",
}


def to_dot(module: Op) -> str:
    graph = graph_of(module)
    if not graph.boxes:
        message = "the module has no public function on tensors; draw it before it is bufferized"
        raise CompileError(message, module.location)
    boxes = (
        f"  n{i} [{_STYLES[box.kind]}, label={_label(box)}];" for i, box in enumerate(graph.boxes)
    )
    arrows = (f"  n{a} -> n{b} [label={_quoted(type)}];" for (a, b), type in graph.arrows.items())
    fonts = '  node [fontname="sans-serif"];', '  edge [fontname="sans-serif", fontsize=10];'
    return "\n".join(["digraph irkit {", *fonts, *boxes, *arrows, "}", ""])


def _label(box: Box) -> str:
    return _quoted(box.title, *box.nodes)


def _quoted(*lines: str) -> str:
    """Graphviz gives a meaning to backslashes, and to HTML entities even in plain labels."""
    escapes = {"\\": "\\\\", '"': '\\"', "&": "&amp;"}
    escaped = (
        "".join(escapes.get(c, c if c.isprintable() else "?") for c in line) for line in lines
    )
    return '"' + "\\n".join(escaped) + '"'

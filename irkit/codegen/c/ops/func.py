"""Calls."""

from irkit.codegen.c.text import comment
from irkit.codegen.c.types import UnsupportedError
from irkit.codegen.c.writer import Writer, emits
from irkit.dialects import conventions, func


@emits(func.Call)
def emit_call(w: Writer, op: func.Call) -> None:
    if op.callee not in w.unit.summaries:
        raise UnsupportedError(f"'{op.callee}' has no body")
    for line in comment(", ".join(conventions.nodes_of(op))):
        w.line(line)
    callee = w.unit.summaries[op.callee]
    arguments = ["context"] if callee.uses_context else []
    for position, argument in enumerate(op.arguments):
        arguments += w.parts_of(argument, is_constant=position not in callee.written)
    arguments += [f"&{each.name}" for each in w.declare_mutable(op.outputs, "v")]
    call = f"{w.unit.names[op.callee]}({', '.join(arguments)})"
    if callee.can_fail:
        w.fail_if(f"!{call}")
    else:
        w.line(f"{call};")

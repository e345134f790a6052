"""Run-time checks."""

from irkit.codegen.c.text import string_literal
from irkit.codegen.c.writer import Writer, emits
from irkit.dialects import cf, conventions


@emits(cf.Assert)
def emit_assert(w: Writer, op: cf.Assert) -> None:
    nodes = op.location.nodes or conventions.nodes_of(w.function)
    details = f"{string_literal(op.msg)}, {string_literal(nodes[0]) if nodes else 'NULL'}"
    w.fail_if(f"!{w[op.condition]}", f"record_failure(context, IRKIT_CHECK_FAILED, {details});")

"""Unstructured control flow."""

from irkit.ir import Attr, Dialect, Op, Operand, kinds
from irkit.ir.constraints import Bool

dialect = Dialect("cf")


@dialect.op("assert")
class Assert(Op):
    """Stops the program with a message unless the condition holds."""

    condition = Operand(Bool)
    msg = Attr(kinds.STRING)
    format = "$condition `,` $msg attr-dict"

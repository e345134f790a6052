"""Adds a broken pattern to `canonicalize`."""

from irkit.dialects import arith
from irkit.ir import Value
from irkit.rewrite import Rewriter, pattern


@arith.dialect.canonicalization
@pattern(arith.AddF)
def third_operand(op: arith.AddF, rewriter: Rewriter) -> Value:
    return op.operands[2]

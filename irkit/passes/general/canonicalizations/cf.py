"""Simplifying unstructured control flow."""

from collections.abc import Sequence

from irkit.dialects import cf
from irkit.dialects.arith import constant_value
from irkit.ir import Value
from irkit.rewrite import Rewriter, pattern


@cf.dialect.canonicalization
@pattern(cf.Assert)
def drop_true_assertion(op: cf.Assert, rewriter: Rewriter) -> Sequence[Value] | None:
    """assert(true) -> nothing"""
    return [] if constant_value(op.condition) else None

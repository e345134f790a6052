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


@cf.dialect.canonicalization
@pattern(cf.ConditionalBranch)
def take_known_branch(op: cf.ConditionalBranch, rewriter: Rewriter) -> Sequence[Value] | None:
    """cond_br(true, ^a, ^b) -> br(^a)"""
    if (condition := constant_value(op.condition)) is None:
        return None
    if condition:
        return rewriter.op(cf.Branch, op.true_values, target=op.true_target).results
    return rewriter.op(cf.Branch, op.false_values, target=op.false_target).results

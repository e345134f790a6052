"""Removing casts that a conversion no longer needs."""

from collections.abc import Sequence

from irkit.dialects.builtin import UnrealizedConversionCast, dialect
from irkit.ir import Value
from irkit.rewrite import Rewriter, pattern


@dialect.canonicalization
@pattern(UnrealizedConversionCast)
def cancel_casts(op: UnrealizedConversionCast, rewriter: Rewriter) -> Sequence[Value] | None:
    """cast(cast(x)) -> x, when that is the type that `x` has"""
    candidates = [op.inputs]
    inner = op.inputs[0].defined_by(UnrealizedConversionCast) if op.inputs else None
    if inner and inner.outputs == op.inputs:
        candidates.append(inner.inputs)
    wanted = [output.type for output in op.outputs]
    return next((values for values in candidates if [v.type for v in values] == wanted), None)

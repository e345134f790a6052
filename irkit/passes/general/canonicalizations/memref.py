"""Simplifying views of buffers."""

from collections.abc import Sequence

from irkit.dialects import memref
from irkit.dialects.memref import dialect
from irkit.ir import Value
from irkit.passes.general.canonicalizations.views import (
    known_size,
    reduced_type,
    slice_with_constants,
    stays_inside,
)
from irkit.rewrite import Rewriter, pattern

dialect.canonicalization(pattern(memref.Dim)(known_size))


@dialect.canonicalization
@pattern(memref.Cast)
def drop_cast(op: memref.Cast, rewriter: Rewriter) -> Value | None:
    """cast(cast(x)) -> x, when that is the type that `x` has"""
    inner = op.source.defined_by(memref.Cast)
    candidates = [op.source, inner.source] if inner else [op.source]
    return next((value for value in candidates if value.type is op.result.type), None)


@dialect.canonicalization
@pattern(memref.SubView)
def view_whole(op: memref.SubView, rewriter: Rewriter) -> Value | None:
    """x[:] -> x"""
    is_whole = op.source.type is op.result.type and op.slice.covers(op.source.shape)
    return op.source if is_whole else None


@dialect.canonicalization
@pattern(memref.SubView)
def view_with_constants(op: memref.SubView, rewriter: Rewriter) -> Value | None:
    """x[%c0][%c4][%c1] -> cast(x[0][4][1])"""
    box = slice_with_constants(op)
    if not box or not stays_inside(box, op.source.shape):
        return None
    shape = reduced_type(op, box, op.result.shaped_type).shape
    # Among several axes of size 1, the new type could not tell which one was left out.
    if len(shape) < len(box.shape) and shape.count(1):
        return None
    view = memref.subview(rewriter, op.source, box, shape)
    if view.type is op.result.type:
        return view
    return rewriter.value(memref.Cast, view, result=op.result.type)


@dialect.canonicalization
@pattern(memref.Copy)
def drop_self_copy(op: memref.Copy, rewriter: Rewriter) -> Sequence[Value] | None:
    """copy(x, x) -> nothing"""
    return [] if op.source is op.target else None

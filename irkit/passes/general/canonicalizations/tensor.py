"""Simplifying slices, reshapes and casts of tensors."""

from collections.abc import Sequence

from irkit.dialects import affine, tensor
from irkit.dialects.reshaping import common_axes, reshape
from irkit.dialects.shapes import sizes_of
from irkit.dialects.tensor import dialect
from irkit.dialects.views import Reshape, groups_between
from irkit.ir import DYNAMIC, Builder, Expr, Type, Value
from irkit.passes.general.canonicalizations.views import (
    known_size,
    reduced_type,
    slice_with_constants,
    stays_inside,
    with_constants,
)
from irkit.rewrite import Rewriter, pattern

dialect.canonicalization(pattern(tensor.Dim)(known_size))


def _cast(b: Builder, value: Value, type: Type) -> Value:
    return value if value.type is type else b.value(tensor.Cast, value, result=type)


@dialect.canonicalization
@pattern(tensor.Cast)
def drop_cast(op: tensor.Cast, rewriter: Rewriter) -> Value | None:
    """cast(cast(x)) -> x, when that is the type that `x` has"""
    inner = op.source.defined_by(tensor.Cast)
    candidates = [op.source, inner.source] if inner else [op.source]
    return next((value for value in candidates if value.type is op.result.type), None)


@dialect.canonicalization
@pattern(tensor.Empty)
def make_empty_static(op: tensor.Empty, rewriter: Rewriter) -> Value | None:
    """empty(%c4) : tensor<?xf32> -> cast(empty() : tensor<4xf32>)"""
    type = op.result.shaped_type
    sizes = with_constants(type.shape, op.dynamic_sizes)
    if sum(not isinstance(size, int) for size in sizes) == len(op.dynamic_sizes):
        return None
    return _cast(rewriter, tensor.empty(rewriter, sizes, type.element), type)


@dialect.canonicalization
@pattern(tensor.CollapseShape, tensor.ExpandShape)
def reshape_of_empty(op: Reshape, rewriter: Rewriter) -> Value | None:
    """reshape(empty) -> empty"""
    if not op.source.defined_by(tensor.Empty):
        return None
    return tensor.empty(rewriter, sizes_of(rewriter, op.result), op.result.shaped_type.element)


@dialect.canonicalization
@pattern(tensor.CollapseShape, tensor.ExpandShape)
def merge_reshapes(op: Reshape, rewriter: Rewriter) -> Value | None:
    """reshape(reshape(x)) -> reshape(x)"""
    if op.source.type is op.result.type:
        return op.source
    inner = op.source.owner
    if not isinstance(inner, Reshape):
        return None
    first, last = sizes_of(rewriter, inner.source), sizes_of(rewriter, op.result)
    # Where no single op will do, a collapse and then an expansion is the shortest form already.
    is_shortest = (
        isinstance(inner, tensor.CollapseShape)
        and isinstance(op, tensor.ExpandShape)
        and not inner.source.defined_by(Reshape)
        and not _is_one_reshape(first, last)
    )
    return None if is_shortest else reshape(rewriter, op.source, last)


def _is_one_reshape(first: Sequence[Expr], last: Sequence[Expr]) -> bool:
    shapes = affine.static_part(first), affine.static_part(last)
    if DYNAMIC in (*shapes[0], *shapes[1]):
        return len(common_axes(first, last)[0]) in (len(first), len(last))
    return groups_between(*shapes) is not None or groups_between(*shapes[::-1]) is not None


@dialect.canonicalization
@pattern(tensor.ExtractSlice)
def extract_whole(op: tensor.ExtractSlice, rewriter: Rewriter) -> Value | None:
    """x[:] -> x"""
    is_whole = op.source.type is op.result.type and op.slice.covers(op.source.shape)
    return op.source if is_whole else None


@dialect.canonicalization
@pattern(tensor.InsertSlice)
def insert_whole(op: tensor.InsertSlice, rewriter: Rewriter) -> Value | None:
    """insert_slice(x, y[:]) -> x"""
    is_whole = op.source.type is op.result.type and op.slice.covers(op.dest.shape)
    return op.source if is_whole else None


@dialect.canonicalization
@pattern(tensor.ExtractSlice)
def slice_of_empty(op: tensor.ExtractSlice, rewriter: Rewriter) -> Value | None:
    """empty[box] -> empty, unless the box is to be filled and put back in place"""
    if not op.source.defined_by(tensor.Empty) or not op.source.sole_user:
        return None
    return rewriter.value(tensor.Empty, op.sizes, result=op.result.type)


@dialect.canonicalization
@pattern(tensor.ExtractSlice)
def extract_inserted(op: tensor.ExtractSlice, rewriter: Rewriter) -> Value | None:
    """insert_slice(x, y[box])[box] -> x"""
    insertion = op.source.defined_by(tensor.InsertSlice)
    if insertion and insertion.source.type is op.result.type and insertion.slice == op.slice:
        return insertion.source
    return None


@dialect.canonicalization
@pattern(tensor.ExtractSlice)
def extract_with_constants(op: tensor.ExtractSlice, rewriter: Rewriter) -> Value | None:
    """x[%c0][%c4][%c1] -> cast(x[0][4][1])"""
    box = slice_with_constants(op)
    if not box or not stays_inside(box, op.source.shape):
        return None
    type = reduced_type(op, box, op.result.shaped_type)
    static = rewriter.value(tensor.ExtractSlice, op.source, **box.parts(rewriter), result=type)
    return _cast(rewriter, static, op.result.type)


@dialect.canonicalization
@pattern(tensor.InsertSlice, tensor.ParallelInsertSlice)
def insert_with_constants(op: tensor.SliceInsertion, rewriter: Rewriter) -> Sequence[Value] | None:
    """insert_slice(x, y[%c0][%c4][%c1]) -> insert_slice(cast(x), y[0][4][1])"""
    box = slice_with_constants(op)
    if not box or not stays_inside(box, op.dest.shape):
        return None
    # Nothing but insertions may stand in the terminator of a `loop.forall`.
    outside = Builder.before(op.parent_op) if op.parent_op and not op.results else rewriter
    source = _cast(outside, op.source, reduced_type(op, box, op.source.shaped_type))
    if cast := source.defined_by(tensor.Cast):
        rewriter.revisit(cast)
    return rewriter.op(type(op), source, op.dest, **box.parts(rewriter)).results


@dialect.canonicalization
@pattern(tensor.Pad)
def drop_empty_padding(op: tensor.Pad, rewriter: Rewriter) -> Value | None:
    """pad(x, 0, 0) -> x"""
    if op.nofold or any(op.static_low + op.static_high) or op.source.type is not op.result.type:
        return None
    return op.source


@dialect.canonicalization
@pattern(tensor.Concat)
def drop_lone_concat(op: tensor.Concat, rewriter: Rewriter) -> Value | None:
    """concat(x) -> x"""
    return _cast(rewriter, op.inputs[0], op.result.type) if len(op.inputs) == 1 else None

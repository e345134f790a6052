"""Buffers, and views of them."""

from __future__ import annotations

from collections.abc import Sequence

from irkit.dialects import affine, views
from irkit.dialects.views import SLICE_FORMAT, Expansion, Groups, Reshape, Slice, Sliced, product
from irkit.ir import (
    DYNAMIC,
    Attr,
    Builder,
    Dialect,
    Expr,
    MemRefType,
    Op,
    Operand,
    Operands,
    OptionalAttr,
    Result,
    Trait,
    Type,
    Value,
    kinds,
)
from irkit.ir.attributes import StridedLayout
from irkit.ir.constraints import Index, MemRef
from irkit.ir.types import element_of, i32, row_major_strides

dialect = Dialect("memref")


class Allocation(Op):
    dynamic_sizes = Operands(Index)
    symbols = Operands(Index)
    alignment = OptionalAttr(kinds.INT)
    result = Result(MemRef)
    format = "`(` $dynamic_sizes `)` (`` `[` $symbols^ `]`)? attr-dict `:` type($result)"


@dialect.op("alloc", traits=(Trait.ALLOCATES,))
class Alloc(Allocation):
    """A fresh buffer."""


@dialect.op("alloca", traits=(Trait.ALLOCATES,))
class Alloca(Allocation):
    """A fresh buffer on the stack."""


@dialect.op("dealloc")
class Dealloc(Op):
    """Frees a buffer."""

    memref = Operand(MemRef)
    format = "$memref attr-dict `:` type($memref)"


@dialect.op("global", traits=(Trait.SYMBOL,))
class Global(Op):
    """A buffer that outlives calls, such as a weight."""

    sym_name = Attr(kinds.NAME)
    sym_visibility = OptionalAttr(kinds.STRING)
    type = Attr(kinds.TYPE)
    initial_value = OptionalAttr(kinds.ANY)
    constant = Attr(kinds.FLAG, False)
    alignment = OptionalAttr(kinds.INT)
    format = (
        "($sym_visibility^)? (`constant` $constant^)? $sym_name `:` custom<GlobalValue> attr-dict"
    )


@dialect.op("get_global", traits=(Trait.PURE,))
class GetGlobal(Op):
    """The buffer of a `memref.global`."""

    symbol = Attr(kinds.SYMBOL, key="name")
    result = Result(MemRef)
    format = "$symbol `:` type($result) attr-dict"


@dialect.op("dim", traits=(Trait.PURE,))
class Dim(Op):
    """The size of an axis."""

    source = Operand(MemRef)
    axis = Operand(Index)
    result = Result(Index)
    format = "attr-dict $source `,` $axis `:` type($source)"


@dialect.op("load", traits=(Trait.READS_MEMORY,))
class Load(Op):
    """Reads one element."""

    memref = Operand(MemRef)
    indices = Operands(Index)
    result = Result(like=memref, via=element_of)
    format = "$memref `[` $indices `]` attr-dict `:` type($memref)"


@dialect.op("store")
class Store(Op):
    """Writes one element."""

    value = Operand()
    memref = Operand(MemRef)
    indices = Operands(Index)
    format = "$value `,` $memref `[` $indices `]` attr-dict `:` type($memref)"


@dialect.op("prefetch")
class Prefetch(Op):
    """Hints that an element will be used soon. It need not exist."""

    memref = Operand(MemRef)
    indices = Operands(Index)
    is_write = Attr(kinds.BOOL, key="isWrite")
    locality = Attr(kinds.integer(i32), key="localityHint")
    is_data = Attr(kinds.BOOL, key="isDataCache")
    format = "$memref `[` $indices `]` `,` custom<PrefetchHints> attr-dict `:` type($memref)"


@dialect.op("copy")
class Copy(Op):
    """Copies every element to a buffer of the same shape."""

    source = Operand(MemRef)
    target = Operand(MemRef)
    format = "$source `,` $target attr-dict `:` type($source) `to` type($target)"


@dialect.op("cast", traits=(Trait.PURE,))
class Cast(views.View):
    """The same buffer, with more or less of its shape and layout known."""


@dialect.op("subview", traits=(Trait.PURE,))
class SubView(Sliced, views.View):
    """A box of a buffer. The result may leave out axes of size 1."""

    format = f"$source {SLICE_FORMAT} `:` type($source) `to` type($result)"


@dialect.op("collapse_shape", traits=(Trait.PURE,))
class CollapseShape(Reshape):
    """Merges neighbouring axes that are contiguous."""


@dialect.op("expand_shape", traits=(Trait.PURE,))
class ExpandShape(Expansion):
    """Splits axes."""


@dialect.op("view", traits=(Trait.PURE,))
class View(views.View):
    """A dense array of any type, placed in a buffer of bytes."""

    byte_shift = Operand(Index)
    sizes = Operands(Index)
    format = (
        "$source `[` $byte_shift `]` `` `[` $sizes `]` attr-dict `:` type($source) `to` "
        "type($result)"
    )


def type_of(value: Value) -> MemRefType:
    assert isinstance(value.type, MemRefType), f"{value.type} is not a memref"
    return value.type


def root_buffer(value: Value) -> Value:
    """The allocation, global or argument that `value` is a view of."""
    while view := value.defined_by(views.View):
        value = view.source
    return value


def alloc(b: Builder, sizes: Sequence[Expr], element: Type) -> Value:
    type = MemRefType(affine.static_part(sizes), element)
    return b.value(Alloc, affine.dynamic_part(b, sizes), result=type)


def subview(b: Builder, source: Value, box: Slice, shape: Sequence[int] | None = None) -> Value:
    """A view of a box; `shape` may leave out some of its axes of size 1."""
    type = subview_type(type_of(source), box, box.shape if shape is None else shape)
    return b.value(SubView, source, **box.parts(b), result=type)


def subview_type(source: MemRefType, box: Slice, shape: Sequence[int]) -> MemRefType:
    kept = views.kept_axes(box.shape, shape)
    assert kept is not None, f"{box.shape} does not reduce to {shape}"
    starts, steps = affine.static_part(box.offsets), affine.static_part(box.strides)
    shifts = [source.offset, *map(product, zip(starts, source.strides, strict=True))]
    layout = StridedLayout(
        tuple(product([source.strides[axis], steps[axis]]) for axis in kept),
        DYNAMIC if DYNAMIC in shifts else sum(shifts),
    )
    return MemRefType(tuple(shape), source.element, layout, source.space)


def collapsed_type(source: MemRefType, groups: Groups) -> MemRefType | None:
    """The type of a buffer with axes merged, or None if they may not be contiguous."""
    shape = views.collapsed_shape(source.shape, groups)
    if not source.layout:
        return source.with_shape(shape)
    strides = []
    for group in groups:
        *outer, inner = [axis for axis in group if source.shape[axis] != 1] or group[:1]
        stride = source.strides[inner]
        for axis in outer:
            expected = product([stride, *source.shape[axis + 1 : inner + 1]])
            if expected == DYNAMIC or source.strides[axis] != expected:
                return None
        strides.append(stride)
    return MemRefType(shape, source.element, StridedLayout(tuple(strides), source.offset))


def expanded_type(source: MemRefType, groups: Groups, shape: Sequence[int]) -> MemRefType:
    if not source.layout:
        return source.with_shape(shape)
    strides = [
        product([stride, inner])
        for group, stride in zip(groups, source.strides, strict=True)
        for inner in row_major_strides([shape[axis] for axis in group])
    ]
    layout = StridedLayout(tuple(strides or [1] * len(shape)), source.offset)
    return MemRefType(tuple(shape), source.element, layout)

"""What the patterns for the slices and sizes of tensors and of buffers share."""

from irkit.dialects import affine, memref, tensor
from irkit.dialects.arith import constant_value
from irkit.dialects.shapes import sizes_of
from irkit.dialects.views import Slice, Sliced, kept_axes
from irkit.ir import DYNAMIC, Expr, ShapedType, Value
from irkit.ir.affine import variable
from irkit.rewrite import Rewriter


def slice_with_constants(op: Sliced) -> Slice | None:
    """The slice of `op` with constant operands as numbers, or None if it has none."""
    if not any(_is_count(value) for value in (*op.offsets, *op.sizes, *op.strides)):
        return None
    return Slice(
        with_constants(op.static_offsets, op.offsets),
        with_constants(op.static_sizes, op.sizes),
        with_constants(op.static_strides, op.strides),
    )


def with_constants(static: tuple[int, ...], dynamic: tuple[Value, ...]) -> tuple[Expr, ...]:
    holes = (affine.expr_of(value) if _is_count(value) else variable(value) for value in dynamic)
    return tuple(next(holes) if number == DYNAMIC else number for number in static)


def _is_count(value: Value) -> bool:
    """A negative size or offset is an error only if it is reached, so it stays an operand."""
    known = constant_value(value)
    return known is not None and known >= 0


def reduced_type(op: Sliced, box: Slice, type: ShapedType) -> ShapedType:
    """The type of the slice of `op`, with the sizes that `box` knows."""
    kept = kept_axes(op.static_sizes, type.shape)
    return type if kept is None else type.with_shape(box.shape[axis] for axis in kept)


def stays_inside(box: Slice, shape: tuple[int, ...]) -> bool:
    """False if the numbers in `box` show it to leave the array, which would not verify."""
    for offset, size, stride, extent in zip(
        box.offsets, box.sizes, box.strides, shape, strict=True
    ):
        if extent != DYNAMIC and isinstance(offset, int):
            last = offset + (size - 1) * stride
            if offset >= extent or (isinstance(last, int) and last >= extent):
                return False
    return True


def known_size(op: tensor.Dim | memref.Dim, rewriter: Rewriter) -> Value | None:
    """dim(x, c) -> what the type or the producer of `x` states, or else the first such dim"""
    source, axis = op.source, constant_value(op.axis)
    if not isinstance(source.type, ShapedType) or not isinstance(axis, int):
        return None
    if not 0 <= axis < source.type.rank:
        return None
    if source.shape[axis] != DYNAMIC:
        return affine.materialize(rewriter, source.shape[axis])
    size = sizes_of(rewriter, source)[axis]
    return None if size == variable(op.result) else affine.materialize(rewriter, size)

"""The run-time sizes of tensors and buffers, as expressions."""

from irkit.dialects import affine, arith, loop, memref, tensor, vector
from irkit.dialects.linalg import Structured
from irkit.dialects.views import Sliced, kept_axes
from irkit.ir import DYNAMIC, Builder, Expr, MemRefType, Value
from irkit.ir.affine import variable
from irkit.ir.types import index


def sizes_of(b: Builder, value: Value) -> tuple[Expr, ...]:
    """The size of each axis. A `dim` op is built only where the IR does not already say."""
    if value.shaped_type.is_static:
        return value.shape
    while origin := destination_of(value):
        value = origin
    match op := value.owner:
        case Sliced() if (kept := kept_axes(op.static_sizes, value.shape)) is not None:
            return tuple(op.slice.sizes[axis] for axis in kept)
        case tensor.Empty() | memref.Allocation():
            return affine.mixed(value.shape, op.dynamic_sizes)
        case memref.View():
            return affine.mixed(value.shape, op.sizes)
    dim = memref.Dim if isinstance(value.type, MemRefType) else tensor.Dim
    return tuple(
        variable(b.value(dim, value, arith.constant(b, axis, index))) if size == DYNAMIC else size
        for axis, size in enumerate(value.shape)
    )


def destination_of(value: Value) -> Value | None:
    """The tensor that `value` is an updated version of, and whose shape it therefore has."""
    match op := value.owner:
        case Structured():
            return op.outputs[value.index]
        case tensor.InsertSlice() | tensor.Insert():
            return op.dest
        case vector.TransferWrite():
            return op.base
        case loop.For() | loop.Forall():
            return op.inits[value.index]
    parent = value.owner.parent_op
    if isinstance(parent, loop.For | loop.Forall) and value in parent.carried:
        return parent.inits[parent.carried.index(value)]
    return None

"""What an op reads from and writes to memory.

The arguments of a function are taken to be distinct buffers. Whatever else is not understood, such
as a call or a buffer chosen at run time, is taken to touch everything.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from irkit.dialects import affine, bufferization, func, linalg, memref, vector
from irkit.dialects.views import Reshape, kept_axes
from irkit.ir import Block, Effect, Expr, MemRefType, Op, Trait, Value
from irkit.ir.affine import as_dim, variable


@dataclass(frozen=True)
class Sweep:
    """A variable that takes every value below `count`, as the lanes of a vector do."""

    count: int  # or DYNAMIC
    axis: int


@dataclass(frozen=True)
class Access:
    op: Op
    is_write: bool
    buffer: Value | None = None  # None if it could be any
    indices: tuple[Expr, ...] = ()

    @property
    def memory(self) -> Hashable | None:
        """Accesses with different memories never overlap. None overlaps with all."""
        root = memref.root_buffer(self.buffer) if self.buffer else None
        match root and root.owner:
            case memref.GetGlobal(symbol=symbol):
                return symbol
            case memref.Allocation():
                return root
            case Block(parent_op=func.Func() as function) as block if block is function.body.block:
                return root
        return None


def accesses_in(op: Op) -> list[Access]:
    """The accesses of `op` and of all inside it, each traced back through subviews."""
    return [_through_subviews(access) for inner in op.walk() for access in _own_accesses(inner)]


def is_dense_view(buffer: Value) -> bool:
    """Whether different indices of `buffer` are sure to name different elements."""
    while view := buffer.defined_by(Reshape) or buffer.defined_by(memref.View):
        buffer = view.source
    return memref.root_buffer(buffer) is buffer


def _own_accesses(op: Op) -> Iterator[Access]:
    match op:
        case memref.Load() | memref.Store():
            indices = tuple(map(affine.expr_of, op.indices))
            yield Access(op, isinstance(op, memref.Store), op.memref, indices)
        case vector.TransferRead() | vector.TransferWrite():
            if isinstance(op.base.type, MemRefType):
                yield _transfer(op)
        case affine.Load() | affine.Store():
            indices = op.map(*map(affine.expr_of, op.arguments))
            yield Access(op, isinstance(op, affine.Store), op.memref, indices)
        case bufferization.ToTensor() if isinstance(op.buffer.type, MemRefType):
            yield _whole(op, op.buffer, False)
        case bufferization.MaterializeInDestination() if isinstance(op.dest.type, MemRefType):
            yield _whole(op, op.dest, True)
        case memref.Copy() if all(isinstance(each.type, MemRefType) for each in op.operands):
            yield from (_whole(op, op.source, False), _whole(op, op.target, True))
        case memref.Dealloc() if isinstance(op.memref.type, MemRefType):
            yield _whole(op, op.memref, True)
        case linalg.Structured():
            for position, operand in enumerate(op.operands):
                if isinstance(operand.type, MemRefType):
                    yield _whole(op, operand, position >= len(op.inputs))
        case memref.Allocation():
            pass
        case _ if Trait.RECURSIVE_EFFECTS in op.traits:
            pass
        case _ if op.effect is not Effect.NONE:
            yield Access(op, op.effect is Effect.WRITE)


def _transfer(op: vector.TransferRead | vector.TransferWrite) -> Access:
    lanes = op.result if isinstance(op, vector.TransferRead) else op.vector
    indices = list(map(affine.expr_of, op.indices))
    for result, count in zip(op.permutation_map.results, lanes.shape, strict=True):
        if (axis := as_dim(result)) is not None:
            indices[axis] += variable(Sweep(count, axis))
    return Access(op, isinstance(op, vector.TransferWrite), op.base, tuple(indices))


def _whole(op: Op, buffer: Value, is_write: bool) -> Access:
    indices = tuple(variable(Sweep(size, axis)) for axis, size in enumerate(buffer.shape))
    return Access(op, is_write, buffer, indices)


def _through_subviews(access: Access) -> Access:
    buffer, indices = access.buffer, access.indices
    while buffer:
        match view := buffer.owner:
            case memref.Cast() if isinstance(view.source.type, MemRefType):
                buffer = view.source
            case memref.SubView():
                buffer, indices = view.source, _in_source(view, indices)
            case _:
                break
    return Access(access.op, access.is_write, buffer, indices)


def _in_source(view: memref.SubView, indices: Sequence[Expr]) -> tuple[Expr, ...]:
    kept = kept_axes(view.static_sizes, view.result.shape)
    assert kept is not None, "the verifier checks the shape of a subview"
    local, box = dict(zip(kept, indices, strict=True)), view.slice
    steps = enumerate(zip(box.offsets, box.strides, strict=True))
    return tuple(offset + stride * local.get(axis, 0) for axis, (offset, stride) in steps)

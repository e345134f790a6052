"""Letting a loop carry the parts of a tensor or buffer that each iteration reads and writes back.

    loop.for %k { %sum = vector.transfer_read %c[0] ... vector.transfer_write %new, %c[0] }

becomes

    %last = loop.for %k iter_args(%sum = vector.transfer_read %c[0]) { ... loop.yield %new }
    vector.transfer_write %last, %c[0]

which keeps the accumulators of a register tile in registers. Slices and elements go the same way.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from irkit.analysis.extents import trip_count
from irkit.analysis.memory_accesses import accesses_in
from irkit.analysis.parts import are_disjoint
from irkit.dialects import affine, loop, memref, tensor, vector
from irkit.dialects.views import Slice
from irkit.ir import Builder, MemRefType, Op, Type, Value
from irkit.ir.affine import as_dim
from irkit.transforms.hoisting import hoist_invariants


@dataclass(frozen=True)
class _Access:
    op: Op
    base: Value
    value: Value  # what is read or written
    box: Slice
    is_write: bool

    @property
    def place(self) -> tuple[Slice, Type]:
        return self.box, self.value.type

    @property
    def address(self) -> Sequence[Value]:
        """The operands after the base."""
        return self.op.operands[1 + self.is_write :]


def hoist_subsets(op: loop.For) -> None:
    """Hoist invariants, and then all such parts. The loop stays the same op, with other results."""
    hoist_invariants(op)
    while found := _find_in_tensors(op) or _find_in_buffers(op):
        _hoist(op, found)


def _as_access(op: Op) -> _Access | None:
    match op:
        case tensor.ExtractSlice():
            return _Access(op, op.source, op.result, op.slice, False)
        case tensor.InsertSlice():
            return _Access(op, op.dest, op.source, op.slice, True)
        case tensor.Extract():
            return _at(op, op.source, op.result, op.indices)
        case tensor.Insert():
            return _at(op, op.dest, op.scalar, op.indices)
        case memref.Load():
            return _at(op, op.memref, op.result, op.indices)
        case memref.Store():
            return _at(op, op.memref, op.value, op.indices)
        case vector.TransferRead() | vector.TransferWrite() if op.in_bounds == (True,):
            value = op.result if isinstance(op, vector.TransferRead) else op.vector
            axis = as_dim(op.permutation_map.results[0])
            return None if op.mask or axis is None else _at(op, op.base, value, op.indices, axis)
    return None


def _at(
    op: Op, base: Value, value: Value, indices: Sequence[Value], axis: int | None = None
) -> _Access:
    sizes = [value.shape[0] if each == axis else 1 for each in range(len(indices))]
    box = Slice.of([affine.expr_of(each) for each in indices], sizes)
    return _Access(op, base, value, box, value.owner is not op)


def _find_in_tensors(op: loop.For) -> list[_Access] | None:
    for carried, yielded in zip(op.carried, op.body.block.terminator.operands, strict=True):
        accesses = _chain(op, carried, yielded)
        if accesses and _can_hoist(op, accesses):
            return accesses
    return None


def _chain(op: loop.For, version: Value, last: Value) -> list[_Access] | None:
    """The reads of each version of a tensor, and then the one write that makes the next."""
    accesses, order = [], {each: position for position, each in enumerate(op.body.block)}
    while version is not last:
        users = [user for user in version.users if not isinstance(user, tensor.Dim)]
        if any(user not in order or version.users[user] > 1 for user in users):
            return None
        found = [each for each in map(_as_access, sorted(users, key=order.__getitem__)) if each]
        found = [each for each in found if each.base is version]
        writes = [each for each in found if each.is_write]
        if len(found) < len(users) or len(writes) != 1:
            return None
        accesses += [each for each in found if not each.is_write] + writes
        version = writes[0].op.results[0]
    return accesses if last.users == {op.body.block.terminator: 1} else None


def _find_in_buffers(op: loop.For) -> list[_Access] | None:
    direct = [each for each in map(_as_access, op.body.block) if each]
    written = (each.base for each in direct if each.is_write)
    for buffer in dict.fromkeys(v for v in written if isinstance(v.type, MemRefType)):
        accesses = [each for each in direct if each.base is buffer]
        own, memory = {each.op for each in accesses}, accesses_in(accesses[0].op)[0].memory
        others = (each.memory for each in accesses_in(op) if each.op not in own)
        is_alone = not any(None in (memory, other) or other == memory for other in others)
        if is_alone and not op.encloses(buffer) and _can_hoist(op, accesses):
            return accesses
    return None


def _can_hoist(op: loop.For, accesses: Sequence[_Access]) -> bool:
    first = {each.place: each for each in reversed(accesses)}
    return (
        not any(each.is_write for each in first.values())
        and set(first) == {each.place for each in accesses if each.is_write}
        and not any(op.encloses(value) for each in accesses for value in each.address)
        and all(are_disjoint(one, other) for (one, _), (other, _) in combinations(first, 2))
        and (bool(trip_count(op.ranges[0])) or all(map(_cannot_fail, accesses)))
    )


def _cannot_fail(access: _Access) -> bool:
    """Whether it may be done even if the loop takes no step. A slice touches no memory."""
    axes = zip(access.box.offsets, access.box.sizes, access.base.shape, strict=True)
    return isinstance(access.op, tensor.ExtractSlice | tensor.InsertSlice) or all(
        isinstance(at, int) and isinstance(size, int) and 0 <= at <= extent - size
        for at, size, extent in axes
    )


def _hoist(op: loop.For, accesses: Sequence[_Access]) -> None:
    whole, end = accesses[0].base, op.body.block.terminator
    is_tensor = not isinstance(whole.type, MemRefType)
    position = op.carried.index(whole) if is_tensor else None
    initial = whole if position is None else op.inits[position]
    after, updated = Builder.after(op), initial
    for place, read in {each.place: each for each in reversed(accesses)}.items():
        start = Builder.before(op).insert(read.op.clone({read.base: initial})).results[0]
        current = op.body.block.add_argument(start.type)
        for each in (each for each in accesses if each.place == place):
            if each.is_write:
                current, write = each.op.operands[0], each.op  # perhaps replaced meanwhile
            else:
                each.value.replace_uses(current)
        op.set_operands([*op.operands, start])
        end.set_operands([*end.operands, current])
        op.results = (*op.results, Value(start.type, op, len(op.results)))
        stored = after.insert(write.clone())
        stored.set_operands([op.results[-1], updated, *write.operands[2:]])
        updated = stored.results[0] if is_tensor else updated
    if position is not None:
        op.results[position].replace_uses(updated)
        end.set_operands(each for i, each in enumerate(end.operands) if i != position)
    for each in reversed(accesses):
        if each.is_write and is_tensor:
            each.op.results[0].replace_uses(initial)  # what still uses it asks for its sizes
        each.op.erase()
    if position is not None:
        whole.replace_uses(initial)
        _drop_carried(op, position)


def _drop_carried(op: loop.For, position: int) -> None:
    op.body.block.erase_argument(op.carried[position])
    op.set_operands([op.lower, op.upper, op.step, *op.inits[:position], *op.inits[position + 1 :]])
    op.results = (*op.results[:position], *op.results[position + 1 :])
    for number, result in enumerate(op.results):
        result.index = number

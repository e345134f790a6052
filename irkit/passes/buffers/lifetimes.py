"""How long a buffer is needed, and freeing those that could not be planned."""

from irkit.dialects import conventions, loop, memref
from irkit.dialects.views import View
from irkit.ir import Builder, MemRefType, Op, Trait, Value
from irkit.ir.types import byte_size
from irkit.passes.buffers.arena import ALIGNMENT, Need, place
from irkit.passes.buffers.timeline import Timeline


def bytes_of(allocation: memref.Allocation) -> int:
    return byte_size(allocation.result.shaped_type)


def users_of(buffer: Value) -> list[Op]:
    """The ops that touch a buffer, through any of its views."""
    found, pending = [], [buffer]
    while pending:
        for user in pending.pop().users:
            if isinstance(user, View):
                pending.append(user.result)
            else:
                found.append(user)
    return found


def escapes(buffer: Value) -> bool:
    """Whether a buffer may go on under another name, where its uses cannot be followed."""
    return any(
        Trait.TERMINATOR in user.traits
        or isinstance(user, loop.Loop)
        or (_gives_buffers(user) and conventions.OWNS_BUFFERS not in user.attributes)
        for user in users_of(buffer)
    )


def _gives_buffers(op: Op) -> bool:
    return any(isinstance(result.type, MemRefType) for result in op.results)


def is_movable(allocation: memref.Allocation) -> bool:
    """Whether other memory can stand in for an allocation."""
    type = memref.type_of(allocation.result)
    return not type.layout and not type.space and not escapes(allocation.result)


def is_plannable(allocation: memref.Allocation) -> bool:
    return allocation.result.shaped_type.is_static and is_movable(allocation)


def replace_allocation(allocation: memref.Allocation, buffer: Value) -> None:
    for user in users_of(allocation.result):
        if isinstance(user, memref.Dealloc):
            user.erase()
    allocation.replace_with([buffer])


def place_all(
    allocations: list[memref.Alloc], function: Op, alignment: int = ALIGNMENT
) -> tuple[list[int], int]:
    """An offset for each allocation in one arena, and the size of that arena."""
    timeline, needs = Timeline(function), []
    for allocation in allocations:
        spans = [timeline.span(allocation.result, user) for user in users_of(allocation.result)]
        first, last = min((s[0] for s in spans), default=0), max((s[1] for s in spans), default=0)
        if len(function.regions[0].blocks) > 1:  # with branches, the text's order is not time's
            first, last = 0, timeline.end[function]
        needs.append(Need(bytes_of(allocation), first, last))
    return place(needs, alignment)


def free_after_last_use(function: Op) -> None:
    """Free each buffer that the function owns and does not pass on."""
    timeline = Timeline(function)
    for buffer in (buffer for op in function.walk() for buffer in _owned(op)):
        users, block = users_of(buffer), buffer.block
        if not block or escapes(buffer) or any(isinstance(user, memref.Dealloc) for user in users):
            continue
        beside = [next((o for o in (u, *u.ancestors()) if o.parent is block), None) for u in users]
        if None not in beside:
            last = max(filter(None, beside), key=timeline.start.__getitem__, default=None)
            b = Builder.after(last) if last else Builder.before(block.terminator)
            b.op(memref.Dealloc, buffer)


def _owned(op: Op) -> list[Value]:
    if not isinstance(op, memref.Alloc) and conventions.OWNS_BUFFERS not in op.attributes:
        return []
    arguments = [value for region in op.regions for value in region.block.arguments]
    return [value for value in (*arguments, *op.results) if isinstance(value.type, MemRefType)]

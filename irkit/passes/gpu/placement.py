"""Which ops can run on the device, and how much work they are."""

import math
from collections.abc import Iterable, Mapping

from irkit.dialects import func, linalg, loop, memref
from irkit.dialects.constants import constant_attribute
from irkit.dialects.gpu import device, host, kernels
from irkit.ir import DYNAMIC, Builder, Effect, MemRefType, Op, ShapedType, Trait, Value
from irkit.passes.buffers.lifetimes import is_movable, users_of
from irkit.passes.linalg.extents import ASSUMED_EXTENT
from irkit.passes.loop.nests import trip_count

# A launch takes a few microseconds, in which one thread gets through about this many elements.
STEPS_PER_LAUNCH = 64

# So few that even a kernel of their own would be no faster with a thread for each.
FEW_STEPS = 4

# Half of the 4 KiB that CUDA allows, since outlining passes what a view is made from in its place.
MAX_PARAMETER_WORDS = 256


def is_in_kernel(op: Op) -> bool:
    return any(isinstance(outer, host.Launch | kernels.Module) for outer in op.ancestors())


def is_in_parallel(op: Op) -> bool:
    """Whether `op` is in a kernel, or in a loop that is going to be one."""
    around = (isinstance(outer, loop.Parallel | loop.Forall) for outer in op.ancestors())
    return any(around) or is_in_kernel(op)


def touches_memory(op: Op) -> bool:
    """Whether `op` or an op inside it reads or writes elements of a buffer."""
    return any(
        inner.traits.isdisjoint((Trait.PURE, Trait.RECURSIVE_EFFECTS, Trait.TERMINATOR))
        or isinstance(inner, linalg.Structured)
        for inner in op.walk()
        if any(map(is_buffer, inner.operands))
    )


def is_buffer(value: Value) -> bool:
    return isinstance(value.type, MemRefType)


def is_host_buffer(buffer: Value) -> bool:
    """Whether it is a place on the host's stack through which values reach or leave the device."""
    root = memref.root_buffer(buffer)
    if not root.defined_by(memref.Alloca):
        return False
    users = users_of(root)
    return any(isinstance(user, host.Memcpy) for user in users) and not any(
        is_in_kernel(user) or isinstance(user, func.Call | host.LaunchFunc) for user in users
    )


def fit_as_parameters(values: Iterable[Value]) -> bool:
    """Whether a kernel can be passed them all. A buffer brings its dynamic sizes and strides."""
    types = [value.type for value in values if constant_attribute(value) is None]
    buffers = [type for type in types if isinstance(type, MemRefType)]
    return len(types) + 2 * sum(t.shape.count(DYNAMIC) for t in buffers) <= MAX_PARAMETER_WORDS


def why_host_only(op: Op) -> str | None:
    """What in `op` no kernel can do."""
    for inner in op.walk():
        if isinstance(inner, host.Asynchronous | host.Alloc | func.Call | func.CallIndirect):
            return f"it has a '{inner.name}'"
        if isinstance(inner, memref.Alloc) and not is_movable(inner):
            return "it passes on a buffer that it allocates"
        if isinstance(inner, memref.Alloc) and not has_one_size(inner, op):
            return "it allocates buffers whose sizes it computes"
        if isinstance(inner, memref.Dealloc) and not _is_allocated_in(inner.memref, op):
            return "it frees a buffer that it did not allocate"
    if any(is_buffer(value) and is_host_buffer(value) for value in op.used_values()):
        return "it uses the host's memory"
    return None


def _is_allocated_in(buffer: Value, op: Op) -> bool:
    root = memref.root_buffer(buffer)
    return root.defined_by(memref.Alloc) is not None and op.encloses(root)


def has_one_size(allocation: memref.Allocation, outer: Op) -> bool:
    return all(is_invariant(size, outer) for size in allocation.dynamic_sizes)


def is_invariant(value: Value, outer: Op) -> bool:
    """Whether `value` is, or could be, computed before `outer`."""
    return _ops_behind(value, outer) is not None


def hoist(value: Value, outer: Op) -> None:
    """Move what computes an invariant value out of `outer`."""
    needed = _ops_behind(value, outer)
    assert needed is not None, "the value is not invariant"
    for op in outer.walk() if needed else ():
        if op in needed:
            Builder.before(outer).insert(op)


def _ops_behind(value: Value, outer: Op) -> set[Op] | None:
    found: set[Op] = set()
    pending = [value]
    while pending:
        if not outer.encloses(value := pending.pop()) or value.owner in found:
            continue
        op = value.defined_by(Op)
        if not op or op.regions or op.effect is not Effect.NONE or Trait.MAY_TRAP in op.traits:
            return None
        if isinstance(op, device.Query):
            return None
        found.add(op)
        pending += op.operands
    return found


def trips_of(op: loop.CountedLoop) -> list[int]:
    """The iterations of each loop. One of unknown length is taken to be fairly long."""
    return [ASSUMED_EXTENT if n is None else n for n in map(trip_count, op.ranges)]


def steps_of(op: Op, functions: Mapping[str, Op] | None = None) -> int:
    """About how many elements a single thread would go through to do the work of `op`."""
    match op:
        case linalg.Structured():
            return _size(op.extents)
        case memref.Copy() if isinstance(op.source.type, ShapedType):
            return _size(op.source.shape)
        case host.Asynchronous():
            return ASSUMED_EXTENT
        case func.Call():
            callee = (functions or {}).get(op.callee)
            return steps_of(callee) if callee and callee.regions[0].blocks else ASSUMED_EXTENT
    inside = sum(steps_of(inner, functions) for inner in op.children())
    if isinstance(op, loop.CountedLoop):
        return math.prod(trips_of(op)) * max(inside, 1)
    return ASSUMED_EXTENT * max(inside, 1) if isinstance(op, loop.While) else inside


def _size(shape: tuple[int, ...]) -> int:
    return math.prod(ASSUMED_EXTENT if size == DYNAMIC else size for size in shape)


def is_small(op: Op, functions: Mapping[str, Op] | None = None) -> bool:
    """Whether one thread had better do the work of `op`, along with the code around it.

    In a sequential loop that has nothing larger, that spares a launch in each iteration.
    """
    if (steps := steps_of(op, functions)) <= FEW_STEPS or steps > STEPS_PER_LAUNCH:
        return steps <= FEW_STEPS
    around = next((outer for outer in op.ancestors() if isinstance(outer, loop.Loop)), None)
    wide = loop.Parallel | linalg.Structured | memref.Copy | func.Call | host.Asynchronous
    return around is not None and all(
        steps_of(inner, functions) <= STEPS_PER_LAUNCH
        for inner in around.walk()[1:]
        if isinstance(inner, wide)
    )

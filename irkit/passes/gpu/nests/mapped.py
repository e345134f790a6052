"""Running a nest of parallel loops on the processors that their `mapping` attributes name.

Each processor takes every n-th iteration of its loop, so a launch of any size is right. The code
between the loops is run by all threads that have yet to be dealt their own iterations. So only one
of them may write, a buffer that it allocates has to be shared, and barriers keep them in step.
"""

from collections.abc import Iterator, Sequence

from irkit.dialects import affine, gpu, loop, memref
from irkit.dialects.conditions import all_of, is_equal
from irkit.dialects.gpu.device import WARP, Barrier
from irkit.dialects.gpu.host import Launch
from irkit.dialects.gpu.mapping import BLOCKS, PROCESSORS, SEQUENTIAL, THREADS, processors_of
from irkit.dialects.gpu.memory import shared_type
from irkit.dialects.loop import Range
from irkit.ir import Block, Builder, Effect, Expr, Op, Value
from irkit.ir.affine import variable, variables
from irkit.passes.buffers.lifetimes import bytes_of, is_plannable, replace_allocation
from irkit.passes.gpu.analyses.invariants import hoist, is_invariant
from irkit.passes.gpu.analyses.placement import touches_memory
from irkit.passes.gpu.nests.grids import clamped, deal_out, trips
from irkit.passes.gpu.target import MAX_GRID, MAX_STATIC_SHARED_BYTES, MAX_THREADS
from irkit.passes.linalg.analyses.extents import upper_bound
from irkit.passes.loop.accesses import accesses_in

_LIMITS = dict(zip(PROCESSORS, (*MAX_GRID, MAX_THREADS, MAX_THREADS, 64), strict=True))

Idle = frozenset[str]
"""The processors that no loop around a block of code is mapped to. All along them run that code."""


def _mapped_loops(op: Op) -> list[loop.CountedLoop]:
    return [inner for inner in op.walk(loop.CountedLoop) if processors_of(inner)]


def _processors_in(op: Op) -> Idle:
    return frozenset(p for inner in _mapped_loops(op) for p in processors_of(inner)) - {SEQUENTIAL}


def _levels(op: Op, idle: Idle) -> Iterator[tuple[Block, Idle]]:
    """The blocks in `op` that several processors run alike."""
    if _mapped_loops(op) and (idle := idle - set(processors_of(op))):
        for block in (block for region in op.regions for block in region.blocks):
            yield block, idle
            for inner in block:
                yield from _levels(inner, idle)


def _is_one_block(idle: Idle, used: Idle) -> bool:
    """Whether those that run alike are just the threads of a block, which have barriers."""
    return idle == used - set(BLOCKS)


def why_not_followed(root: loop.CountedLoop) -> str | None:
    used, shared_bytes = _processors_in(root), 0
    if unknown := sorted(used - set(PROCESSORS)):
        return f"'{unknown[0]}' is not an axis of blocks or threads"
    if not processors_of(root):
        return "the outermost loop has none"
    for op in _mapped_loops(root):
        taken = [p for each in (op, *op.ancestors()) for p in processors_of(each) if p in used]
        if len(processors_of(op)) != len(op.ranges) or len(set(taken)) < len(taken):
            return "each loop needs a processor of its own"
        if op.results:
            return "a loop has results"
    for block, idle in _levels(root, used):
        allocations = [op for op in block if isinstance(op, memref.Allocation)]
        if not _is_one_block(idle, used) and (allocations or _needs_barriers(block)):
            return "it would have to synchronize more or less than the threads of one block"
        if any(op.effect is Effect.WRITE and not op.is_unused for op in block):
            return "the code between its loops writes and has results"
        if not all(map(is_plannable, allocations)):
            return "a buffer that threads share has no static size, or is passed on"
        shared_bytes += sum(map(bytes_of, allocations))
    if shared_bytes > MAX_STATIC_SHARED_BYTES:
        return f"its buffers would take {shared_bytes} bytes of shared memory"
    return None


def _needs_barriers(block: Block) -> bool:
    ops = [op for op in block if touches_memory(op)]
    is_repeated = isinstance(block.parent_op, loop.For | loop.While)
    for writer in ops:
        written = {access.memory for access in accesses_in(writer) if access.is_write}
        others = (op for op in ops if op is not writer or is_repeated)
        touched = {access.memory for op in others for access in accesses_in(op)}
        if written and touched and (written & touched or None in written | touched):
            return True
    return False


def _count(b: Builder, bounds: Range, root: Op, processor: str) -> Expr:
    """How many processors to give a loop. Blocks of unknown size could exceed the limit."""
    lower, upper, step = bounds
    if (most := upper_bound(upper - lower)) is not None and isinstance(step, int):
        return clamped(b, trips(b, (0, most, step)), _LIMITS[processor])
    values = [value for bound in bounds for value in variables(bound)]
    if processor in THREADS or not all(is_invariant(value, root) for value in values):
        return WARP
    for value in values:
        hoist(value, root)
    return clamped(b, trips(b, bounds), _LIMITS[processor])


def _sizes(b: Builder, root: Op) -> list[Expr]:
    sizes: dict[str, Expr] = dict.fromkeys(PROCESSORS, 1)
    for op in _mapped_loops(root):
        for processor, bounds in zip(processors_of(op), op.ranges, strict=True):
            if isinstance(earlier := sizes.get(processor), int):
                count = _count(b, bounds, root, processor)
                sizes[processor] = max(earlier, count) if isinstance(count, int) else count
    room: Expr = MAX_THREADS
    for processor in THREADS:
        sizes[processor] = affine.minimum(b, sizes[processor], room)
        room //= sizes[processor]
    return list(sizes.values())


def launch_around(root: loop.CountedLoop) -> None:
    """Put a nest into a launch that fits it, and make the code between its loops safe there."""
    b = Builder.before(root)
    sizes, used = _sizes(b, root), _processors_in(root)
    launch, b = gpu.launch(b, sizes[:3], sizes[3:])
    b.insert(root)
    for block, idle in list(_levels(root, used)):
        _share_buffers(block, launch)
        steps = [op for op in block if touches_memory(op) or op.effect is Effect.WRITE]
        if _is_one_block(idle, used):
            _add_barriers(block, steps, launch)
        for op in steps:
            if op.effect is Effect.WRITE and not _mapped_loops(op):
                _leave_to_first(op, idle, launch)
    _distribute_all(launch)


def distribute_in(launch: Launch) -> None:
    """Deal out the mapped loops of a launch that was written by hand."""
    several = frozenset(p for p in THREADS if affine.expr_of(_size_of(launch, p)) != 1)
    for op in _mapped_loops(launch):
        if op.results or not set(processors_of(op)) <= {*PROCESSORS, SEQUENTIAL}:
            raise op.error("must have no results, and be mapped to the x, y or z of a launch")
        around = {processor for outer in op.ancestors() for processor in processors_of(outer)}
        if around.isdisjoint(THREADS) and not set(processors_of(op)).isdisjoint(THREADS):
            Builder.after(op).op(Barrier)
            _leave_to_first(op, several - _processors_in(op), launch)
    _distribute_all(launch)


def _size_of(launch: Launch, processor: str) -> Value:
    return launch.sizes[PROCESSORS.index(processor)]


def _place_in(launch: Launch, processor: str) -> Value:
    return launch.body.block.arguments[PROCESSORS.index(processor)]


def _share_buffers(block: Block, launch: Launch) -> None:
    for op in [op for op in block if isinstance(op, memref.Allocation)]:
        type = op.result.shaped_type
        shared = launch.add_shared_buffer(shared_type(type.shape, type.element))
        replace_allocation(
            op, Builder.before(op).value(memref.MemorySpaceCast, shared, result=type)
        )


def _add_barriers(block: Block, steps: Sequence[Op], launch: Launch) -> None:
    """Between steps of which one writes, and before the next iteration if that could interfere."""
    is_repeated = isinstance(block.parent_op, loop.For | loop.While) or launch.shared_buffers
    for op, following in zip(steps, [*steps[1:], None], strict=False):
        writes = Effect.WRITE in (op.effect, following and following.effect)
        if (following and writes) or (not following and is_repeated):
            Builder.after(op).op(Barrier)


def _leave_to_first(op: Op, idle: Idle, launch: Launch) -> None:
    """Let only the first along each of some processors run `op`."""
    if not idle:
        return
    b, places = Builder.before(op), [_place_in(launch, p) for p in PROCESSORS if p in idle]
    is_first = all_of(b, *(is_equal(b, variable(at), 0) for at in places))
    loop.when(b, is_first).insert(op)


def _distribute_all(launch: Launch) -> None:
    for op in reversed(_mapped_loops(launch)):
        _distribute(Builder.before(op), op, launch, [])
        op.erase()


def _distribute(b: Builder, op: loop.CountedLoop, launch: Launch, point: list[Expr]) -> None:
    """Build the loops of `op` that come after those whose counters are in `point`."""
    if len(point) == len(op.ranges):
        b.inline(op.body.block, affine.materialize_all(b, point))
        return
    lower, _, step = bounds = op.ranges[len(point)]
    worker: Expr = 0
    workers: Expr = 1
    if (processor := processors_of(op)[len(point)]) != SEQUENTIAL:
        worker = variable(_place_in(launch, processor))
        workers = affine.expr_of(_size_of(launch, processor))

    def body(b: Builder, task: Expr) -> None:
        _distribute(b, op, launch, [*point, lower + task * step])

    deal_out(b, trips(b, bounds), worker, workers, body)

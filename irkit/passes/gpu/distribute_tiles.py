"""`gpu-distribute-tiles`: run each iteration of a loop that uses shared memory on a whole block.

    loop.parallel (%i, %j) {
      %copy = memref.alloc() : memref<32x33xf32, #gpu.address_space<workgroup>>
      linalg.copy ins(%tile) outs(%copy)
      linalg.transpose ins(%copy) outs(%out)
    }

becomes

    gpu.launch workgroup(%copy) {
      // each thread copies eight elements
      gpu.barrier
      // and writes eight others
    }

Neighbouring threads take neighbouring results of each linalg op. All threads run the loops and
the index arithmetic around those ops alike, so every barrier is reached by all of them.
"""

from irkit.dialects import affine, gpu, linalg, loop, memref
from irkit.dialects.conditions import all_of, is_less
from irkit.ir import Builder, CompileError, Effect, Expr, Op, Value, remark
from irkit.ir.affine import variable
from irkit.ir.types import byte_size
from irkit.passes.gpu.nests.grids import trips
from irkit.passes.gpu.schedules.chains import why_not_chained
from irkit.passes.gpu.target import MAX_STATIC_SHARED_BYTES, MAX_THREADS
from irkit.passes.gpu.threads.axes import Axis
from irkit.passes.gpu.threads.unrolled import Values, unrolled
from irkit.passes.linalg.analyses.extents import extents_of, upper_bound
from irkit.passes.linalg.convert_to_loops import loops_from
from irkit.rewrite import Pass, register_pass

MAX_UNROLLED_STEPS = 16  # enough loads in flight, and more only makes the code longer


def _shared_buffers(op: loop.Parallel) -> list[Value]:
    return [each.result for each in op.walk(memref.Alloc) if gpu.memory.is_shared(each.result.type)]


def _why_not(op: loop.Parallel) -> str | None:
    shared = _shared_buffers(op)
    if op.results:
        return "it has reductions"
    if not all(buffer.shaped_type.is_static for buffer in shared):
        return "a shared buffer has a dynamic size"
    size = sum(byte_size(each.shaped_type) for each in shared)
    if size > MAX_STATIC_SHARED_BYTES:
        return f"it needs {size} bytes of shared memory"
    pending = op.body.block.without_terminator()
    while pending:
        match inner := pending.pop():
            case linalg.Structured():
                if reason := why_not_chained(inner):
                    return f"{inner.name} cannot be divided: {reason}"
            case loop.For() | loop.If():
                pending += inner.children()
            case _ if inner.effect is not Effect.NONE and not _manages(inner, shared):
                return f"every thread would run its {inner.name}"
    return None


def _manages(op: Op, buffers: list[Value]) -> bool:
    is_bookkeeping = isinstance(op, memref.Alloc | memref.Dealloc)
    return is_bookkeeping and any(value in buffers for value in (*op.results, *op.operands))


def _launch(op: loop.Parallel, threads: int) -> None:
    b, ranges = Builder.before(op), op.ranges
    counts = [trips(b, bounds) for bounds in ranges]
    grid = Axis.of(b, range(len(ranges)), counts)
    launch, b = gpu.launch(b, [grid.size], [threads])
    for buffer in _shared_buffers(op):
        for user in [user for user in buffer.users if isinstance(user, memref.Dealloc)]:
            user.erase()
        alloc = buffer.defined_by(memref.Alloc)
        assert alloc
        alloc.replace_with([launch.add_shared_buffer(memref.type_of(buffer))])
    tile = grid.point(variable(launch.block_ids[0]))
    counters = [lower + tile[i] * step for i, (lower, _, step) in enumerate(ranges)]
    b.inline(op.body.block, affine.materialize_all(b, counters))
    op.erase()
    for inner in launch.walk(linalg.Structured):
        _share(inner, variable(launch.thread_ids[0]), threads)
        if inner.next is not launch.body.block.terminator:
            Builder.before(inner).op(gpu.device.Barrier)
        inner.erase()


def _share(op: linalg.Structured, thread: Expr, threads: int) -> None:
    b = Builder.before(op)
    extents = extents_of(b, op)
    # A partial tile is counted like a whole one, so that all divisions are by constants.
    bounds = [extent if (bound := upper_bound(extent)) is None else bound for extent in extents]
    results = Axis.of(b, op.output_maps[0].positions or (), bounds)

    def step(b: Builder, number: Expr, _: Values) -> Values:
        point = results.point(position := number * threads + thread)
        within = [is_less(b, point[i], extents[i]) for i in point if extents[i] != bounds[i]]
        b = loop.when(b, all_of(b, results.holds(b, position, threads), *within))
        loops_from(b, op, extents, point)
        return ()

    steps = results.steps(threads)
    if isinstance(steps, int) and steps <= MAX_UNROLLED_STEPS:
        unrolled(b, steps, (), step)
    else:
        loop.for_(b, (0, steps, 1), (), step)


@register_pass("gpu-distribute-tiles")
class DistributeTiles(Pass):
    """Make a GPU launch of each parallel loop that allocates shared memory."""

    threads: int = 128  # in a block

    def run(self, root: Op) -> None:
        if not 1 <= self.threads <= MAX_THREADS:
            raise CompileError(f"a block has 1 to {MAX_THREADS} threads, not {self.threads}")
        for op in root.walk(loop.Parallel):
            if not op.parent or not _shared_buffers(op):
                continue
            if reason := _why_not(op):
                remark(f"not distributed: {reason}", op.location)
            else:
                _launch(op, self.threads)

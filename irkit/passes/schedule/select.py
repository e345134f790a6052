"""`select-schedule`: decide how each linalg op is tiled, fused and vectorized for the target.

    %c = linalg.generic ins(%a, %b) outs(%zeros) {...}

gets

    irkit.schedule = {levels = [...], lane_loop = 1, lanes = 16, packed_input = 1, panel = 64}

and nothing else changes. A group of ops in which one already has a schedule is left to its author.
There is one recipe below for each kind of group.
"""

from dataclasses import replace

from irkit.dialects import linalg
from irkit.ir import Op, remark
from irkit.ir.affine import as_dim
from irkit.ir.types import byte_width
from irkit.passes.kernels.grouping import Group, group_ending_in
from irkit.passes.linalg.extents import extents_assumed
from irkit.passes.linalg.lanes import why_not_vectorizable
from irkit.passes.linalg.vectorize import only_initializes, why_not_unrollable
from irkit.passes.schedule import vectors
from irkit.passes.schedule.attribute import REGISTER, SCHEDULE, Level, Schedule
from irkit.passes.schedule.registers import choose_register_tile
from irkit.passes.schedule.tasks import even_tasks, product_tasks, threads_for
from irkit.passes.target import Target, target_of
from irkit.rewrite import Pass, register_pass

# An elementwise tile has up to this many vectors, and fewer if it would exceed this many ops.
# More only costs compile time, since the CPU overlaps the iterations of a loop by itself.
ELEMENTWISE_VECTORS, ELEMENTWISE_OPS = 4, 32

CACHE_LINE_BYTES = 64

# Rows of a matrix that are further apart than this spread over too many pages and too few cache
# sets, so that a matrix used for this many results is copied into panels first.
MAX_UNPACKED_ROW_BYTES, MIN_REUSE_TO_COMPACT = 512, 24


def schedule_elementwise(op: linalg.Structured, target: Target, threads: int) -> Schedule:
    """Runs of results for each thread, and a few vectors at a time along the last axis."""
    lane_loop, order = vectors.last_output_loop(op), list(op.parallel_loops)
    granules = dict.fromkeys(order, 1)
    if lane_loop is None:
        return Schedule(tuple(even_tasks(op, granules, threads)))
    if reason := why_not_vectorizable(op, lane_loop):
        remark(f"not vectorized: {reason}", op.location)
        return Schedule(tuple(even_tasks(op, granules, threads)))

    lanes = vectors.lanes_for([op], target)
    count = min(max(ELEMENTWISE_OPS // len(op.children()), 1), ELEMENTWISE_VECTORS)
    across = _transposed_loop(op, lane_loop)
    granules[lane_loop] = lanes * (count if across is None else 1)
    sizes = tuple(granules.get(loop, 0) for loop in range(len(op.iterators)))
    if across is not None:
        # Each vector gathers from as many cache lines as it has lanes. Use those up first.
        element = op.outputs[0].shaped_type.element
        granules[across] = CACHE_LINE_BYTES // byte_width(element)
        order = [*(loop for loop in order if loop != across), across]
    levels = *even_tasks(op, granules, threads), Level(REGISTER, sizes, tuple(order))
    return Schedule(levels, lanes=lanes, lane_loop=lane_loop)


def _transposed_loop(op: linalg.Structured, lane_loop: int) -> int | None:
    """The loop along which a transposed input is contiguous."""
    strided = (i for i in vectors.read_inputs(op) if vectors.is_strided(op, i, lane_loop))
    loops = (as_dim(op.maps[position].results[-1]) for position in strided)
    return next((loop for loop in loops if loop in op.parallel_loops and loop != lane_loop), None)


def schedule_reduction(
    op: linalg.Structured, lanes: int, target: Target, threads: int, row_loops: int = 0
) -> Schedule:
    """Tasks, then blocks of the reduction if it is long, then a tile of accumulators.

    The first `row_loops` loops will have been cut down to one row by the op's users.
    """
    lane_loop = vectors.choose_lane_loop(op, lanes, row_loops)
    if lane_loop is None:
        remark("not vectorized: no loop can fill the lanes", op.location)
        levels = even_tasks(op, dict.fromkeys(op.parallel_loops, 1), threads)
        points = tuple(int(kind == linalg.PARALLEL) for kind in op.iterators)
        return Schedule((*levels, Level(REGISTER, points)), lanes=1)

    tile = choose_register_tile(op, lane_loop, lanes, target, row_loops)
    granules = {loop: tile.sizes[loop] for loop in op.parallel_loops}
    registers = Level(REGISTER, tuple(granules.get(loop, 0) for loop in range(len(tile.sizes))))
    unroll = tuple(tile.sizes[loop] for loop in op.reduction_loops)
    schedule = Schedule(lanes=lanes, lane_loop=lane_loop, unroll=unroll)
    panel_input = vectors.panel_input(op, lane_loop) if lane_loop in granules else None
    if panel_input is None:
        return replace(schedule, levels=(*even_tasks(op, granules, threads), registers))

    is_constant = vectors.constant_origin(op.inputs[panel_input]) is not None
    is_packed = vectors.can_pack(op, panel_input) and (
        is_constant or _is_worth_copying(op, panel_input, lane_loop)
    )
    outer = product_tasks(
        op,
        tile,
        lane_loop,
        panel_input,
        packs_in_task=is_packed and not is_constant,
        target=target,
        threads=threads,
    )
    levels = [level for level in (outer.tasks, outer.reduction_blocks, registers) if level]
    if is_packed:
        schedule = replace(schedule, packed_input=panel_input, panel=tile.sizes[lane_loop])
    return replace(schedule, levels=tuple(levels))


def _is_worth_copying(op: linalg.Structured, position: int, lane_loop: int) -> bool:
    element = op.inputs[position].shaped_type.element
    row_bytes = extents_assumed(op)[lane_loop] * byte_width(element)
    is_scattered = row_bytes > MAX_UNPACKED_ROW_BYTES
    is_reused = vectors.reuse(op, position) >= MIN_REUSE_TO_COMPACT
    return vectors.is_strided(op, position, lane_loop) or (is_scattered and is_reused)


def _schedule_with_epilogue(group: Group, target: Target, threads: int) -> None:
    """The epilogue takes over the levels of the reduction, and pulls the reduction into them."""
    root, (op,) = group.root, group.producers
    schedule = schedule_reduction(op, vectors.lanes_for([root, op], target), target, threads)
    read_at = root.input_maps[root.inputs.index(op.results[0])].positions or ()
    root_loop = dict(zip(op.parallel_loops, read_at, strict=True))
    own_loop = {outer: inner for inner, outer in root_loop.items()}
    levels = tuple(
        Level(
            level.kind,
            tuple(level.sizes[own_loop[loop]] for loop in range(len(own_loop))),
            tuple(root_loop[loop] for loop in level.tiled_loops),
        )
        for level in schedule.levels
        if not _cuts_reduction(op, level)
    )
    lane_loop = root_loop.get(schedule.lane_loop) if schedule.lanes > 1 else None
    if lane_loop is None:
        Schedule(levels, lanes=1).attach(root)
    elif why_not_vectorizable(root, lane_loop):
        Schedule(levels).attach(root)
    else:
        Schedule(levels, lanes=schedule.lanes, lane_loop=lane_loop).attach(root)
    cut = (i for i, level in enumerate(schedule.levels) if _cuts_reduction(op, level))
    depth = next(cut, len(schedule.levels))
    _attach_reduction(op, replace(schedule, levels=schedule.levels[depth:], depth=depth), target)


def _cuts_reduction(op: linalg.Structured, level: Level) -> bool:
    return any(level.sizes[loop] for loop in op.reduction_loops)


def _attach_reduction(op: linalg.Structured, schedule: Schedule, target: Target) -> None:
    schedule.attach(op)
    cuts = [i for i, level in enumerate(schedule.levels) if _cuts_reduction(op, level)]
    if cuts and (fill := op.outputs[0].defined_by(linalg.Fill)) and fill.results[0].sole_user:
        # The totals wait in memory between the blocks, so they have to be cleared there.
        own = schedule_elementwise(fill, target, 1)
        replace(own, depth=schedule.depth + cuts[0]).attach(fill)


def _schedule_rows(group: Group, row_loops: int, target: Target, threads: int) -> None:
    """One row at a time goes through all of the ops, each of which sweeps it in vectors."""
    root, ones = group.root, dict.fromkeys(range(row_loops), 1)
    one_row = Level(REGISTER, tuple(ones.get(loop, 0) for loop in range(len(root.iterators))))
    shared = (*even_tasks(root, ones, threads), one_row) if row_loops else ()
    for op in (root, *group.producers):
        own = _schedule_within_row(op, row_loops, target)
        if op is root:
            replace(own, levels=(*shared, *own.levels)).attach(op)
        else:
            replace(own, depth=len(shared)).attach(op)


def _schedule_within_row(op: linalg.Structured, row_loops: int, target: Target) -> Schedule:
    if op.reduction_loops:
        lanes = vectors.lanes_for([op], target)
        return schedule_reduction(op, lanes, target, 1, row_loops)
    if len(op.iterators) == row_loops:
        return Schedule(lanes=1)
    return schedule_elementwise(op, target, 1)


def _schedule_group(group: Group, target: Target) -> None:
    root = group.root
    threads = threads_for([root, *group.producers], target)
    if group.row_loops is not None:
        _schedule_rows(group, group.row_loops, target, threads)
    elif group.producers:
        _schedule_with_epilogue(group, target, threads)
    elif root.reduction_loops:
        schedule = schedule_reduction(root, vectors.lanes_for([root], target), target, threads)
        _attach_reduction(root, schedule, target)
    else:
        schedule_elementwise(root, target, threads).attach(root)


@register_pass("select-schedule")
class SelectSchedule(Pass):
    """Give each linalg op a schedule for the module's target."""

    def run(self, root: Op) -> None:
        target, done = target_of(root), set[Op]()
        for op in reversed(root.walk(linalg.Structured)):
            if op in done or SCHEDULE in op.attributes or only_initializes(op):
                continue
            group = group_ending_in(op)
            if any(SCHEDULE in producer.attributes for producer in group.producers):
                group = Group(op)
            done.update(group.producers)
            if reason := why_not_unrollable(op):
                remark(f"left as plain loops: {reason}", op.location)
            else:
                _schedule_group(group, target)

"""The schedule of one op on its own: an elementwise op, or a reduction."""

from collections.abc import Collection
from dataclasses import replace

from irkit.dialects import linalg, math
from irkit.ir import remark
from irkit.ir.affine import as_dim, ceildiv
from irkit.ir.types import byte_width
from irkit.passes.linalg.analyses import strides
from irkit.passes.linalg.vectors.lanes import why_not_vectorizable
from irkit.passes.schedule import vectors
from irkit.passes.schedule.attribute import REGISTER, Level, Schedule
from irkit.passes.schedule.products.blocks import blocked_sums
from irkit.passes.schedule.products.dots import schedule_dots
from irkit.passes.schedule.products.outer_levels import schedule_product
from irkit.passes.schedule.products.product import Product
from irkit.passes.schedule.registers import choose_register_tile
from irkit.passes.schedule.tasks import even_tasks
from irkit.passes.target import CACHE_LINE_BYTES, Target

# An elementwise tile has up to this many vectors, and fewer if it would exceed this many ops.
# More only costs compile time, since the CPU overlaps the iterations of a loop by itself.
ELEMENTWISE_VECTORS, ELEMENTWISE_OPS = 4, 32

# A tile that transposes an input has a vector for each lane, unless it would exceed this many ops.
TRANSPOSING_OPS = 64

_LONG_OPS = math.Erf | math.Erfc | math.Exp | math.ExpM1 | math.Log | math.Log1p | math.Tanh


def schedule_elementwise(op: linalg.Structured, target: Target, threads: int) -> Schedule:
    """Runs of results for each thread, and a few vectors at a time along the last axis."""
    lane_loop, order = strides.last_output_loop(op), list(op.parallel_loops)
    granules = dict.fromkeys(order, 1)
    if lane_loop is None:
        return Schedule(tuple(even_tasks(op, granules, threads)))
    if reason := why_not_vectorizable(op, lane_loop):
        remark(f"not vectorized: {reason}", op.location)
        return Schedule(tuple(even_tasks(op, granules, threads)))

    lanes = vectors.lanes_for([op], target)
    across = _transposed_loop(op, lane_loop)
    granules[lane_loop] = lanes * (vectors_per_tile(op) if across is None else 1)
    if across is not None and len(op.children()) * lanes <= TRANSPOSING_OPS:
        granules[across] = lanes  # a square, which is transposed in registers
    sizes = tuple(granules.get(loop, 0) for loop in range(len(op.iterators)))
    if across is not None:
        # Each vector gathers from as many cache lines as it has lanes. Use those up first.
        element = op.outputs[0].shaped_type.element
        granules[across] = CACHE_LINE_BYTES // byte_width(element)
        order = [*(loop for loop in order if loop != across), across]
    levels = *even_tasks(op, granules, threads), Level(REGISTER, sizes, tuple(order))
    return Schedule(levels, lanes=lanes, lane_loop=lane_loop)


def vectors_per_tile(op: linalg.Structured) -> int:
    return min(max(ELEMENTWISE_OPS // len(op.children()), 1), ELEMENTWISE_VECTORS)


def in_pieces_if_long(epilogue: linalg.Structured, schedule: Schedule) -> Schedule:
    """Take a register tile a few vectors at a time through functions like `exp`. Their constants
    would push the totals out of the registers anyway, and a loop is far less code."""
    if not schedule.levels or not any(isinstance(op, _LONG_OPS) for op in epilogue.children()):
        return schedule
    tile = schedule.levels[-1].sizes
    room = ELEMENTWISE_VECTORS // max(ceildiv(tile[schedule.lane_loop], schedule.lanes), 1)
    piece = [size if loop == schedule.lane_loop else 1 for loop, size in enumerate(tile)]
    for loop, size in enumerate(tile):
        if loop != schedule.lane_loop and size > 1:
            piece[loop] = max(n for n in range(1, max(room, 1) + 1) if size % n == 0)
    return replace(schedule, levels=(*schedule.levels, Level(REGISTER, tuple(piece))))


def _transposed_loop(op: linalg.Structured, lane_loop: int) -> int | None:
    """The loop along which a transposed input is contiguous."""
    strided = (i for i in strides.read_inputs(op) if strides.is_strided(op, i, lane_loop))
    loops = (as_dim(op.maps[position].results[-1]) for position in strided)
    return next((loop for loop in loops if loop in op.parallel_loops and loop != lane_loop), None)


def schedule_reduction(
    op: linalg.Structured,
    lanes: int,
    target: Target,
    threads: int,
    row_loops: int = 0,
    fixed_loops: Collection[int] = (),
) -> Schedule:
    """Tasks, then blocks of the reduction if it is long, then a tile of accumulators.

    The first `row_loops` loops will have been cut down to one row by the op's users, and the
    `fixed_loops` to one step by a band or a block around it.
    """
    lane_loop = vectors.choose_lane_loop(op, lanes, row_loops)
    if lane_loop is None:
        remark("not vectorized: no loop can fill the lanes", op.location)
        levels = even_tasks(op, dict.fromkeys(op.parallel_loops, 1), threads)
        points = tuple(int(kind == linalg.PARALLEL) for kind in op.iterators)
        return Schedule((*levels, Level(REGISTER, points)), lanes=1)

    fixed_loops = {*op.parallel_loops[:row_loops], *fixed_loops}
    tile = choose_register_tile(op, lane_loop, lanes, target, fixed_loops)
    granules = {loop: tile.sizes[loop] for loop in op.parallel_loops}
    registers = Level(REGISTER, tuple(granules.get(loop, 0) for loop in range(len(tile.sizes))))
    unroll = tuple(tile.sizes[loop] for loop in op.reduction_loops)
    schedule = Schedule(lanes=lanes, lane_loop=lane_loop, unroll=unroll)
    panel_input = vectors.panel_input(op, lane_loop) if lane_loop in granules else None
    if panel_input is None:
        has_factors = lane_loop in granules and len(strides.read_inputs(op)) > 1 and not row_loops
        levels = blocked_sums(op, target, threads) if has_factors else []
        return replace(schedule, levels=(*(levels or even_tasks(op, granules, threads)), registers))

    product = Product(op, tile.sizes, lane_loop, panel_input, target, fixed_loops)
    if not row_loops and (dots := schedule_dots(product, tile, lanes, threads)):
        return dots
    return schedule_product(product, replace(schedule, levels=(registers,)), threads)

"""A skinny product as dot products, with the lanes along its reduction.

Few columns would leave lanes idle, and few rows do not pay for transposing the other input.
"""

from irkit.dialects import linalg
from irkit.passes.linalg.analyses import strides
from irkit.passes.linalg.vectors.lanes import why_not_vectorizable
from irkit.passes.schedule.attribute import REGISTER, Level, Schedule
from irkit.passes.schedule.products.panels import PANEL_SHARE
from irkit.passes.schedule.products.product import Product
from irkit.passes.schedule.registers import Tile, choose_register_tile
from irkit.passes.schedule.tasks import even_tasks
from irkit.passes.schedule.weights import constant_origin

# The cycles for each result, whose lanes are added up and which goes on as a scalar.
RESULT_CYCLES = 8

# The cycles for each element that is transposed at run time.
TRANSPOSING_CYCLES = 0.5

# Beyond this many vectors of columns, or rows, there is nothing to gain.
MAX_VECTORS, MAX_ROWS = 2, 48


def schedule_dots(product: Product, in_panels: Tile, lanes: int, threads: int) -> Schedule | None:
    """The schedule, if it is faster than one with the register tile `in_panels`."""
    op, position, loop = product.op, product.panel_input, product.op.reduction_loops[-1]
    if not _is_skinny(product, lanes) or not _can_run_along(product, loop):
        return None
    tile = choose_register_tile(op, loop, lanes, product.target, product.fixed_loops)
    is_turned = strides.is_strided(op, position, loop)
    elements = strides.bytes_touched(op, position) // product.element_bytes
    turning = 0 if constant_origin(op.inputs[position]) else elements * TRANSPOSING_CYCLES
    # One of the two ways has to transpose the input. Here a single thread would do it.
    cycles = tile.cycles + RESULT_CYCLES * product.points(op.parallel_loops)
    if cycles + (turning * threads if is_turned else -turning) >= in_panels.cycles:
        return None

    # The larger input passes by once, and the smaller stays in the cache.
    order = [*product.batch_loops, *product.row_loops]
    has_more_columns = product.extents[product.lane_loop] > product.rows
    order.insert(len(product.batch_loops) if has_more_columns else len(order), product.lane_loop)
    granules = {i: tile.sizes[i] for i in order}
    sizes = tuple(granules.get(i, 0) for i in range(len(tile.sizes)))
    return Schedule(
        (*even_tasks(op, granules, threads), Level(REGISTER, sizes, tuple(order))),
        lanes=lanes,
        lane_loop=loop,
        unroll=tuple(tile.sizes[i] for i in op.reduction_loops),
        packed_input=position if is_turned else None,
        panel=product.extents[loop] if is_turned else 0,
    )


def _is_skinny(product: Product, lanes: int) -> bool:
    room = product.target.l2_bytes * PANEL_SHARE
    if product.extents[product.lane_loop] < MAX_VECTORS * lanes:
        return product.is_static(product.lane_loop) and product.bytes(product.panel_input) <= room
    is_transposed = strides.is_strided(product.op, product.panel_input, product.lane_loop)
    rows_fit = sum(map(product.bytes, product.row_inputs)) <= room
    return is_transposed and product.rows <= MAX_ROWS and rows_fit


def _can_run_along(product: Product, loop: int) -> bool:
    op = product.op
    is_turned = strides.is_strided(op, product.panel_input, loop)
    return (
        not product.inputs_across
        and all(strides.depends_on(op, position, loop) for position in strides.read_inputs(op))
        and (not is_turned or (op.on_tensors and product.is_static(loop)))
        and linalg.is_reorderable(op)
        and not why_not_vectorizable(op, loop)
    )

"""The schedule of a product around its register tile: which inputs are copied, and whether the
reduction is taken whole (`panels`) or in pieces (`blocks`)."""

from dataclasses import replace

from irkit.ir.affine import ceildiv
from irkit.passes.linalg.analyses import strides
from irkit.passes.schedule import vectors
from irkit.passes.schedule.attribute import Schedule
from irkit.passes.schedule.products.blocks import blocked_levels
from irkit.passes.schedule.products.panels import PANEL_SHARE, panel_tasks
from irkit.passes.schedule.products.product import Product
from irkit.passes.schedule.weights import constant_origin
from irkit.passes.target import CACHE_LINE_BYTES

# Terms that are further apart than this spread over too many pages and too few cache sets, so that
# an input which is used for this many results is copied first.
MAX_UNPACKED_TERM_BYTES, MIN_REUSE_TO_COMPACT = 256, 24

# A single panel may take this share of the L2 cache, rather than have its reduction cut up.
LONE_PANEL_SHARE = 0.75

# The hardware follows about this many runs through memory at once.
STREAMS = 8

# A register tile touches a cache line of each input for each term. Those of one input may take this
# share of the L1 cache, where the neighbouring tiles find them again.
LINE_SHARE = 0.25


def schedule_product(product: Product, inner: Schedule, threads: int) -> Schedule:
    """Put the outer levels around `inner`, the schedule of the register tiles."""
    is_constant = constant_origin(product.op.inputs[product.panel_input]) is not None
    is_packed = vectors.can_pack(product.op, product.panel_input) and (
        is_constant or _is_worth_packing(product)
    )
    if is_packed:
        inner = replace(
            inner, packed_input=product.panel_input, panel=product.tile[inner.lane_loop]
        )
    if depth := _block_depth(product, is_packed=is_packed):
        levels = blocked_levels(product, depth, threads)
        inner = replace(inner, transposed_input=_input_to_transpose(product))
    else:
        levels = [panel_tasks(product, threads, packs_in_task=is_packed and not is_constant)]
    return replace(inner, levels=(*levels, *inner.levels))


def _is_scattered(product: Product, position: int) -> bool:
    return product.term_bytes(position) > MAX_UNPACKED_TERM_BYTES


def _is_worth_packing(product: Product) -> bool:
    if strides.is_strided(product.op, product.panel_input, product.lane_loop):
        return True
    is_large = product.bytes(product.panel_input) > product.target.l2_bytes * PANEL_SHARE
    is_reused = product.has_several_row_tiles if is_large else product.rows >= MIN_REUSE_TO_COMPACT
    return is_reused and _is_scattered(product, product.panel_input)


def _input_to_transpose(product: Product) -> int | None:
    is_reused = product.extents[product.lane_loop] >= MIN_REUSE_TO_COMPACT
    scattered = (i for i in product.inputs_across if _is_scattered(product, i))
    return next(scattered, None) if is_reused and product.op.on_tensors else None


def _block_depth(product: Product, *, is_packed: bool) -> int:
    """How many terms a block of the reduction should have, or 0 if it is best taken whole."""
    target = product.target
    cache = target.l2_bytes * PANEL_SHARE
    depth = max(int(target.l1_bytes * LINE_SHARE) // CACHE_LINE_BYTES, 1)
    if any(product.bytes(position) > cache for position in product.inputs_across):
        return depth
    is_fetched = not is_packed and _is_scattered(product, product.panel_input)
    if is_fetched and product.rows == 1 and product.bytes(product.panel_input) > cache:
        return STREAMS
    is_too_long = product.panel_bytes > target.l2_bytes * LONE_PANEL_SHARE
    if is_too_long and product.has_several_row_tiles:
        return min(4 * depth, ceildiv(product.depth, 2))  # rows that lie along it take fewer lines
    return 0

"""The outer tiles of a product whose whole reduction stays in registers: some panels of one input
stay in the L2 cache while rows of the other pass by. A thread takes neighbouring tasks, and those
share their panels."""

from irkit.ir.affine import ceildiv
from irkit.passes.schedule.attribute import CACHE, PARALLEL, Level
from irkit.passes.schedule.products.product import Product
from irkit.passes.schedule.tasks import TASKS_PER_THREAD, rounds

# The share of the L2 cache for the panels of a product; the rest is for what streams through.
PANEL_SHARE = 0.5

# Rows that take no more than this share can stay while the panels pass by.
ROW_SHARE = 0.5

# What it takes to fetch an element and put it into its panel.
PACKING_CYCLES = 1


def panel_tasks(product: Product, threads: int, *, packs_in_task: bool) -> Level:
    sizes = [0 if i in product.op.reduction_loops else n for i, n in enumerate(product.tile)]
    sizes[product.lane_loop] *= _panels_per_task(product, threads, packs_in_task)
    if packs_in_task:
        _take_rows(product, sizes, _rows_per_task(product, sizes[product.lane_loop], threads))
    order = (*product.batch_loops, product.lane_loop, *product.row_loops)
    return Level(PARALLEL if threads > 1 else CACHE, tuple(sizes), order)


def _panels_per_task(product: Product, threads: int, packs_in_task: bool) -> int:
    lane_loop, cache = product.lane_loop, product.target.l2_bytes
    panels: int = ceildiv(product.extents[lane_loop], product.tile[lane_loop])
    blocks = ceildiv(panels, max(int(cache * PANEL_SHARE) // product.panel_bytes, 1))
    row_bytes = sum(map(product.bytes, product.row_inputs))
    # Threads that divide the panels each read all rows, and vice versa: divide the larger.
    divides_panels = blocks > 1 or product.bytes(product.panel_input) >= row_bytes
    if divides_panels and product.points(product.batch_loops) < threads:
        blocks = min(ceildiv(blocks, threads) * threads, panels)
    if blocks > 1 and not packs_in_task and row_bytes <= cache * ROW_SHARE:
        return 1  # the rows stay in the cache instead, and leave room to prefetch a panel
    return int(ceildiv(panels, blocks))


def _rows_per_task(product: Product, columns: int, threads: int) -> int:
    """Enough tasks to keep the threads equally busy, though each packs its panels anew."""
    blocks = ceildiv(product.extents[product.lane_loop], columns)
    tasks = product.points(product.batch_loops) * blocks
    packing = PACKING_CYCLES / product.cycles_per_term(1, columns) * columns  # in rows

    def duration(pieces: int) -> float:
        rows: int = ceildiv(product.rows, pieces)
        return rounds(tasks * pieces, threads) * (rows + packing)

    return int(ceildiv(product.rows, min(range(1, TASKS_PER_THREAD * threads), key=duration)))


def _take_rows(product: Product, sizes: list[int], rows: int) -> None:
    """Grow a task to about so many rows, in whole register tiles, keeping tasks alike."""
    for loop in reversed(product.row_loops):
        extent, tile = product.extents[loop], product.tile[loop]
        even_size = ceildiv(extent, ceildiv(extent, rows))
        sizes[loop] = ceildiv(even_size, tile) * tile
        rows = max(rows // extent, 1)

"""The schedule of a chain of groups: one more level, of blocks, around those of each group."""

import math
from collections.abc import Sequence
from dataclasses import replace

from irkit.dialects import linalg
from irkit.ir import DYNAMIC
from irkit.ir.affine import ceildiv, dims_in
from irkit.passes.kernels.chains import Chain
from irkit.passes.kernels.grouping import Group
from irkit.passes.linalg.analyses.extents import extents_assumed
from irkit.passes.schedule.attribute import CACHE, PARALLEL, Level, Schedule, schedule_of
from irkit.passes.schedule.tasks import near_divisor
from irkit.passes.target import Target

# The share of the L2 cache for the tensors that pass along the chain.
PASSED_SHARE = 0.75

# A product packs its other input anew for each block, which takes as long as a few rows do.
MIN_BLOCK_ROWS = 128

# Register tiles of most heights divide a multiple of this, and so do the rows of a row group.
ROW_GRANULE = 8


def target_within(chain: Chain, group: Group, target: Target) -> Target:
    """The target as a group finds it. One that fills the block has little of the cache left."""
    if chain.is_cell or group is chain.groups[0]:
        return target
    return replace(target, l2_bytes=max(int(target.l2_bytes * (1 - PASSED_SHARE)) // 2, 1))


def loops_fixed_by(chain: Chain, op: linalg.Structured) -> list[int]:
    """Those along which a block has a single step."""
    loops = list(chain.loops[op])
    if not chain.is_cell:
        del loops[_row_position(chain)]
    return loops


def put_into_blocks(chain: Chain, target: Target, threads: int) -> None:
    """The groups have been scheduled for one thread. Now the root pulls all into its blocks."""
    put_under(_blocks(chain, target, threads), chain.ops)


def put_under(level: Level, ops: Sequence[linalg.Structured]) -> None:
    """Give the first op another outermost level, and pull the others into that too."""
    fills = [fill for op in ops if (fill := op.outputs[0].defined_by(linalg.Fill))]
    for op in dict.fromkeys((*ops, *fills)):
        schedule = schedule_of(op)
        if op is ops[0]:
            own = schedule or Schedule()
            replace(own, levels=(level, *own.levels)).attach(op)
        elif schedule:
            replace(schedule, depth=schedule.depth + 1).attach(op)


def _blocks(chain: Chain, target: Target, threads: int) -> Level:
    root = chain.groups[0].root
    sizes = dict.fromkeys(loops_fixed_by(chain, root), 1)
    if not chain.is_cell:
        row_loop = chain.loops[root][_row_position(chain)]
        # It comes last, so that neighbouring blocks share their other inputs.
        sizes[row_loop] = _block_rows(chain, row_loop, target, threads)
    return Level(
        PARALLEL if threads > 1 else CACHE,
        tuple(sizes.get(loop, 0) for loop in range(len(root.iterators))),
        tuple(sizes),
    )


def _block_rows(chain: Chain, row_loop: int, target: Target, threads: int) -> int:
    root = chain.groups[0].root
    extents = extents_assumed(root)
    most = max(int(target.l2_bytes * PASSED_SHARE) // chain.bytes_per_row(), MIN_BLOCK_ROWS)
    if root.extents[row_loop] == DYNAMIC:
        return most // ROW_GRANULE * ROW_GRANULE
    batch = math.prod(extents[loop] for loop in chain.loops[root] if loop != row_loop)
    blocks = max(ceildiv(extents[row_loop], most), ceildiv(threads, batch))
    granules = ceildiv(extents[row_loop], ROW_GRANULE)
    return near_divisor(granules, ceildiv(granules, blocks)) * ROW_GRANULE


def _row_position(chain: Chain) -> int:
    """Which of the shared loops counts the rows: the last that a product's other input lacks."""
    op = next(op for group in chain.groups if group.row_loops is None for op in reversed(group.ops))
    lacking = [
        position
        for position, loop in enumerate(chain.loops[op])
        if any(loop not in dims_in(*map.results) for map in op.input_maps if map.results)
    ]
    return max(lacking, key=chain.loops[op].__getitem__, default=-1)

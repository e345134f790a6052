"""The script for each kind of group that fusion records."""

import math
from collections.abc import Collection
from dataclasses import replace

from irkit.analysis.extents import extents_assumed
from irkit.analysis.operands import only_initializes
from irkit.analysis.vectorizability import lanes_for, why_not_unrollable
from irkit.dialects import func, linalg
from irkit.dialects.conventions import SCHEDULE
from irkit.ir import DYNAMIC, Op, remark
from irkit.ir.affine import ceildiv, dims_in
from irkit.ir.types import byte_width
from irkit.passes.costs import near_divisor, threads_for
from irkit.passes.fusion.chains import Chain, chain_of
from irkit.passes.fusion.groups import CELL, SEPARABLE, Group, group_of, is_marked, marked_producers
from irkit.passes.fusion.overlapped_tiling import OverlappedTiling, overlapped_tiling_of
from irkit.passes.schedule.cpu.compact import compact_group
from irkit.passes.schedule.cpu.epilogues import choose_schedule, follow
from irkit.passes.schedule.cpu.narrow_weights import narrow_matmul, narrow_matmul_of
from irkit.passes.schedule.cpu.row_groups import (
    row_loops_for_lanes,
    rows_in_lanes,
    rows_in_sequence,
)
from irkit.passes.schedule.cpu.tasks import tasks_if_long
from irkit.passes.schedule.short_form import CACHE, PARALLEL, REGISTER, Level
from irkit.passes.schedule.steps import pad_in_vectors, tile
from irkit.scripts.writing import Script
from irkit.targets.cpu import CACHE_LINE_BYTES, Target

# The share of the L2 cache for the tensors that pass along the chain.
PASSED_SHARE = 0.75


# A matmul packs its other input anew for each block, which takes as long as a few rows do.
MIN_BLOCK_ROWS = 128


# Register tiles of most heights divide a multiple of this, and so do the rows of a row group.
ROW_GRANULE = 8

# A separable transform of longer lines takes them one at a time, through the L1 cache: as straight
# code, the whole tile would spill. Lines this short have too little arithmetic for their stores.
MAX_SHORT_LINE = 4


def script_for(function: func.Func, target: Target) -> Script:
    """Ops with an `irkit.schedule`, and the groups that they are in, are left to their author."""
    script, done = Script(function), set[Op]()
    for op in reversed(function.walk(linalg.Structured)):
        if op in done or SCHEDULE in op.attributes or only_initializes(op):
            continue
        if is_marked(op, SEPARABLE):
            done.update(separable_transform(script, op, target))
            continue
        group = group_of(op)
        larger = overlapped_tiling_of(group) or chain_of(group)
        if any(SCHEDULE in each.attributes for each in (larger or group).ops):
            group, larger = Group(op), None
        done.update((larger or group).ops)
        if reason := why_not_unrollable(op):
            remark(f"left as plain loops: {reason}", op.location)
        elif isinstance(larger, OverlappedTiling):
            overlapped_tiles(script, larger, target)
        elif larger:
            (recurrent_cell if larger.kind == CELL else attention)(script, larger, target)
        else:
            threads = threads_for(group.ops, target)
            if threads < target.threads and (tasks := tasks_if_long(group)):
                tile(script, group.root, tasks, fuse=group.producers)
            one_group(script, group, target, threads)
    return script


def one_group(
    script: Script, group: Group, target: Target, threads: int, fixed_loops: Collection[int] = ()
) -> None:
    """`fixed_loops` are those of the last op that the tiles around the group cut to one step."""
    if target.spares_memory:
        compact_group(script, group, target)
    elif row_loops := row_loops_for_lanes(group, target):
        rows_in_lanes(script, group, row_loops, target, threads)
    elif group.row_loops is not None:
        rows_in_sequence(script, group, group.row_loops, target, threads)
    elif not fixed_loops and (matmul := narrow_matmul_of(group, target)):
        narrow_matmul(script, matmul, threads)
    else:
        schedule = choose_schedule(group, target, threads, fixed_loops)
        follow(script, group.ops[-1], schedule, target, group.root if group.producers else None)


def overlapped_tiles(script: Script, tiling: OverlappedTiling, target: Target) -> None:
    """Each task makes the rows of the image under its windows, in whole register tiles."""
    root, batch = tiling.group.root, range(tiling.row_loop)
    groups = [*filter(None, [tiling.source]), tiling.group]
    threads = threads_for([op for group in groups for op in group.ops], target)
    schedules = (choose_schedule(group, target, 1, batch) for group in groups)
    widths = (each.levels[-1].sizes[root.parallel_loops[-1]] for each in schedules if each.levels)
    sizes = tiling.sizes(target, threads, math.lcm(*filter(None, widths)))
    tile(script, root, _tasks(root, sizes, threads), fuse=tiling.ops[1:])
    if tiling.pad and not target.spares_memory:  # plain loops are less code
        pad_in_vectors(script, tiling.pad, target.lanes(tiling.pad.result.shaped_type.element))
    for group in groups:
        one_group(script, group, target, 1, batch)


def recurrent_cell(script: Script, chain: Chain, target: Target) -> None:
    """Each task takes a block of units through the matmul and all of its gates."""
    cell, threads = chain.ops[0], threads_for(chain.ops, target)
    tile(
        script, cell, _tasks(cell, dict.fromkeys(chain.loops[cell], 1), threads), fuse=chain.ops[1:]
    )
    for group in reversed(chain.groups):
        one_group(script, group, target, 1, chain.loops[group.ops[-1]])


def attention(script: Script, chain: Chain, target: Target) -> None:
    """Each task takes a block of queries through the scores, the softmax and the values."""
    root, threads, rows = chain.ops[0], threads_for(chain.ops, target), _row_position(chain)
    heads = {
        op: [loop for loop in loops if loop != loops[rows]] for op, loops in chain.loops.items()
    }
    # The rows come last, so that neighbouring blocks share their keys and values.
    row_loop = chain.loops[root][rows]
    sizes = dict.fromkeys(heads[root], 1) | {
        row_loop: _block_rows(chain, row_loop, target, threads)
    }
    tile(script, root, _tasks(root, sizes, threads), fuse=chain.ops[1:])
    # A group that fills the block has little of the cache left.
    crowded = replace(target, l2_bytes=max(int(target.l2_bytes * (1 - PASSED_SHARE)) // 2, 1))
    for group in reversed(chain.groups):
        one_group(script, group, target if group.root is root else crowded, 1, heads[group.ops[-1]])


def separable_transform(
    script: Script, last: linalg.Structured, target: Target
) -> list[linalg.Structured]:
    """A few channels at a time go through all axes. Returns the ops."""
    ops = [last]
    while earlier := marked_producers(ops[:1], SEPARABLE):
        ops.insert(0, earlier[0])
    lanes = lanes_for(ops, target)
    by_lines = len(ops) > 1 and max(op.extents[-1] for op in ops) > MAX_SHORT_LINE
    width = (
        max(CACHE_LINE_BYTES // byte_width(last.element_types[-1]), lanes) if by_lines else lanes
    )
    tile(script, last, Level.of(REGISTER, last, {last.parallel_loops[-1]: width}), fuse=ops[:-1])
    for op in ops:
        *places, channel = op.parallel_loops
        if by_lines:
            across = dict.fromkeys(set(places) - dims_in(*op.maps[0].results), 1)
            tile(script, op, Level.of(REGISTER, op, across | {channel: lanes}))
        script.vectorize(op, lanes, channel, op.extents[-1:])
    return ops


def _tasks(op: linalg.Structured, sizes: dict[int, int], threads: int) -> Level:
    return Level.of(PARALLEL if threads > 1 else CACHE, op, sizes, order=sizes)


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
    """Which of the shared loops counts the rows: the longest that a matmul's other input lacks."""
    op = next(op for group in chain.groups if group.row_loops is None for op in reversed(group.ops))
    lacking = [
        position
        for position, loop in enumerate(chain.loops[op])
        if any(loop not in dims_in(*map.results) for map in op.input_maps if map.results)
    ]
    loops, extents = chain.loops[op], extents_assumed(op)
    return max(lacking, key=lambda at: (extents[loops[at]], loops[at]), default=-1)

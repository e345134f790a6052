"""`gpu-select-schedule`: decide how each linalg op on buffers is divided among threads.

    linalg.matmul ins(%a, %b) outs(%c)

gets

    irkit.gpu_schedule = {kind = "product", part = [8, 8], tile = [128, 128, 8]}

An elementwise op gets an `irkit.schedule` whose parallel tiles are one vector each, or squares if
it transposes. An op that will join the kernel of a reduction gets nothing, and neither does one
that a plain mapping serves as well. Schedules that are already there are kept.
"""

import math

from irkit.dialects import linalg
from irkit.dialects.gpu.device import WARP
from irkit.ir import DYNAMIC, Op, remark
from irkit.ir.affine import as_dim
from irkit.passes.gpu.schedules.attribute import Rows, SharedTile, gpu_schedule_of
from irkit.passes.gpu.schedules.chains import Chain, why_not_chained
from irkit.passes.gpu.schedules.choices import choose, is_open, lanes_along
from irkit.passes.gpu.target import gpu_of
from irkit.passes.linalg.analyses import strides
from irkit.passes.linalg.analyses.extents import extents_assumed
from irkit.passes.linalg.vectorize import why_not_unrollable
from irkit.passes.linalg.vectors.lanes import why_not_vectorizable
from irkit.passes.schedule.attribute import PARALLEL, REGISTER, Level, Schedule
from irkit.rewrite import Pass, register_pass

# A square of this side is 8 KB of float64 in shared memory. A few such inputs fit a block.
TRANSPOSED_SIDE, MAX_TRANSPOSED_INPUTS = 32, 2

# Across a shorter axis, the reads of a warp are close enough together for the L1 cache.
MIN_TRANSPOSED_EXTENT = 8


def _schedule_transposition(op: linalg.Structured, last: int) -> bool:
    """Squares that are read along one of their sides and written along the other."""
    read = [i for i in strides.read_inputs(op) if op.maps[i].positions is not None]
    strided = [position for position in read if strides.is_strided(op, position, last)]
    across = as_dim(op.maps[strided[0]].results[-1]) if strided else None
    if across is None:
        return False
    extents, loops = extents_assumed(op), range(len(op.iterators))
    sizes = tuple(TRANSPOSED_SIDE if loop in (last, across) else 1 for loop in loops)
    is_one_tile = all(extent <= size for extent, size in zip(extents, sizes, strict=True))
    if is_one_tile or min(extents[last], extents[across]) < MIN_TRANSPOSED_EXTENT:
        return False
    Schedule((Level(PARALLEL, sizes, op.output_maps[0].positions or ()),)).attach(op)
    inputs = [i for i in strided if strides.is_contiguous(op, i, across)]
    SharedTile(tuple(inputs[:MAX_TRANSPOSED_INPUTS])).attach(op)
    return True


def _schedule_vectors(op: linalg.Structured, last: int) -> None:
    """One vector for each thread, so that the accesses of a warp are wide and have no gaps."""
    # Rows of any other length would start anywhere. A single row only needs its end peeled off.
    extent = op.extents[last] if len(op.iterators) > 1 else 0
    lanes = lanes_along(op, last, extent)
    if lanes == 1 or why_not_unrollable(op) or why_not_vectorizable(op, last):
        return
    sizes = tuple(lanes if loop == last else 1 for loop in range(len(op.iterators)))
    levels = [Level(PARALLEL, sizes, op.output_maps[0].positions or ())]
    if op.extents[last] == DYNAMIC or op.extents[last] % lanes:
        levels.append(Level(REGISTER, sizes))
    Schedule(tuple(levels), lanes=lanes, lane_loop=last).attach(op)


@register_pass("gpu-select-schedule")
class SelectGpuSchedule(Pass):
    """Give linalg ops on buffers schedules for the module's GPU."""

    def run(self, root: Op) -> None:
        device, chained, ops = gpu_of(root), set[Op](), root.walk(linalg.Structured)
        for op in ops:
            if not op.reduction_loops or op in chained:
                continue
            if reason := why_not_chained(op):
                remark(f"left to a plain mapping: {reason}", op.location)
                continue
            if is_open(op):
                choose(op, device).schedule.attach(op)
            if schedule := gpu_schedule_of(op):
                chain = Chain(op, with_sweeps=isinstance(schedule, Rows))
                chained.update(member.op for member in chain.members)
        for op in ops:
            if op.reduction_loops or op in chained or not is_open(op) or why_not_chained(op):
                continue
            last = strides.last_output_loop(op)
            is_small = math.prod(extents_assumed(op)) <= WARP
            if last is not None and not is_small and not _schedule_transposition(op, last):
                _schedule_vectors(op, last)

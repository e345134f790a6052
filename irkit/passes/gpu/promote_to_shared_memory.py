"""`gpu-promote-to-shared-memory`: let a tile read its inputs from copies in shared memory.

    linalg.transpose ins(%tile : memref<32x32xf32, strided<[1024, 1], offset: ?>>) outs(%out)

becomes

    %padded = memref.alloc() : memref<32x33xf32, #gpu.address_space<workgroup>>
    %copy = memref.subview %padded[0, 0] [32, 32] [1, 1]
    linalg.copy ins(%tile) outs(%copy)
    linalg.transpose ins(%copy) outs(%out)

The extra column puts the elements of a column into different banks. `gpu-distribute-tiles` then
shares both ops among the threads of a block, with a barrier between them.
"""

from irkit.dialects import gpu, linalg, loop, memref, shapes
from irkit.dialects.views import Slice
from irkit.ir import Builder, MemRefType, Op, remark
from irkit.passes.gpu.schedules.attribute import GPU_SCHEDULE, SharedTile, gpu_schedule_of
from irkit.passes.linalg.analyses.extents import upper_bound
from irkit.passes.linalg.analyses.strides import is_strided, last_output_loop
from irkit.passes.linalg.tiling.tiles import slice_of
from irkit.rewrite import Pass, register_pass


def _promote(op: linalg.Structured, position: int) -> str | None:
    """Returns the reason if it cannot be done."""
    if not 0 <= position < len(op.inputs) or not isinstance(op.inputs[position].type, MemRefType):
        return "it is not a buffer"
    if not op.enclosing(loop.Parallel):
        return "the op is in no parallel loop; tile it first"
    b, source = Builder.before(op), op.inputs[position]
    sizes = shapes.sizes_of(b, source)
    bounds = [bound for size in sizes if (bound := upper_bound(size)) is not None]
    if len(bounds) < len(sizes):
        return "its size has no bound"
    if (last := last_output_loop(op)) is not None and is_strided(op, position, last):
        bounds[-1] |= 1
    buffer = b.value(
        memref.Alloc, result=gpu.memory.shared_type(bounds, source.shaped_type.element)
    )
    copy = slice_of(b, buffer, Slice.of([0] * len(sizes), sizes))
    linalg.copy(b, source, copy)
    op.set_operand(position, copy)
    Builder.after(op).op(memref.Dealloc, buffer)
    return None


@register_pass("gpu-promote-to-shared-memory")
class PromoteToSharedMemory(Pass):
    """Copy inputs of tiles into shared memory, as their schedules or the option say."""

    inputs: tuple[int, ...] = ()  # the positions to promote in ops that have no schedule

    def run(self, root: Op) -> None:
        for op in root.walk(linalg.Structured):
            schedule = gpu_schedule_of(op)
            if schedule is None and not isinstance(op, linalg.Fill):
                schedule = SharedTile(self.inputs)
            if not isinstance(schedule, SharedTile):
                continue
            op.attributes.pop(GPU_SCHEDULE, None)
            for position in schedule.inputs:
                if reason := _promote(op, position):
                    remark(f"input {position} not promoted: {reason}", op.location)

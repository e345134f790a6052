"""`pack-operands`: copy an input that is no constant into the layout that its schedule asks for.

    %c = linalg.generic ins(%a, %b : (n, k)) {irkit.schedule = {packed_input = 1, ...}}

becomes

    %panels = linalg.generic ins(%b : (n, k)) outs(%empty : (n floordiv 16, k, n mod 16))
    %c = linalg.generic ins(%a, %panels : (n floordiv 16, k, n mod 16))

The copy is scheduled into the tasks of the product. So it never exists whole: each task copies the
few panels that it needs, which then stay in its cache. Columns of unknown number make one panel.
A `transposed_input` is copied likewise, with its last axis first.
"""

from collections.abc import Sequence
from dataclasses import replace

from irkit.dialects import linalg, tensor
from irkit.dialects.shapes import sizes_of
from irkit.ir import AffineMap, Builder, Op
from irkit.ir.affine import ceildiv, dims
from irkit.ir.types import byte_width
from irkit.passes.schedule.attribute import REGISTER, Level, Schedule, schedule_of
from irkit.passes.schedule.pack_constants import packed_order
from irkit.passes.schedule.vectors import lanes_for
from irkit.passes.target import CACHE_LINE_BYTES, target_of
from irkit.rewrite import Pass, register_pass


def _copy(op: linalg.Generic, position: int, axes: Sequence[int], panel: int, depth: int) -> None:
    """Give `op` a copy of an input with its axes in the given order, the last perhaps in panels."""
    b, source, rank = Builder.before(op), op.inputs[position], len(axes)
    old_sizes = sizes_of(b, source)
    sizes, written_at = [old_sizes[axis] for axis in axes], list(dims(rank))
    if panel:
        sizes = [ceildiv(sizes[-1], panel), *sizes[:-1], panel]
        written_at = [written_at[-1] // panel, *written_at[:-1], written_at[-1] % panel]
    blank = tensor.empty(b, sizes, source.shaped_type.element)
    layout = AffineMap(rank, tuple(written_at))
    maps = [AffineMap.projection(rank, map(axes.index, range(rank))), layout]
    iterators = [linalg.PARALLEL] * rank
    copy = linalg.generic(b, [source], [blank], maps, iterators, lambda b, elements: elements[:1])
    replace(_schedule_copy(copy, axes.index(rank - 1), panel), depth=depth).attach(copy)

    op.set_operand(position, copy.results[0])
    old = op.maps[position]
    new = replace(old, results=layout(*(old.results[axis] for axis in axes)))
    op.indexing_maps = tuple(new if i == position else at for i, at in enumerate(op.maps))


def _schedule_copy(copy: linalg.Generic, dense_loop: int, panel: int) -> Schedule:
    """It goes along the rows of its source, which are those of `dense_loop`, and writes whole
    panels or cache lines. A tile that transposes is made of squares."""
    lanes, last = lanes_for([copy], target_of(copy)), len(copy.iterators) - 1
    line = CACHE_LINE_BYTES // byte_width(copy.results[0].shaped_type.element)
    sizes = {dense_loop: lanes if dense_loop != last else 1} | {last: panel or max(line, lanes)}
    order = (*(loop for loop in copy.parallel_loops if loop != dense_loop), dense_loop)
    registers = Level(REGISTER, tuple(sizes.get(loop, 1) for loop in copy.parallel_loops), order)
    return Schedule((registers,), lanes=lanes, lane_loop=last)


def _pack(op: linalg.Generic, schedule: Schedule) -> None:
    above_registers = max(schedule.depth + len(schedule.levels) - 1, 0)
    if (position := schedule.packed_input) is not None:
        outer, inner = packed_order(op, schedule)
        axis_of = (op.maps[position].positions or ()).index
        axes = [*map(axis_of, (*outer, *inner, schedule.lane_loop))]
        if schedule.lane_loop in op.reduction_loops:
            _copy(op, position, axes, 0, 0)  # every task needs all of it
        else:
            has_panels = op.extents[schedule.lane_loop] > schedule.panel
            _copy(op, position, axes, schedule.panel if has_panels else 0, above_registers)
    if (position := schedule.transposed_input) is not None:
        *others, last = range(len(op.inputs[position].shape))
        _copy(op, position, [last, *others], 0, above_registers)
    replace(schedule, packed_input=None, panel=0, transposed_input=None).attach(op)


@register_pass("pack-operands")
class PackOperands(Pass):
    """Copy at run time the inputs that schedules ask to have in panels, or transposed."""

    def run(self, root: Op) -> None:
        for op in root.walk(linalg.Generic):
            if op.on_tensors and (schedule := schedule_of(op)):
                _pack(op, schedule)

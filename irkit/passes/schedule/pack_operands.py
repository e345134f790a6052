"""`pack-operands`: copy an input that is no constant into the layout that its schedule asks for.

    %c = linalg.generic ins(%a, %b : (n, k)) {irkit.schedule = {packed_input = 1, ...}}

becomes

    %panels = linalg.generic ins(%b : (n, k)) outs(%empty : (k, n))
    %c = linalg.generic ins(%a, %panels : (k, n))

The copy is scheduled into the tasks of the product. So it never exists whole: each task copies the
few columns that it needs into a dense block, which then stays in its cache. A `copied_input`
is treated likewise, but keeps the order of its axes.
"""

from collections.abc import Sequence
from dataclasses import replace

from irkit.dialects import linalg, tensor
from irkit.dialects.shapes import sizes_of
from irkit.ir import AffineMap, Builder, Op
from irkit.passes.schedule.attribute import Schedule, schedule_of
from irkit.passes.schedule.pack_constants import packed_order
from irkit.passes.schedule.recipes import schedule_elementwise
from irkit.passes.target import target_of
from irkit.rewrite import Pass, register_pass


def _copy(op: linalg.Generic, position: int, axes: Sequence[int], schedule: Schedule) -> None:
    """Give `op` a copy of an input, with its axes in the given order."""
    b, source, rank = Builder.before(op), op.inputs[position], len(axes)
    sizes = sizes_of(b, source)
    blank = tensor.empty(b, [sizes[axis] for axis in axes], source.shaped_type.element)
    maps = [AffineMap.projection(rank, map(axes.index, range(rank))), AffineMap.identity(rank)]
    iterators = [linalg.PARALLEL] * rank
    copy = linalg.generic(b, [source], [blank], maps, iterators, lambda b, elements: elements[:1])

    above_registers = max(schedule.depth + len(schedule.levels) - 1, 0)
    replace(schedule_elementwise(copy, target_of(op), 1), depth=above_registers).attach(copy)
    op.set_operand(position, copy.results[0])
    old = op.maps[position]
    new = replace(old, results=tuple(old.results[axis] for axis in axes))
    op.indexing_maps = tuple(new if i == position else at for i, at in enumerate(op.maps))


@register_pass("pack-operands")
class PackOperands(Pass):
    """Copy at run time the inputs that schedules ask to have in panels or in dense blocks."""

    def run(self, root: Op) -> None:
        for op in root.walk(linalg.Generic):
            if not op.on_tensors or not (schedule := schedule_of(op)):
                continue
            if (position := schedule.packed_input) is not None:
                outer, inner = packed_order(op, schedule)
                axis_of = (op.maps[position].positions or ()).index
                _copy(op, position, [*map(axis_of, (*outer, *inner, schedule.lane_loop))], schedule)
            if (position := schedule.copied_input) is not None:
                _copy(op, position, range(len(op.inputs[position].shape)), schedule)
            replace(schedule, packed_input=None, panel=0, copied_input=None).attach(op)

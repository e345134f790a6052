"""`pack-operands`: copy an input that is no constant into the layout that its schedule asks for.

    %c = linalg.generic ins(%a, %b : (n, k)) {irkit.schedule = {packed_input = 1, ...}}

becomes

    %panels = linalg.generic ins(%b : (n, k)) outs(%empty : (k, n))
    %c = linalg.generic ins(%a, %panels : (k, n))

The copy is scheduled into the tasks of the product. So it never exists whole: each task copies the
few columns that it needs into a dense block, which then stays in its cache.
"""

from dataclasses import replace

from irkit.dialects import linalg, tensor
from irkit.ir import AffineMap, Builder, Op
from irkit.passes.linalg.extents import extents_of
from irkit.passes.schedule.attribute import Schedule, schedule_of
from irkit.passes.schedule.pack_constants import packed_order
from irkit.passes.schedule.recipes import schedule_elementwise
from irkit.passes.target import target_of
from irkit.rewrite import Pass, register_pass


def _pack(op: linalg.Generic, position: int, schedule: Schedule) -> None:
    b, source = Builder.before(op), op.inputs[position]
    outer, inner = packed_order(op, schedule)
    loops, extents = [*outer, *inner, schedule.lane_loop], extents_of(b, op)
    blank = tensor.empty(b, [extents[loop] for loop in loops], source.shaped_type.element)
    read_at = AffineMap.projection(len(loops), map(loops.index, op.maps[position].positions or ()))
    maps = [read_at, AffineMap.identity(len(loops))]
    iterators = [linalg.PARALLEL] * len(loops)
    copy = linalg.generic(b, [source], [blank], maps, iterators, lambda b, elements: elements[:1])

    above_registers = max(schedule.depth + len(schedule.levels) - 1, 0)
    replace(schedule_elementwise(copy, target_of(op), 1), depth=above_registers).attach(copy)
    op.set_operand(position, copy.results[0])
    packed_at = AffineMap.projection(len(op.iterators), loops)
    op.indexing_maps = tuple(packed_at if i == position else at for i, at in enumerate(op.maps))
    replace(schedule, packed_input=None, panel=0).attach(op)


@register_pass("pack-operands")
class PackOperands(Pass):
    """Copy at run time the inputs that schedules ask to have in panels."""

    def run(self, root: Op) -> None:
        for op in root.walk(linalg.Generic):
            if (
                op.on_tensors
                and (schedule := schedule_of(op))
                and schedule.packed_input is not None
            ):
                _pack(op, schedule.packed_input, schedule)

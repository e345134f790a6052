"""`pack-constants`: lay out weights in the order in which their kernels will read them.

A register tile reads 16 neighbouring columns of every row of a `tensor<256x40xf32>`. Packed, that
is a `tensor<3x256x16xf32>`, padded with zeros, in which each panel is one run of memory. The loops
stay as they are, and only the map changes:

    (m, n, k) -> (k, n)      becomes      (m, n, k) -> (n floordiv 16, k, n mod 16)
"""

from dataclasses import dataclass, replace

import numpy as np

from irkit.dialects import linalg
from irkit.dialects.builtin import Module
from irkit.ir import AffineMap, Op, TensorType
from irkit.ir.affine import ceildiv
from irkit.ir.elements import ElementsAttr, elements
from irkit.passes.schedule.attribute import Schedule, schedule_of
from irkit.passes.schedule.weights import Weights
from irkit.rewrite import Pass, register_pass


@dataclass(frozen=True)
class Packing:
    """Axes of parallel loops first, then the panels, then the axes that are reduced."""

    source: TensorType
    outer_axes: tuple[int, ...]
    lane_axis: int
    inner_axes: tuple[int, ...]
    panel: int

    @property
    def type(self) -> TensorType:
        shape = self.source.shape
        outer, inner = ([shape[a] for a in axes] for axes in (self.outer_axes, self.inner_axes))
        panels = ceildiv(shape[self.lane_axis], self.panel)
        return self.source.with_shape([*outer, panels, *inner, self.panel])

    def map(self, old: AffineMap) -> AffineMap:
        outer, inner = (
            [old.results[a] for a in axes] for axes in (self.outer_axes, self.inner_axes)
        )
        lane = old.results[self.lane_axis]
        return replace(old, results=(*outer, lane // self.panel, *inner, lane % self.panel))

    def apply(self, weights: ElementsAttr) -> ElementsAttr:
        order = (*self.outer_axes, *self.inner_axes, self.lane_axis)
        array = weights.array.reshape(self.source.shape).transpose(order)
        packed = np.zeros(self.type.shape, array.dtype)
        for number, panel in enumerate(np.moveaxis(packed, len(self.outer_axes), 0)):
            columns = array[..., number * self.panel : (number + 1) * self.panel]
            panel[..., : columns.shape[-1]] = columns
        return elements(packed, self.type)


def packed_order(op: linalg.Structured, schedule: Schedule) -> tuple[list[int], list[int]]:
    """The other parallel loops, and the reduction loops, that index the input to be packed."""
    assert schedule.packed_input is not None
    loops = set(op.maps[schedule.packed_input].positions or ()) - {schedule.lane_loop}
    return [i for i in op.parallel_loops if i in loops], [
        i for i in op.reduction_loops if i in loops
    ]


def _packing(op: linalg.Structured, position: int, schedule: Schedule) -> Packing:
    axis_of = (op.maps[position].positions or ()).index
    outer, inner = (tuple(map(axis_of, loops)) for loops in packed_order(op, schedule))
    type = op.inputs[position].shaped_type
    source = TensorType(type.shape, type.element)
    return Packing(source, outer, axis_of(schedule.lane_loop), inner, schedule.panel)


@register_pass("pack-constants")
class PackConstants(Pass):
    """Rearrange at compile time the constant inputs that schedules ask to have in panels."""

    anchor = Module.name

    def run(self, root: Op) -> None:
        weights = Weights(root)
        for op in root.walk(linalg.Generic):
            schedule = schedule_of(op)
            if not schedule or (position := schedule.packed_input) is None:
                continue
            if weights.values_of(op.inputs[position]):
                packing = _packing(op, position, schedule)
                op.set_operand(position, weights.rearranged(op.inputs[position], packing, op))
                op.indexing_maps = tuple(
                    packing.map(map) if i == position else map for i, map in enumerate(op.maps)
                )
                replace(schedule, packed_input=None, panel=0).attach(op)
        weights.drop_unused()

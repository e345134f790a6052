"""`pack-constants`: lay out weights in the order in which their kernels will read them.

A register tile reads 16 neighbouring columns of every row of a `tensor<256x40xf32>`. Packed, that
is a `tensor<3x256x16xf32>`, padded with zeros, in which each panel is one run of memory. The loops
stay as they are, and only the map changes:

    (m, n, k) -> (k, n)      becomes      (m, n, k) -> (n floordiv 16, k, n mod 16)
"""

from dataclasses import dataclass, replace

import numpy as np

from irkit.dialects import arith, conventions, func, linalg
from irkit.dialects.builtin import Module
from irkit.ir import AffineMap, Builder, Op, TensorType, Value
from irkit.ir.affine import ceildiv
from irkit.ir.attributes import UnitAttr
from irkit.ir.elements import ElementsAttr, elements
from irkit.passes.schedule.attribute import Schedule, schedule_of
from irkit.passes.schedule.vectors import constant_origin
from irkit.rewrite import Pass, register_pass
from irkit.rewrite.drivers import erase_dead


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


class _Packer:
    def __init__(self, module: Op) -> None:
        self.calls: dict[str, list[func.Call]] = {}
        for call in module.walk(func.Call):
            self.calls.setdefault(call.callee, []).append(call)
        self.packed: dict[tuple[ElementsAttr, Packing], ElementsAttr] = {}  # for shared weights

    def pack(self, origin: Value, packing: Packing, user: Op) -> Value | None:
        """The packed form of a constant, or a new argument for which every call passes that."""
        if origin.defined_by(arith.Constant):
            return self._constant(origin, packing, user)
        kernel = user.enclosing(func.Func)
        assert kernel
        calls = self.calls.get(kernel.sym_name, [])
        if kernel.is_public or not all(
            c.operands[origin.index].defined_by(arith.Constant) for c in calls
        ):
            return None
        for call in calls:
            packed = self._constant(call.operands[origin.index], packing, call)
            call.set_operands([*call.operands, packed])
        return kernel.add_argument(packing.type, {conventions.CONSTANT: UnitAttr()})

    def _constant(self, value: Value, packing: Packing, user: Op) -> Value:
        constant = value.defined_by(arith.Constant)
        weights = constant.value if constant else None
        assert isinstance(weights, ElementsAttr)
        if (weights, packing) not in self.packed:
            self.packed[weights, packing] = packing.apply(weights)
        return arith.materialize(Builder.before(user), self.packed[weights, packing])

    def drop_unused_constants(self, kernel: func.Func) -> None:
        attributes = [kernel.argument_attributes(a.index) for a in kernel.arguments]
        for argument in reversed(kernel.arguments[:]):
            if not argument.users and conventions.CONSTANT in attributes[argument.index]:
                for call in self.calls.get(kernel.sym_name, []):
                    call.set_operands(v for i, v in enumerate(call.operands) if i != argument.index)
                del attributes[argument.index]
                kernel.body.block.erase_argument(argument)
        kernel.arg_attrs = func.dictionaries(attributes)
        kernel.update_type()


@register_pass("pack-constants")
class PackConstants(Pass):
    """Rearrange at compile time the constant inputs that schedules ask to have in panels."""

    anchor = Module.name

    def run(self, root: Op) -> None:
        packer = _Packer(root)
        for op in root.walk(linalg.Generic):
            schedule = schedule_of(op)
            if not schedule or (position := schedule.packed_input) is None:
                continue
            origin, packing = constant_origin(op.inputs[position]), _packing(op, position, schedule)
            if origin and (packed := packer.pack(origin, packing, op)):
                op.set_operand(position, packed)
                op.indexing_maps = tuple(
                    packing.map(map) if i == position else map for i, map in enumerate(op.maps)
                )
                replace(schedule, packed_input=None, panel=0).attach(op)
        erase_dead(root.walk()[1:])
        for kernel in root.walk(func.Func):
            if conventions.is_kernel(kernel) and not kernel.is_public:
                packer.drop_unused_constants(kernel)
        erase_dead(root.walk(arith.Constant))

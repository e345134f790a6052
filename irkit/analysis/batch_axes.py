"""Finding an axis along which the steps of a loop never mix elements, as the batch of an RNN."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from irkit.analysis.operands import is_blank
from irkit.dialects import linalg, loop, tensor
from irkit.dialects.shapes import dim_of, sizes_of
from irkit.dialects.views import Reshape, kept_axes
from irkit.ir import DYNAMIC, Builder, Expr, Op, TensorType, Value
from irkit.ir.affine import dims_in, variable

Tie: TypeAlias = Mapping[int, int]
"""Axes that can only be cut together, each by its place among an op's operands and results."""


@dataclass(frozen=True)
class BatchAxis:
    """The axis in each tensor that has it, and in each op that touches one of those.

    Tensors from outside the loop, and blank ones, are not listed: each use cuts its own part.
    """

    steps: loop.For
    size: Expr
    axes: Mapping[Value, int]
    ties: Mapping[Op, Tie]

    @property
    def positions(self) -> list[int]:
        return [i for i, value in enumerate(self.steps.carried) if value in self.axes]


def batch_axes(steps: loop.For) -> Iterator[BatchAxis]:
    seen = set[tuple[Value, int]]()
    for carried in (each for each in steps.carried if isinstance(each.type, TensorType)):
        for axis in range(len(carried.shape)):
            if (carried, axis) not in seen and (found := _follow(steps, carried, axis)):
                seen.update(found.axes.items())
                yield found


def _follow(steps: loop.For, seed: Value, axis: int) -> BatchAxis | None:
    end, carried = steps.body.block.terminator, steps.carried
    axes, ties, pending = dict[Value, int](), dict[Op, Tie](), [(seed, axis)]
    touched = list[tuple[Value, int]]()
    while pending:
        touched.append(pending.pop())
        value, axis = touched[-1]
        if not steps.encloses(value) or is_blank(value) or axes.get(value) == axis:
            continue
        if axes.setdefault(value, axis) != axis:
            return None
        if value in carried:
            position = carried.index(value)
            pending += (steps.inits[position], axis), (end.operands[position], axis)
        pending += ((carried[i], axis) for i, each in enumerate(end.operands) if each is value)
        for op in filter(None, (value.defined_by(Op), *value.users)):
            if op is end or isinstance(op, tensor.Dim):
                continue
            values = [*op.operands, *op.results]
            uses = {(place, axis) for place, each in enumerate(values) if each is value}
            tie = next((tie for tie in _ties(op) if uses <= tie.items()), None)
            if not tie or op.parent is not end.parent or ties.setdefault(op, tie) != tie:
                return None
            pending += ((values[place], at) for place, at in tie.items())
    b = Builder.before(steps)
    size = sizes_of(b, steps.inits[carried.index(seed)])[axes[seed]]
    own = (
        variable(dim_of(v, at)) for v, at in axes.items() if v in carried and v.shape[at] == DYNAMIC
    )
    sizes = {size, *own}
    is_whole = all(sizes_of(b, value)[at] in sizes for value, at in touched)
    return BatchAxis(steps, size, axes, ties) if is_whole else None


def _ties(op: Op) -> Sequence[Tie]:
    result = len(op.operands)
    match op:
        case linalg.Structured() if op.on_tensors:
            return [tie for each in op.parallel_loops if (tie := _along_loop(op, each))]
        case tensor.ExtractSlice():
            return [{0: full, result: kept} for kept, full in _from_start(op, op.result)]
        case tensor.InsertSlice():
            return [{0: kept, 1: full, result: full} for kept, full in _from_start(op, op.source)]
        case Reshape():
            places = (result, 0) if isinstance(op, tensor.CollapseShape) else (0, result)
            fine = op.source if isinstance(op, tensor.CollapseShape) else op.result
            groups = ([i for i in group if fine.shape[i] != 1] for group in op.reassociation)
            return [
                dict(zip(places, (coarse, *group), strict=True))
                for coarse, group in enumerate(groups)
                if len(group) == 1
            ]
        case tensor.Concat():
            others = (axis for axis in range(len(op.result.shape)) if axis != op.axis)
            return [dict.fromkeys(range(result + 1), axis) for axis in others]
    return []


def _along_loop(op: linalg.Structured, number: int) -> Tie | None:
    if any(index.loop == number for index in op.walk(linalg.Index)):
        return None
    tie = {}
    for place, map in enumerate((*op.maps, *op.output_maps)):
        axes = [axis for axis, at in enumerate(map.results) if number in dims_in(at)]
        if axes:
            if len(axes) > 1 or map.plain_axes[axes[0]] != number:
                return None
            tie[place] = axes[0]
        elif place >= len(op.inputs):
            return None
    return tie


def _from_start(op: tensor.ExtractSlice | tensor.InsertSlice, part: Value) -> list[tuple[int, int]]:
    """The axes of the part, and of the whole, that the slice does not shift or thin out."""
    box, kept = op.slice, enumerate(kept_axes(op.static_sizes, part.shape) or ())
    return [(i, axis) for i, axis in kept if (box.offsets[axis], box.strides[axis]) == (0, 1)]

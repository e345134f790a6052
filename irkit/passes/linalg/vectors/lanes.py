"""Evaluating the body of a structured op for several points along one loop at once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from irkit.dialects import affine, arith, linalg, memref, tensor, vector
from irkit.dialects.views import Slice
from irkit.ir import (
    AffineMap,
    Builder,
    Expr,
    MemRefType,
    Op,
    ShapedType,
    Trait,
    Type,
    Value,
    VectorType,
)
from irkit.ir.affine import Nonlinear, coefficient, dim, substitute, variable, variables
from irkit.ir.types import ComplexType, element_of, index
from irkit.passes.linalg.tiling.tiles import panel_index, slice_of

LANE = variable("lane")
"""In an index, the number of the lane."""

Place = tuple[Value, tuple[Expr, ...], int]
"""A tensor or buffer, indices that may depend on LANE, and a number of lanes."""


def lane_step(at: Expr) -> int | None:
    """How far an index moves from one lane to the next, or None if it moves unevenly."""
    terms = () if isinstance(at, int) else at.terms
    if any(isinstance(t, Nonlinear) and "lane" in variables(variable(t)) for t, _ in terms):
        return None
    return coefficient(at, "lane")


def unpacked_maps(op: linalg.Structured) -> list[AffineMap]:
    """The maps of `op`. Within one panel of a packed operand, they are linear again."""
    extents = op.extents

    def unpacked(at: Expr) -> Expr:
        if (panel := panel_index(at)) and 0 <= extents[panel[0]] <= panel[1]:
            return dim(panel[0]) if panel[2] == "mod" else 0
        return at

    return [AffineMap(len(extents), tuple(map(unpacked, each.results))) for each in op.maps]


def why_not_vectorizable(op: linalg.Structured, lane_loop: int) -> str | None:
    """What keeps the points along `lane_loop` from being computed in the lanes of vectors."""
    values = (value for inner in op.walk() for value in (*inner.operands, *inner.results))
    if any(isinstance(element_of(value.type), ComplexType) for value in values):
        return "there are no vectors of complex numbers"
    loops = [dim(i) + (LANE if i == lane_loop else 0) for i in range(len(op.iterators))]
    varying = set()
    for element, map in zip(op.body.block.arguments, unpacked_maps(op), strict=True):
        indices = map(*loops)
        if element.users and not _is_line(indices):
            return "an operand is not read along one axis"
        if any(lane_step(at) for at in indices):
            varying.add(element)
    known: dict[Value, Expr] = {}
    for inner in op.body.block.without_terminator():
        gathers = not varying.isdisjoint(inner.operands)
        if isinstance(inner, linalg.Index | affine.Apply) and not gathers:
            known[inner.result] = _index_expr(inner, loops, known)
            continue
        operands = [known.get(value, 0) for value in inner.operands]
        if isinstance(inner, tensor.Extract):
            if gathers or not _is_line(operands):
                return "its lanes would have to be gathered"
        elif None in (steps := [lane_step(at) for at in operands]):
            return "an index does not grow evenly from lane to lane"
        elif (gathers or any(steps)) and Trait.ELEMENTWISE not in inner.traits:
            return f"{inner.name} has no vector form"
        if gathers or any(lane_step(at) for at in operands):
            varying.update(inner.results)
    if any(lane_step(known.get(value, 0)) is None for value in op.body.block.terminator.operands):
        return "an index does not grow evenly from lane to lane"
    return None


def _is_line(indices: Sequence[Expr]) -> bool:
    moving = [step for step in map(lane_step, indices) if step != 0]
    return len(moving) <= 1 and all(step and step > 0 for step in moving)


def _index_expr(
    op: linalg.Index | affine.Apply, loops: Sequence[Expr], known: Mapping[Value, Expr]
) -> Expr:
    if isinstance(op, linalg.Index):
        return loops[op.loop]
    expr: Expr = op.map(*(known.get(value, variable(value)) for value in op.arguments))[0]
    return expr


class LaneBuilder:
    """Builds straight-line code. Values equal in all lanes stay scalars until a vector needs them,
    and nothing is read or broadcast twice."""

    def __init__(self, b: Builder, written: Mapping[Place, Value]) -> None:
        self.b, self.written = b, written
        self._read: dict[Place, Value] = {}
        self._indices: dict[Expr, Value] = {}
        self._constants: dict[tuple[float, Type], Value] = {}
        self._spread: dict[tuple[Value, int], Value] = {}

    def constant(self, number: float, type: Type) -> Value:
        if (number, type) not in self._constants:
            self._constants[number, type] = arith.constant(self.b, number, type)
        return self._constants[number, type]

    def spread(self, value: Value, lanes: int) -> Value:
        """`value` as a vector, unless there is only one lane."""
        if lanes == 1 or isinstance(value.type, VectorType):
            return value
        if (value, lanes) not in self._spread:
            type = VectorType((lanes,), value.type)
            self._spread[value, lanes] = self.b.value(vector.Broadcast, value, result=type)
        return self._spread[value, lanes]

    def index(self, at: Expr, lanes: int = 1) -> Value:
        start, step = substitute(at, {"lane": 0}), lane_step(at)
        if start not in self._indices:
            self._indices[start] = affine.materialize(self.b, start)
        if lanes == 1 or not step:
            return self._indices[start]
        steps = self.b.value(vector.Step, result=VectorType((lanes,), index))
        if step != 1:
            steps = self.b.value(arith.MulI, steps, self.spread(self.index(step), lanes))
        return self.b.value(arith.AddI, self.spread(self._indices[start], lanes), steps)

    def read(self, source: Value, indices: Sequence[Expr], lanes: int) -> Value:
        if not isinstance(source.type, ShapedType):
            return source
        if fill := source.defined_by(linalg.Fill):
            return self.b.inline(fill.body.block, [fill.inputs[0]] * 2)[0]
        place = source, tuple(indices), lanes if any(map(lane_step, indices)) else 1
        if place not in self._read:
            self._read[place] = self.written.get(place) or self._load(*place)
        return self._read[place]

    def remember(self, values: Mapping[Place, Value]) -> None:
        """Let later reads of these places give these values."""
        self._read |= values

    def _load(self, source: Value, indices: Sequence[Expr], lanes: int) -> Value:
        if lanes == 1:
            load = memref.Load if isinstance(source.type, MemRefType) else tensor.Extract
            return self.b.value(load, source, [self.index(at) for at in indices])
        steps = [lane_step(at) or 0 for at in indices]
        if max(steps) > 1:
            starts = tuple(substitute(at, {"lane": 0}) for at in indices)
            sizes = tuple(lanes if step else 1 for step in steps)
            line = Slice(starts, sizes, tuple(step or 1 for step in steps))
            source, indices = slice_of(self.b, source, line), [0] * len(indices)
        at = [self.index(each) for each in indices]
        return vector.read(self.b, source, at, steps.index(max(steps)), lanes)

    def write(self, value: Value, dest: Value, indices: Sequence[Expr], lanes: int) -> Value:
        """Returns the tensor or buffer that then holds `value`."""
        at = [self.index(each) for each in indices]
        if lanes > 1:
            axis = [lane_step(each) for each in indices].index(1)
            return vector.write(self.b, self.spread(value, lanes), dest, at, axis)
        if isinstance(dest.type, MemRefType):
            self.b.op(memref.Store, value, dest, at)
            return dest
        return self.b.value(tensor.Insert, value, dest, at)


class Evaluation:
    """The values of a body at one point of the loops, and at the points in its other lanes."""

    def __init__(
        self, code: LaneBuilder, values: dict[Value, Value], loops: Sequence[Expr], lanes: int
    ) -> None:
        self.code, self.values, self.loops, self.lanes = code, values, loops, lanes
        self.indices: dict[Value, Expr] = {}

    def __getitem__(self, value: Value) -> Value:
        if value in self.indices:
            return self.code.index(self.indices[value], self.lanes)
        return self.values.get(value, value)

    def spread(self, value: Value) -> Value:
        return self.code.spread(self[value], self.lanes)

    def _expr(self, value: Value) -> Expr:
        return self.indices[value] if value in self.indices else affine.expr_of(self[value])

    def _counts_lanes(self, value: Value) -> bool:
        return self.lanes > 1 and bool(lane_step(self.indices.get(value, 0)))

    def _narrow_positions(self, cast: arith.IndexCast) -> Value:
        """Cast the first position alone. A vector of indices would take several registers."""
        b, at, element = self.code.b, self.indices[cast.operands[0]], cast.result.type
        start = substitute(at, {"lane": 0})
        first = b.value(arith.IndexCast, self.code.index(start), result=element)
        offsets = self.code.index(at - start, self.lanes)
        offsets = b.value(arith.IndexCast, offsets, result=VectorType((self.lanes,), element))
        return b.value(arith.AddI, self.code.spread(first, self.lanes), offsets)

    def add(self, op: Op) -> None:
        if isinstance(op, linalg.Index | affine.Apply):
            known = {value: self._expr(value) for value in op.operands}
            self.indices[op.result] = _index_expr(op, self.loops, known)
        elif isinstance(op, arith.IndexCast) and self._counts_lanes(op.operands[0]):
            self.values[op.result] = self._narrow_positions(op)
        elif isinstance(op, tensor.Extract):
            at = [self._expr(value) for value in op.indices]
            self.values[op.result] = self.code.read(self[op.source], at, self.lanes)
        else:
            operands = [self[value] for value in op.operands]
            types = [result.type for result in op.results]
            if any(isinstance(operand.type, VectorType) for operand in operands):
                operands = [self.code.spread(operand, self.lanes) for operand in operands]
                types = [VectorType((self.lanes,), type) for type in types]
            copy = self.code.b.insert(type(op)(operands, types, op.attributes, (), (), op.location))
            self.values.update(zip(op.results, copy.results, strict=True))

"""The code for one register tile: parallel loops unrolled, and reductions carried in registers."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from irkit.dialects import affine, arith, constants, linalg, loop, vector
from irkit.dialects import math as math_dialect
from irkit.ir import Builder, Expr, Value, VectorType
from irkit.ir.affine import ceildiv
from irkit.ir.types import element_of
from irkit.passes.linalg.extents import Run, extents_of, peeled, upper_bound
from irkit.passes.linalg.lanes import LANE, Evaluation, LaneBuilder, Place, unpacked_maps
from irkit.passes.schedule.attribute import Schedule

# Rounding errors grow with the number of terms added to one total. Longer sums are added up in
# blocks of at most this many, and so are the blocks.
MAX_CHAIN = 1024

# What a reduction of unknown length is taken to have, in choosing how deeply to block it.
ASSUMED_TRIPS = MAX_CHAIN**2


@dataclass(frozen=True)
class Step:
    """Positions along some loops. `lanes` of them are taken at once along the lane loop."""

    at: tuple[tuple[int, Expr], ...] = ()
    lanes: int = 1


Totals = dict[tuple[Step, Step], list[Value]]
"""The running value of each output, for a point of the parallel loops and a slot. Lanes that run
along a reduction keep partial totals in several slots, which do not wait for each other."""


class RegisterTile:
    def __init__(
        self, op: linalg.Structured, schedule: Schedule, written: dict[Place, Value]
    ) -> None:
        self.op, self.written, self.b = op, written, Builder.before(op)
        self.lanes, self.maps = schedule.lanes, unpacked_maps(op)
        self.lane_loop = schedule.lane_loop if schedule.lanes > 1 else None
        self.reductions = [linalg.find_reduction(op, i) for i in range(len(op.outputs))]
        self.points = self._steps([(i, 0, op.extents[i]) for i in op.parallel_loops])

        extents, unroll = extents_of(self.b, op), schedule.unroll or itertools.repeat(1)
        self.runs = {
            i: peeled(extents[i], size) for i, size in zip(op.reduction_loops, unroll, strict=False)
        }
        self.reduces_lanes = self.lane_loop in self.runs
        self.is_blocked = all(self.reductions) and any(
            r and r.combiner.op is arith.AddF for r in self.reductions
        )
        is_replaced = {r.update for r in self.reductions if r}
        self.body = [
            inner for inner in op.body.block.without_terminator() if inner not in is_replaced
        ]

    def _steps(self, spans: Sequence[tuple[int, Expr, int]]) -> list[Step]:
        """Every step through a box, given as each loop with its start and size."""
        choices = [
            [
                ((i, start + offset), min(self.lanes, size - offset) if i == self.lane_loop else 1)
                for offset in range(0, size, self.lanes if i == self.lane_loop else 1)
            ]
            for i, start, size in spans
        ]
        return [
            Step(tuple(at for at, _ in choice), math.prod(lanes for _, lanes in choice))
            for choice in itertools.product(*choices)
        ]

    def _loops(self, *steps: Step) -> list[Expr]:
        at = dict(pair for step in steps for pair in step.at)
        loops = [at.get(i, 0) for i in range(len(self.op.iterators))]
        if self.lane_loop is not None and any(step.lanes > 1 for step in steps):
            loops[self.lane_loop] += LANE
        return loops

    def _place(self, output: int, point: Step) -> tuple[Expr, ...]:
        return self.maps[len(self.op.inputs) + output](*self._loops(point))

    def build(self) -> list[Value]:
        """Build the code, and return the tensors or buffers that hold the outputs."""
        op, code = self.op, LaneBuilder(self.b, self.written)
        if self.runs:
            values = self._reduce(code)
        else:
            values = [self._update(code, p, Step(), self._initial(code, p)) for p in self.points]
        results = []
        for position, output in enumerate(op.outputs):
            # Every element is written, so an earlier fill of the tensor is of no use.
            result = fill.outputs[0] if (fill := output.defined_by(linalg.Fill)) else output
            places = [(self._place(position, point), point.lanes) for point in self.points]
            for place, value in zip(places, values, strict=True):
                result = code.write(value[position], result, *place)
            if op.on_tensors:
                self.written |= {
                    (result, *p): v[position] for p, v in zip(places, values, strict=True)
                }
            results.append(result)
        return results

    def _initial(self, code: LaneBuilder, point: Step) -> list[Value]:
        return [
            code.read(output, self._place(position, point), point.lanes)
            if self.op.reads(len(self.op.inputs) + position)
            else constants.number(code.b, 0, element_of(output.type))
            for position, output in enumerate(self.op.outputs)
        ]

    def _update(
        self, code: LaneBuilder, point: Step, step: Step, current: Sequence[Value]
    ) -> list[Value]:
        """The outputs after the body has run at one more place."""
        op, block = self.op, self.op.body.block
        loops, lanes = self._loops(point, step), point.lanes * step.lanes
        values = dict(zip(block.arguments[len(op.inputs) :], current, strict=True))
        for element, source, map in zip(block.arguments, op.inputs, self.maps, strict=False):
            if element.users:
                values[element] = code.read(source, map(*loops), lanes)
        body = Evaluation(code, values, loops, lanes)
        products = [r.term.owner for r in self.reductions if r and self._is_fused(r)]
        for inner in self.body:
            if inner not in products:
                body.add(inner)
        for reduction, total in zip(self.reductions, current, strict=True):
            if reduction and (factors := self._is_fused(reduction) and reduction.factors):
                fma = vector.Fma if lanes > 1 else math_dialect.Fma
                operands = *(body.spread(factor) for factor in factors), code.spread(total, lanes)
                values[reduction.update.results[0]] = code.b.value(fma, *operands)
            elif reduction:
                body.add(reduction.update)
        return [body.spread(value) for value in block.terminator.operands]

    def _is_fused(self, reduction: linalg.Reduction) -> bool:
        """Multiply and add may be rounded as one inside a reduction, and only there."""
        return bool(self.runs and reduction.factors and reduction.term.sole_user)

    def _reduce(self, code: LaneBuilder) -> list[list[Value]]:
        initial = {point: self._initial(code, point) for point in self.points}
        if not self.reduces_lanes:
            totals = {
                (p, Step()): [code.spread(v, p.lanes) for v in initial[p]] for p in self.points
            }
            return list(self._sweep(self.b, list(self.runs), [], totals).values())
        assert self.lane_loop is not None
        sizes = [run.size for run in self.runs[self.lane_loop]]
        slots = [slot for size in sizes for slot in self._steps([(self.lane_loop, 0, size)])]
        empty = self._neutral(self.b, [(point, slot) for point in self.points for slot in slots])
        totals = self._sweep(self.b, list(self.runs), [], empty)
        return [
            [
                self._join_lanes(
                    reduction, start, [v[i] for (p, _), v in totals.items() if p == point]
                )
                for i, (reduction, start) in enumerate(
                    zip(self.reductions, initial[point], strict=True)
                )
                if reduction
            ]
            for point in self.points
        ]

    def _neutral(self, b: Builder, keys: Sequence[tuple[Step, Step]]) -> Totals:
        code, scalars = LaneBuilder(b, {}), []
        for reduction in filter(None, self.reductions):
            type = reduction.term.type
            scalars.append(arith.constant(b, reduction.combiner.neutral(type), type))
        return {(p, s): [code.spread(v, p.lanes * s.lanes) for v in scalars] for p, s in keys}

    def _join_lanes(self, reduction: linalg.Reduction, total: Value, slots: list[Value]) -> Value:
        b, combiner = self.b, reduction.combiner
        for type in dict.fromkeys(slot.type for slot in slots):
            joined, *others = (slot for slot in slots if slot.type is type)
            for other in others:
                joined = b.value(combiner.op, joined, other)
            if isinstance(type, VectorType):
                joined = b.value(vector.Reduction, joined, kind=combiner.kind)
            total = b.value(combiner.op, total, joined)
        return total

    def _sweep(
        self, b: Builder, loops: list[int], spans: list[tuple[int, Expr, int]], totals: Totals
    ) -> Totals:
        """Run the given reduction loops, inside the iterations `spans` of the outer ones."""
        if not loops:
            return self._accumulate(b, spans, totals)
        for run in self.runs[loops[0]]:
            totals = self._run(b, loops, run, _trips(run), spans, totals)
        return totals

    def _run(
        self,
        b: Builder,
        loops: list[int],
        run: Run,
        trips: int,
        spans: list[tuple[int, Expr, int]],
        totals: Totals,
    ) -> Totals:
        inner_chain = math.prod(sum(map(_trips, self.runs[i])) for i in loops[1:])
        is_long = self.is_blocked and trips > 1 and trips * inner_chain > MAX_CHAIN
        block = max(MAX_CHAIN // inner_chain, ceildiv(trips, MAX_CHAIN)) if is_long else 1

        def body(b: Builder, at: Expr, carried: Sequence[Value]) -> list[Value]:
            values = iter(carried)
            outer = {key: [next(values) for _ in self.op.outputs] for key in totals}
            start = self._neutral(b, list(totals)) if is_long else outer
            if block == 1:
                inner = self._sweep(b, loops[1:], [*spans, (loops[0], at, run.size)], start)
            else:
                end = affine.minimum(b, at + block * run.step, run.upper)
                inner = self._run(b, loops, replace(run, lower=at, upper=end), block, spans, start)
            return _flat(self._combine(b, outer, inner) if is_long else inner)

        results = iter(loop.for_(b, (run.lower, run.upper, block * run.step), _flat(totals), body))
        return {key: [next(results) for _ in self.op.outputs] for key in totals}

    def _combine(self, b: Builder, first: Totals, second: Totals) -> Totals:
        combiners = [reduction.combiner.op for reduction in filter(None, self.reductions)]
        return {
            key: [b.value(*each) for each in zip(combiners, first[key], second[key], strict=True)]
            for key in first
        }

    def _accumulate(self, b: Builder, spans: list[tuple[int, Expr, int]], totals: Totals) -> Totals:
        code, totals = LaneBuilder(b, self.written), dict(totals)
        starts = {i: start for i, start, _ in spans}
        for step in self._steps(spans):
            offsets = tuple((i, at - starts[i]) for i, at in step.at if i == self.lane_loop)
            for point in self.points:
                key = point, Step(offsets, step.lanes)
                totals[key] = self._update(code, point, step, totals[key])
        return totals


def _trips(run: Run) -> int:
    if not isinstance(run.lower, int):
        return 1  # a remainder, which is short beside the run before it
    span = upper_bound(run.upper - run.lower)
    return ASSUMED_TRIPS if span is None else ceildiv(span, run.step)


def _flat(totals: Totals) -> list[Value]:
    return [value for values in totals.values() for value in values]

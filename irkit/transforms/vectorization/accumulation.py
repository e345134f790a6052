"""The reduction loops of a register tile, which carry its accumulators in registers."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from irkit.analysis.divisibility import divisor_of
from irkit.analysis.extents import Run, extents_of, peeled, upper_bound
from irkit.dialects import affine, arith, conventions, linalg, loop, vector
from irkit.ir import Builder, Expr, Value, VectorType
from irkit.ir.affine import ceildiv
from irkit.transforms.vectorization.lane_builder import LaneBuilder, Place
from irkit.transforms.vectorization.unrolled_body import Span, Step, UnrolledBody

# Rounding errors grow with the number of terms added to one accumulator. Longer sums are added up
# in blocks of at most this many, and so are the blocks.
MAX_CHAIN = 1024

# What a reduction of unknown length is taken to have, in choosing how deeply to block it.
ASSUMED_TRIPS = MAX_CHAIN**2

Outputs = dict[Step, list[Value]]
"""The value of each output, at each point of the parallel loops."""

Accumulators = dict[tuple[Step, Step], list[Value]]
"""The running value of each output, for a point of the parallel loops and a slot. Lanes that run
along a reduction keep partial accumulators in several slots, which do not wait for each other."""


class Accumulation:
    def __init__(
        self, b: Builder, body: UnrolledBody, unroll: Sequence[int], written: Mapping[Place, Value]
    ) -> None:
        self.b, self.body, self.written = b, body, written
        self.loops, extents = body.op.reduction_loops, extents_of(b, body.op)
        sizes = zip(self.loops, unroll or itertools.repeat(1), strict=False)
        self.runs = {i: peeled(extents[i], size) for i, size in sizes}
        self.max_chain = conventions.max_chain_of(body.op) or MAX_CHAIN
        # Empty unless every output is a reduction that may be reordered.
        self.reductions = list(filter(None, body.reductions)) if all(body.reductions) else []
        self.has_float_sum = any(each.combiner.op is arith.AddF for each in self.reductions)

    def build(self, initial: Outputs) -> Outputs:
        if self.body.lane_loop in self.runs:
            return self._build_across_lanes(initial)
        code = LaneBuilder(self.b)
        start = {(p, Step()): [code.spread(v, p.lanes) for v in initial[p]] for p in initial}
        return {point: values for (point, _), values in self._sweep(self.b, [], start).items()}

    def build_apart(self, points: Sequence[Step], read: Callable[[Step], list[Value]]) -> Outputs:
        """Add up from zero, and only then `read` the earlier accumulators and add the sums to them.
        The chain of roundings in those may be long already, and their loads need not be waited
        for."""
        sums = self._sweep(self.b, [], self._neutral(self.b, ((p, Step()) for p in points)))
        accumulators: Outputs = {}
        for key, values in sums.items():
            accumulators[key[0]] = self._combine(self.b, {key: read(key[0])}, {key: values})[key]
        return accumulators

    @property
    def adds_to_earlier_accumulators(self) -> bool:
        is_fresh = any(output.defined_by(linalg.Fill) for output in self.body.op.outputs)
        has_loop = any(_trips(run) > 1 for runs in self.runs.values() for run in runs)
        along_results = self.body.lane_loop not in self.runs
        return self.has_float_sum and has_loop and along_results and not is_fresh

    def _build_across_lanes(self, initial: Outputs) -> Outputs:
        lane_loop = self.body.lane_loop
        assert lane_loop is not None
        spans = [Span(lane_loop, 0, run.size) for run in self.runs[lane_loop]]
        slots = list(dict.fromkeys(slot for span in spans for slot in self.body.steps([span])))
        accumulators = self._sweep(
            self.b, [], self._neutral(self.b, itertools.product(initial, slots))
        )
        return {
            point: [
                self._join(reduction, starts[i], [accumulators[point, slot][i] for slot in slots])
                for i, reduction in enumerate(self.reductions)
            ]
            for point, starts in initial.items()
        }

    def _join(self, reduction: linalg.Reduction, accumulator: Value, slots: list[Value]) -> Value:
        """Combine the slots of each width lane by lane, and then their lanes into `accumulator`."""
        b, combiner = self.b, reduction.combiner
        for type in dict.fromkeys(slot.type for slot in slots):
            joined, *others = (slot for slot in slots if slot.type is type)
            for other in others:
                joined = b.value(combiner.op, joined, other)
            if isinstance(type, VectorType):
                joined = b.value(vector.Reduction, joined, kind=combiner.kind)
            accumulator = b.value(combiner.op, accumulator, joined)
        return accumulator

    def _sweep(self, b: Builder, outer: list[Span], accumulators: Accumulators) -> Accumulators:
        """Run the reduction loops that are inside one iteration, `outer`, of the first few."""
        if len(outer) == len(self.loops):
            return self._accumulate(b, outer, accumulators)
        for run in self.runs[self.loops[len(outer)]]:
            accumulators = self._run(b, outer, run, _trips(run), accumulators)
        return accumulators

    def _run(
        self, b: Builder, outer: list[Span], run: Run, trips: int, accumulators: Accumulators
    ) -> Accumulators:
        """One loop. If its sums are long, each iteration adds up a block of them from zero."""
        this_loop, *inner_loops = self.loops[len(outer) :]
        inner_chain = math.prod(sum(map(_trips, self.runs[i])) for i in inner_loops)
        is_long = self.has_float_sum and trips > 1 and trips * inner_chain > self.max_chain
        block = max(self.max_chain // inner_chain, ceildiv(trips, MAX_CHAIN)) if is_long else 1

        def iteration(b: Builder, at: Expr, carried: Sequence[Value]) -> list[Value]:
            so_far = _shaped_like(accumulators, carried)
            start = self._neutral(b, accumulators) if is_long else so_far
            if block == 1:
                updated = self._sweep(b, [*outer, Span(this_loop, at, run.size)], start)
            else:
                end = at + block * run.step
                if divisor_of(run.upper - run.lower) % (block * run.step):
                    end = affine.minimum(b, end, run.upper)
                updated = self._run(b, outer, replace(run, lower=at, upper=end), block, start)
            return _flat(self._combine(b, so_far, updated) if is_long else updated)

        bounds = run.lower, run.upper, block * run.step
        if bounds == (0, run.size, run.size):
            # Known indices let it read what is still in registers.
            return _shaped_like(accumulators, iteration(b, 0, _flat(accumulators)))
        return _shaped_like(accumulators, loop.for_(b, bounds, _flat(accumulators), iteration))

    def _accumulate(
        self, b: Builder, spans: list[Span], accumulators: Accumulators
    ) -> Accumulators:
        code, accumulators = LaneBuilder(b, self.written), dict(accumulators)
        points = dict.fromkeys(point for point, _ in accumulators)
        starts = {span.loop: span.start for span in spans}
        for step, point in self.body.in_order(self.body.steps(spans), list(points)):
            offsets = tuple((i, at - starts[i]) for i, at in step.at if i == self.body.lane_loop)
            slot = Step(offsets, step.lanes)
            accumulators[point, slot] = self.body.update(
                code, point, step, accumulators[point, slot]
            )
        return accumulators

    def _neutral(self, b: Builder, keys: Iterable[tuple[Step, Step]]) -> Accumulators:
        code = LaneBuilder(b)
        scalars = [
            arith.constant(b, each.combiner.neutral(each.term.type), each.term.type)
            for each in self.reductions
        ]
        return {
            (point, slot): [code.spread(scalar, point.lanes * slot.lanes) for scalar in scalars]
            for point, slot in keys
        }

    def _combine(self, b: Builder, first: Accumulators, second: Accumulators) -> Accumulators:
        combiners = [reduction.combiner.op for reduction in self.reductions]
        return {
            key: [b.value(*each) for each in zip(combiners, first[key], second[key], strict=True)]
            for key in first
        }


def _trips(run: Run) -> int:
    if not isinstance(run.lower, int):
        return 1  # a remainder, which is short beside the run before it
    span = upper_bound(run.upper - run.lower)
    return ASSUMED_TRIPS if span is None else ceildiv(span, run.step)


def _flat(accumulators: Accumulators) -> list[Value]:
    return [value for values in accumulators.values() for value in values]


def _shaped_like(accumulators: Accumulators, flat: Sequence[Value]) -> Accumulators:
    values = iter(flat)
    return {key: [next(values) for _ in old] for key, old in accumulators.items()}

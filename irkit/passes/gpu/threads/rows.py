"""The code with which one thread takes its row through the ops of a chain."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from irkit.dialects import constants, linalg, loop
from irkit.ir import Builder, Expr, Value
from irkit.ir.affine import Dim, dims_in, substitute
from irkit.passes.gpu.schedules.chains import Chain, Member
from irkit.passes.gpu.threads.axes import Point
from irkit.passes.linalg.vectors.lanes import LANE, LaneBuilder
from irkit.passes.linalg.vectors.unrolled_body import Step, UnrolledBody
from irkit.passes.schedule.attribute import Schedule


@dataclass(frozen=True)
class Lanes:
    """The neighbouring points along one loop of a chain that a thread takes at once."""

    loop: int | None
    count: int


@dataclass(frozen=True)
class Slot:
    """Where a thread's own array keeps the lanes that belong at the current point of a buffer."""

    arrays: Mapping[Value, Value] = field(default_factory=dict)
    start: Expr = 0


class _Code(LaneBuilder):
    """Redirects the accesses to those buffers whose elements the thread keeps to itself."""

    def __init__(self, b: Builder, held: Mapping[Value, Value], slot: Slot) -> None:
        super().__init__(b, {})
        self._held, self._slot = held, slot

    def read(self, source: Value, indices: Sequence[Expr], lanes: int) -> Value:
        return self._held.get(source) or super().read(*self._redirected(source, indices), lanes)

    def write(self, value: Value, dest: Value, indices: Sequence[Expr], lanes: int) -> Value:
        return super().write(value, *self._redirected(dest, indices), lanes)

    def _redirected(self, buffer: Value, indices: Sequence[Expr]) -> tuple[Value, Sequence[Expr]]:
        array = self._slot.arrays.get(buffer)
        return (array, [self._slot.start + LANE]) if array else (buffer, indices)


class Row:
    """Buffers with one element a row are held in registers, from the start until `write_back`."""

    def __init__(self, b: Builder, chain: Chain, point: Point, lanes: Lanes) -> None:
        self.chain, self.point, self.lanes = chain, point, lanes
        self.width = lanes.count if lanes.loop in chain.rows else 1
        self._places = {
            access.value: access.indices
            for access in chain.writes
            if dims_in(*access.indices) <= set(chain.rows)
        }
        code = LaneBuilder(b, {})
        self.held = {buffer: self._first_value(code, buffer) for buffer in self._places}

    def _first_value(self, code: LaneBuilder, buffer: Value) -> Value:
        if self.chain.is_temporary(buffer):
            value = constants.number(code.b, 0, buffer.shaped_type.element)
        else:
            value = code.read(buffer, self._indices(self._places[buffer], {}), self.width)
        return code.spread(value, self.width)

    def _indices(self, indices: Sequence[Expr], term: Point) -> list[Expr]:
        at = self.point | term
        if self.lanes.count > 1 and self.lanes.loop in at:
            at[self.lanes.loop] += LANE
        loops = {Dim(each): position for each, position in at.items()}
        return [substitute(index, loops) for index in indices]

    def apply(self, b: Builder, member: Member) -> None:
        """Run an op that has one point for each row."""
        outputs = member.op.outputs
        results = self.evaluate(b, member, {}, Slot(), [self.held[each] for each in outputs])
        self.held.update(zip(outputs, results, strict=True))

    def map(self, b: Builder, member: Member, term: Point, slot: Slot, guard: Value | None) -> None:
        """Run an elementwise sweep at one point. It writes to memory only if `guard` holds."""
        op, code, lanes = member.op, _Code(b, self.held, slot), self.lanes.count
        places = [(each.value, self._indices(each.indices, term)) for each in member.writes]
        current = [
            code.read(buffer, at, lanes) if op.reads(len(op.inputs) + position) else buffer
            for position, (buffer, at) in enumerate(places)
        ]
        results = self.evaluate(b, member, term, slot, current)
        for (buffer, at), value in zip(places, results, strict=True):
            writer = b if buffer in slot.arrays else loop.when(b, guard)
            _Code(writer, {}, slot).write(value, buffer, at, lanes)

    def evaluate(
        self, b: Builder, member: Member, term: Point, slot: Slot, current: Sequence[Value]
    ) -> list[Value]:
        """What the body of an op yields, given the current elements of its outputs."""
        at, lanes = self.point | term, self.lanes
        schedule = Schedule(lanes=1)
        if lanes.loop in member.loops:
            schedule = Schedule(lanes=lanes.count, lane_loop=member.loops.index(lanes.loop))
        step = Step(tuple(enumerate(at[each] for each in member.loops)), schedule.lanes)
        body = UnrolledBody(member.op, schedule)
        return body.update(_Code(b, self.held, slot), step, Step(), current)

    def add_totals(self, b: Builder, op: linalg.Structured, totals: Sequence[Value]) -> None:
        """Combine what the terms of a reduction come to with the values that it started from."""
        for position, (output, total) in enumerate(zip(op.outputs, totals, strict=True)):
            reduction = linalg.find_reduction(op, position)
            assert reduction, "only a reduction that may be reordered has a total of its own"
            self.held[output] = b.value(reduction.combiner.op, self.held[output], total)

    def write_back(self, b: Builder) -> None:
        code = LaneBuilder(b, {})
        for buffer, indices in self._places.items():
            if not self.chain.is_temporary(buffer):
                code.write(self.held[buffer], buffer, self._indices(indices, {}), self.width)

"""`linalg-tile`: put loops around smaller copies of an op, level by level as its schedule says.

    %y = linalg.generic ins(%x : tensor<100xf32>) outs(%out) {...}

with a register tile of 16 becomes

    %most = loop.for %i = 0 to 96 step 16 iter_args(%so_far = %out) {
      %tile = linalg.generic ins(%x[%i] [16]) outs(%so_far[%i] [16]) {...}
      loop.yield (tensor.insert_slice %tile into %so_far[%i] [16])
    }

and one more tile for the last 4. Producers whose schedule has a `depth` are computed inside the
loops, so that their results never exist whole, unless they are also needed after the loops. Ops on
buffers are tiled with subviews.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from irkit.dialects import affine, linalg, loop, tensor
from irkit.dialects.shapes import destination_of, sizes_of
from irkit.dialects.views import Slice
from irkit.ir import Builder, Expr, Op, Value, remark
from irkit.ir.affine import variable
from irkit.passes.linalg.analyses.extents import Run, extents_of, multiple_of, peeled, upper_bound
from irkit.passes.linalg.analyses.shared_loops import reshapes_before
from irkit.passes.linalg.tiling.exports import exports_of, pulled_into
from irkit.passes.linalg.tiling.tiles import (
    Spans,
    TileBuilder,
    box_of,
    slice_of,
    why_not_tileable,
)
from irkit.passes.schedule.attribute import CACHE, PARALLEL, REGISTER, Level, Schedule, schedule_of
from irkit.rewrite import Pass, register_pass
from irkit.rewrite.drivers import erase_dead, erase_dead_inside


class _Nest:
    """Replaces an op by the loops of the first level of its schedule."""

    def __init__(self, op: linalg.Structured, schedule: Schedule) -> None:
        self.op, self.level = op, schedule.levels[0]
        self.inner_schedule = replace(schedule, levels=schedule.levels[1:])
        self.extents = extents_of(Builder.before(op), op)
        self.loops = [loop for loop in self.level.tiled_loops if self._is_cut(loop)]
        # Where each tile finishes its part of the result, it can also be the one to clear it.
        is_final = not set(self.loops) & set(op.reduction_loops) and all(
            map.positions is not None for map in op.output_maps
        )
        self.pulled = pulled_into(op)
        self.exports = exports_of(op, self.loops, self.pulled) if is_final and op.on_tensors else []
        self.results = [*op.results, *self.exports]
        self.outputs = [output for value in self.results if (output := destination_of(value))]
        self.fills = [
            output.defined_by(linalg.Fill) if is_final and _is_filled_within(output) else None
            for output in self.outputs
        ]
        self.built: list[linalg.Structured] = []

    def _is_cut(self, loop: int) -> bool:
        extent, size = self.extents[loop], self.level.sizes[loop]
        if 0 in self.extents or (isinstance(extent, int) and extent <= size):
            return False
        bound = upper_bound(extent)
        if self.level.kind != REGISTER and bound is not None and bound <= size:
            return False
        if reason := why_not_tileable(self.op, loop, size):
            remark(f"loop {loop} not tiled: {reason}", self.op.location)
        return not reason

    def build(self) -> None:
        b, op = Builder.before(self.op), self.op
        reshapes = reshapes_before(op, self.exports)
        outputs = [f.outputs[0] if f else o for f, o in zip(self.fills, self.outputs, strict=True)]
        if self.level.kind == PARALLEL and self.loops:
            results = self._in_parallel(b, outputs)
        else:
            results = self._in_order(b, self.loops, {}, outputs)
        for reshape in reshapes:
            b.insert(reshape)
        producers = [value.owner for value in op.operands if isinstance(value.owner, Op)]
        for old, new in zip(self.results, results, strict=True):
            old.replace_uses(new, lambda user: user not in self.pulled)
        op.erase()
        erase_dead(producers)

    def _in_parallel(self, b: Builder, outputs: Sequence[Value]) -> Sequence[Value]:
        ranges = [self._runs(i)[0].bounds for i in self.loops]
        if not self.op.on_tensors:
            b, counters = loop.parallel(b, ranges)
            self._tile(b, self._spans(b, counters), ())
            return ()
        forall = loop.forall(b, ranges, outputs)
        end = forall.body.block.terminator
        b = Builder.before(end)
        tiles = self._tile(b, self._spans(b, forall.induction_variables), forall.carried)
        for (tile, box), whole in zip(tiles, forall.carried, strict=True):
            b.inside(end.regions[0].block).op(
                tensor.ParallelInsertSlice, tile, whole, **box.parts(b)
            )
        return forall.outputs

    def _spans(self, b: Builder, counters: Sequence[Value]) -> Spans:
        pairs = zip(self.loops, map(variable, counters), strict=True)
        return {i: (at, self._size(b, at, self._runs(i)[0])) for i, at in pairs}

    def _runs(self, loop: int) -> list[Run]:
        extent, size = self.extents[loop], self.level.sizes[loop]
        return peeled(extent, size) if self.level.kind == REGISTER else [Run(0, extent, size, size)]

    def _size(self, b: Builder, offset: Expr, run: Run) -> Expr:
        if self.level.kind == REGISTER or multiple_of(run.upper) % run.size == 0:
            return run.size
        return affine.minimum(b, run.size, run.upper - offset)

    def _in_order(
        self, b: Builder, loops: Sequence[int], spans: Spans, outputs: Sequence[Value]
    ) -> Sequence[Value]:
        if not loops:
            return [
                tile if box.covers(sizes_of(b, whole)) else tensor.insert_slice(b, tile, whole, box)
                for (tile, box), whole in zip(self._tile(b, spans, outputs), outputs, strict=True)
            ]
        for run in self._runs(loops[0]):

            def body(
                b: Builder, at: Expr, carried: Sequence[Value], run: Run = run
            ) -> Sequence[Value]:
                span = at, self._size(b, at, run)
                return self._in_order(b, loops[1:], spans | {loops[0]: span}, carried)

            outputs = loop.for_(b, run.bounds, outputs, body)
        return outputs

    def _tile(
        self, b: Builder, spans: Spans, outputs: Sequence[Value]
    ) -> list[tuple[Value, Slice]]:
        """Compute one tile. Returns each result with the box of the whole where it belongs."""
        places = {
            result: partial(self._output_at, b, whole, fill)
            for result, whole, fill in zip(self.results, outputs, self.fills, strict=True)
        }
        boxes, parts = [], []
        for result, whole, map in zip(self.op.results, outputs, self.op.output_maps, strict=False):
            boxes.append(box_of(b, whole, map, spans, self.extents))
            parts.append(places[result](boxes[-1]))
        builder = TileBuilder(b, places)
        tile = builder.tile(self.op, spans, parts)
        self.inner_schedule.attach(tile)
        self.built += builder.built
        return [
            *zip(tile.results, boxes, strict=True),
            *(builder.placed[result] for result in self.exports),
        ]

    def _output_at(self, b: Builder, whole: Value, fill: linalg.Fill | None, box: Slice) -> Value:
        part = slice_of(b, whole, box)
        return self._fill(b, fill, part) if fill else part

    def _fill(self, b: Builder, whole: linalg.Fill, part: Value) -> Value:
        filled = linalg.fill(b, whole.inputs[0], part)
        if (schedule := schedule_of(whole)) and (fill := filled.defined_by(linalg.Fill)):
            replace(schedule, depth=schedule.depth - 1).attach(fill)
            self.built.append(fill)
        return filled


def _is_filled_within(output: Value) -> bool:
    """Whether `output` comes from a fill that is to be done tile by tile."""
    fill = output.defined_by(linalg.Fill)
    return fill is not None and ((schedule := schedule_of(fill)) is None or schedule.depth > 0)


@register_pass("linalg-tile")
class Tile(Pass):
    """Tile linalg ops by their schedules, or by the given sizes."""

    sizes: tuple[int, ...] = ()  # for ops with no schedule: a size for each loop, 0 for whole
    order: tuple[int, ...] = ()  # the tile loops from the outside in
    parallel: bool = False  # run the tiles of parallel loops on threads
    peel: bool = False  # give remainders their own code, so that all tiles have static sizes

    def run(self, root: Op) -> None:
        pending = root.walk(linalg.Structured)
        if self.sizes:
            for op in pending:
                if not schedule_of(op) and not isinstance(op, linalg.Fill):
                    self._schedule_for(op).attach(op)
        # Users come first, so that a producer has been pulled in before its own levels begin.
        while pending:
            op = pending.pop()
            if op.parent and (schedule := schedule_of(op)) and schedule.levels:
                nest = _Nest(op, schedule)
                nest.build()
                pending += nest.built
        erase_dead_inside(root)

    def _schedule_for(self, op: linalg.Structured) -> Schedule:
        count = len(op.iterators)
        sizes = (*self.sizes, *[0] * count)[:count]
        order = tuple(loop for loop in self.order if loop < count)
        inner = Level(REGISTER if self.peel else CACHE, sizes, order)
        if not self.parallel:
            return Schedule((inner,))
        shared = tuple(0 if i in op.reduction_loops else size for i, size in enumerate(sizes))
        return Schedule((Level(PARALLEL, shared, order), inner))

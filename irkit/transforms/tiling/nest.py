"""Putting a nest of loops around smaller copies of an op.

    %y = linalg.generic ins(%x : tensor<100xf32>) outs(%out) {...}

with a size of 16 and peeling becomes

    %most = loop.for %i = 0 to 96 step 16 iter_args(%so_far = %out) {
      %tile = linalg.generic ins(%x[%i] [16]) outs(%so_far[%i] [16]) {...}
      loop.yield (tensor.insert_slice %tile into %so_far[%i] [16])
    }

and one more tile for the last 4. Ops on buffers are tiled with subviews.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from irkit.analysis.divisibility import divisor_of
from irkit.analysis.extents import extents_of, peeled, upper_bound
from irkit.analysis.footprints import Spans, box_of, why_not_tileable
from irkit.analysis.shared_loops import reshapes_before
from irkit.dialects import linalg, loop
from irkit.dialects.shapes import destination_of
from irkit.dialects.views import Slice
from irkit.ir import Builder, Expr, Op, Value
from irkit.ir.affine import variable
from irkit.rewrite.drivers import erase_dead
from irkit.transforms.illegal import Illegal
from irkit.transforms.loops import Tiles, parallel_tiles, tile_size, with_tiles
from irkit.transforms.tiling.exports import exports_of, fused_into
from irkit.transforms.tiling.tiles import TileBuilder, record, slice_of


@dataclass(frozen=True)
class Tiling:
    """What `tile` made. Peeling makes several copies of a tile, and of the inner loops."""

    tiles: dict[Op, list[linalg.Structured]]  # of the op, and of each producer that was fused
    loops: list[list[loop.CountedLoop]]  # from the outside in


def tile(
    op: linalg.Structured,
    sizes: Sequence[int],
    *,
    order: Sequence[int] = (),
    parallel: bool = False,
    peel: bool = False,
    fuse: Collection[Op] = (),
    keep_single_steps: bool = False,
) -> Tiling:
    """Replace `op` by loops over tiles of `sizes`, in which 0 leaves a loop whole.

    `order` lists loops from the outside in; the others come last. With `parallel`, tiles run on
    threads. With `peel`, remainders get code of their own, so that each tile has a static size.
    Of the producers in `fuse`, and of fills, each tile computes just the part that it reads. A loop
    that would take one step is left out, unless `keep_single_steps` is set.
    """
    if parallel and peel:
        raise Illegal(op, "not tiled: parallel tiles cannot be peeled")
    nest = Nest(op, sizes, order, peel=peel, keep_single_steps=keep_single_steps)
    return nest.build(parallel, fused_into(op, fuse))


def _why_not(op: linalg.Structured, sizes: dict[int, Expr], parallel: bool) -> str | None:
    cut = [loop for loop in sizes if loop in op.reduction_loops]
    if cut and parallel:
        return f"loop {cut[0]} is a reduction, whose tiles cannot run in parallel"
    # Terms keep their order if the cut loops are the outer ones, and all but the last take one
    # step.
    long = [loop for loop in op.reduction_loops if op.extents[loop] != 1 or loop in cut]
    keeps_order = cut == long[: len(cut)] and all(sizes[loop] == 1 for loop in cut[:-1])
    if not keeps_order and not all(linalg.find_reduction(op, i) for i in _accumulated(op)):
        return "its reduction cannot be reordered"
    return None


def _accumulated(op: linalg.Structured) -> list[int]:
    return [output for output, map in enumerate(op.output_maps) if not map.is_permutation]


class _Run(NamedTuple):
    bounds: loop.Range
    size: Expr  # of each tile but perhaps the last


class Nest:
    is_literal = False
    """Whether to do just what is asked: keep the loops of one step, and leave the fills outside."""

    def __init__(
        self,
        op: linalg.Structured,
        sizes: Sequence[Expr],
        order: Sequence[int] = (),
        *,
        peel: bool = False,
        keep_single_steps: bool = False,
    ) -> None:
        self.keep_single_steps = keep_single_steps or self.is_literal
        count = len(op.iterators)
        if len(sizes) != count or not set(order) <= set(range(count)):
            raise Illegal(op, f"not tiled: the sizes and their order must fit its {count} loops")
        if any(isinstance(size, int) and size < 0 for size in sizes):
            raise Illegal(op, "not tiled: a size is negative")
        self.op, self.peel, self.extents = op, peel, extents_of(Builder.before(op), op)
        loops = dict.fromkeys((*order, *range(count)))
        self.sizes = {i: sizes[i] for i in loops if sizes[i] != 0 and self._is_cut(i, sizes[i])}
        self.tiling = Tiling({}, [[] for _ in self.sizes])

    def _is_cut(self, loop: int, size: Expr) -> bool:
        if self.keep_single_steps or not isinstance(size, int):
            return True
        extent = self.extents[loop]
        bound = upper_bound(extent) if isinstance(extent, int) or not self.peel else None
        return not (0 in self.extents or (bound or size + 1) <= size)

    def _why_not_cut(self) -> str | None:
        if self.sizes and 0 in self.extents:
            return "one of its loops is empty"
        steps = (
            (loop, divisor_of(run.bounds[2])) for loop in self.sizes for run in self._runs(loop)
        )
        return next(filter(None, (why_not_tileable(self.op, *each) for each in steps)), None)

    def build(self, parallel: bool, fused: Collection[Op] = ()) -> Tiling:
        if reason := _why_not(self.op, self.sizes, parallel) or self._why_not_cut():
            raise Illegal(self.op, f"not tiled: {reason}")
        b, op, loops = Builder.before(self.op), self.op, list(self.sizes)
        # Where each tile finishes its part of the result, it can also be the one to clear it.
        is_final = not set(loops) & set(op.reduction_loops) and all(
            map.positions is not None for map in op.output_maps
        )
        self.fused = fused
        self.exports = exports_of(op, loops, fused) if is_final and op.on_tensors else []
        self.results = [*op.results, *self.exports]
        outputs = [output for value in self.results if (output := destination_of(value))]
        clears = is_final and not self.is_literal
        self.fills = [output.defined_by(linalg.Fill) if clears else None for output in outputs]
        outputs = [f.outputs[0] if f else o for f, o in zip(self.fills, outputs, strict=True)]

        reshapes = reshapes_before(op, self.exports)
        if parallel and loops:
            results = self._in_parallel(b, outputs)
        else:
            results = self._in_order(b, {}, outputs)
        for reshape in reshapes:
            b.insert(reshape)
        producers = [value.owner for value in op.operands if isinstance(value.owner, Op)]
        for old, new in zip(self.results, results, strict=True):
            old.replace_uses(new, lambda user: user not in fused)
        op.erase()
        erase_dead(producers)
        return self.tiling

    def _in_parallel(self, b: Builder, outputs: Sequence[Value]) -> Sequence[Value]:
        def body(b: Builder, counters: Sequence[Value], wholes: Sequence[Value]) -> Tiles:
            self._note_loop(b, 0)
            return self._tile(b, self._parallel_spans(b, counters), wholes)

        if self.op.on_tensors or self.is_literal:
            return parallel_tiles(b, self._parallel_ranges(), outputs, body).outputs
        body(*loop.parallel(b, self._parallel_ranges()), ())
        return ()

    def _note_loop(self, inside: Builder, depth: int) -> None:
        made = inside.block.parent_op
        assert isinstance(made, loop.CountedLoop)
        self.tiling.loops[depth].append(made)

    def _parallel_ranges(self) -> list[loop.Range]:
        return [self._runs(i)[0].bounds for i in self.sizes]

    def _parallel_spans(self, b: Builder, counters: Sequence[Value]) -> Spans:
        pairs = zip(self.sizes, map(variable, counters), strict=True)
        return {i: self._span(b, at, self._runs(i)[0]) for i, at in pairs}

    def _runs(self, loop: int) -> list[_Run]:
        extent, size = self.extents[loop], self.sizes[loop]
        if self.peel and isinstance(size, int):
            return [_Run(run.bounds, run.size) for run in peeled(extent, size)]
        return [_Run((0, extent, size), size)]

    def _span(self, b: Builder, offset: Expr, run: _Run) -> tuple[Expr, Expr]:
        (_, end, _), size = run
        if self.peel:
            return offset, size
        is_short = isinstance(size, int) and isinstance(end, int) and 0 < end < size
        return offset, end if is_short else tile_size(b, size, offset, end)

    def _in_order(self, b: Builder, spans: Spans, outputs: Sequence[Value]) -> Sequence[Value]:
        if len(spans) == len(self.sizes):
            return with_tiles(b, self._tile(b, spans, outputs), outputs)
        cut = list(self.sizes)[len(spans)]
        for run in self._runs(cut):

            def body(
                inner: Builder, at: Expr, carried: Sequence[Value], run: _Run = run
            ) -> Sequence[Value]:
                if inner is not b:
                    self._note_loop(inner, len(spans))
                return self._in_order(inner, spans | {cut: self._span(inner, at, run)}, carried)

            outputs = loop.for_(b, run.bounds, outputs, body, even_once=self.keep_single_steps)
        return outputs

    def _tile(self, b: Builder, spans: Spans, outputs: Sequence[Value]) -> Tiles:
        """Compute one tile. Returns each result with the box of the whole where it belongs."""
        places = {
            result: partial(self._output_at, b, whole, fill)
            for result, whole, fill in zip(self.results, outputs, self.fills, strict=True)
        }
        boxes, parts = [], []
        for result, whole, map in zip(self.op.results, outputs, self.op.output_maps, strict=False):
            boxes.append(box_of(b, whole, map, spans, self.extents))
            parts.append(places[result](boxes[-1]))
        builder = TileBuilder(
            b, self.fused, places, self.tiling.tiles, fuses_fills=not self.is_literal
        )
        tile = builder.tile(self.op, spans, parts)
        return [
            *zip(tile.results, boxes, strict=True),
            *(builder.placed[result] for result in self.exports),
        ]

    def _output_at(self, b: Builder, whole: Value, fill: linalg.Fill | None, box: Slice) -> Value:
        part = slice_of(b, whole, box)
        if fill:
            part = linalg.fill(b, fill.inputs[0], part)
            record(self.tiling.tiles, fill, part)
        return part

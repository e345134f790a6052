"""Tiling several ops as one, along axes that they share. Some of them may reduce an axis."""

from collections.abc import Mapping, Sequence

from irkit.analysis.extents import extents_of
from irkit.analysis.footprints import Spans, box_of
from irkit.dialects import affine, linalg
from irkit.dialects.views import Slice
from irkit.ir import Builder, Value
from irkit.rewrite.drivers import erase_dead
from irkit.transforms.loops import Tiles, nest, parallel_tiles, tile_size, with_tiles
from irkit.transforms.tiling.tiles import TileBuilder, slice_of

SharedLoops = dict[linalg.Structured, dict[int, int]]
"""Ops with one result, each after its producers, and the loop of each along each shared axis."""


class JointTile(TileBuilder):
    """The tiles of ops that read just the same part of each other's results as they write."""

    def __init__(self, b: Builder, loops: SharedLoops, spans: Spans) -> None:
        """`spans` goes by shared axes."""
        super().__init__(b)
        self.loops, self.spans = loops, spans
        self.made: dict[Value, Value] = {}

    def add(self, op: linalg.Structured, outputs: Sequence[Value] = ()) -> linalg.Structured:
        tile = self.tile(op, self._spans_in(op), outputs)
        self.made[op.results[0]] = tile.results[0]
        return tile

    def box(self, op: linalg.Structured, whole: Value) -> Slice:
        """The part of its output that the tile of an op writes."""
        return box_of(self.b, whole, op.output_maps[0], self._spans_in(op), extents_of(self.b, op))

    def _spans_in(self, op: linalg.Structured) -> Spans:
        return {i: self.spans[axis] for axis, i in self.loops[op].items() if axis in self.spans}

    def part(self, value: Value, box: Slice) -> Value:
        return self.made.get(value) or super().part(value, box)


def tile_together(
    loops: SharedLoops, sinks: Sequence[linalg.Structured], sizes: Mapping[int, int]
) -> SharedLoops:
    """Replace the `sinks` by loops over tiles of some axes, in which each tile computes its part of
    the other ops. Returns the tiles. The loops are parallel, unless a sink reduces their one axis.

    The sinks must not depend on each other, and nothing may use one before the last.
    """
    b, tiles = Builder.before(sinks[-1]), SharedLoops()
    extents = extents_of(b, sinks[-1])
    ranges = [(0, extents[loops[sinks[-1]][axis]], size) for axis, size in sizes.items()]
    # A tile that alone writes its part of a result also clears it.
    fills = {
        op: op.outputs[0].defined_by(linalg.Fill)
        for op in sinks
        if all(loops[op][axis] in op.parallel_loops for axis in sizes)
    }
    outputs = [(fills.get(op) or op).outputs[0] for op in sinks]

    def tile(b: Builder, counters: Sequence[Value], wholes: Sequence[Value]) -> Tiles:
        axes = zip(sizes, map(affine.expr_of, counters), ranges, strict=True)
        spans = {axis: (at, tile_size(b, size, at, end)) for axis, at, (_, end, size) in axes}
        joint = JointTile(b, loops, spans)
        tiles.update({joint.add(op): axes for op, axes in loops.items() if op not in sinks})
        for op, whole in zip(sinks, wholes, strict=True):
            output = slice_of(b, whole, box := joint.box(op, whole))
            if fill := fills.get(op):
                output = linalg.fill(b, fill.inputs[0], output)
            tiles[made := joint.add(op, [output])] = loops[op]
            yield made.results[0], box

    if len(fills) < len(sinks):
        results = nest(b, ranges, outputs, lambda b, at, x: with_tiles(b, tile(b, at, x), x))
    else:
        results = parallel_tiles(b, ranges, outputs, tile).outputs
    for op, result in zip(sinks, results, strict=True):
        op.results[0].replace_uses(result)
    erase_dead(sinks)
    return tiles

"""The tile of a structured op: the same op on slices of its operands, with producers fused."""

from collections.abc import Callable, Container, Mapping, Sequence

from irkit.analysis.divisibility import divisor_of
from irkit.analysis.extents import extents_of
from irkit.analysis.footprints import Spans, box_of, why_not_tileable
from irkit.dialects import affine, linalg, memref, shapes, tensor
from irkit.dialects.views import Slice
from irkit.ir import Builder, Effect, MemRefType, Op, ShapedType, Value
from irkit.ir.affine import as_dim, variable
from irkit.transforms.tiling.padded_tiles import Overlap, borders

Place = Callable[[Slice], Value]
"""Gives the output in which to compute a box of a result."""


def slice_of(b: Builder, value: Value, box: Slice) -> Value:
    if box.covers(shapes.sizes_of(b, value)):
        return value
    if isinstance(value.type, MemRefType):
        return memref.subview(b, value, box)
    return tensor.extract_slice(b, value, box)


def with_operands(op: linalg.Structured, operands: Sequence[Value]) -> linalg.Structured:
    """A copy of `op` on operands of other sizes."""
    copy = op.clone()
    copy.set_operands(operands)
    for result, output in zip(copy.results, copy.outputs, strict=False):
        result.type = output.type
    return copy


class TileBuilder:
    """Builds one tile of an op, and the tiles that it needs of fills and of `fused` producers."""

    def __init__(
        self,
        b: Builder,
        fused: Container[Op] = (),
        places: Mapping[Value, Place] | None = None,
        tiles: dict[Op, list[linalg.Structured]] | None = None,
        *,
        fuses_fills: bool = True,
    ) -> None:
        """`places` says of some results where to compute their tiles, which `placed` then has.
        `tiles` gains what is built for each op."""
        self.b, self.fused, self.places = b, fused, places or {}
        self.fuses_fills = fuses_fills
        self.placed: dict[Value, tuple[Value, Slice]] = {}
        self.tiles = {} if tiles is None else tiles
        self._parts: dict[tuple[Value, Slice], Value] = {}

    def tile(
        self, op: linalg.Structured, spans: Spans, outputs: Sequence[Value] = ()
    ) -> linalg.Structured:
        """`outputs`, if given, are already cut to the tile."""
        b, extents = self.b, extents_of(self.b, op)
        operands = [
            self.part(operand, box_of(b, operand, map, spans, extents))
            if isinstance(operand.type, ShapedType)
            else operand
            for operand, map in zip(op.inputs if outputs else op.operands, op.maps, strict=False)
        ]
        copy = with_operands(op, [*operands, *outputs])
        _shift_indices(copy, spans)
        self.tiles.setdefault(op, []).append(b.insert(copy))
        return copy

    def part(self, value: Value, box: Slice) -> Value:
        """A box of a value: computed here if its producer is fused, and else a slice."""
        if (value, box) not in self._parts:
            self._parts[value, box] = self._compute(value, box)
        return self._parts[value, box]

    def _compute(self, value: Value, box: Slice) -> Value:
        producer = value.defined_by(Op)
        if isinstance(producer, tensor.Empty):
            return tensor.empty(self.b, box.sizes, value.shaped_type.element)
        if isinstance(producer, tensor.Pad) and producer in self.fused and producer.padding_value:
            return self._padded(producer, box)
        return self._fused_tile(value, box) or slice_of(self.b, value, box)

    def _fused_tile(self, value: Value, box: Slice, outputs: Sequence[Value] = ()) -> Value | None:
        """The tile of the op that makes `value`, if that is to be computed here."""
        if not (producer := value.defined_by(linalg.Structured)):
            return None
        is_fused = producer in self.fused or (
            self.fuses_fills and isinstance(producer, linalg.Fill)
        )
        if not is_fused or (spans := self.spans_for(producer, box)) is None:
            return None
        if outputs and producer.reads(len(producer.inputs)):
            outputs = [self._moved(producer.outputs[0], box, outputs[0])]
        place = None if outputs or value in self.placed else self.places.get(value)
        tile = self.tile(producer, spans, [place(box)] if place else outputs)
        if place:
            self.placed[value] = tile.results[0], box
        return tile.results[0]

    def _moved(self, value: Value, box: Slice, dest: Value) -> Value:
        return self._fused_tile(value, box, [dest]) or linalg.copy(
            self.b, slice_of(self.b, value, box), dest
        )

    def _padded(self, pad: tensor.Pad, box: Slice) -> Value:
        """A box of the result of a pad, in a tensor of its own."""
        b, overlap, value = self.b, Overlap.of(self.b, pad, box), pad.padding_value
        assert value
        part, middle = tensor.empty(b, box.sizes, value.type), overlap.in_box
        for border in borders(middle.offsets, middle.sizes, box.sizes):
            filled = linalg.fill(b, value, slice_of(b, part, border))
            record(self.tiles, pad, filled)
            part = tensor.insert_slice(b, filled, part, border)
        inside = self._moved(pad.source, overlap.in_source, slice_of(b, part, middle))
        if isinstance(inside.owner, linalg.Copy) and pad.source.owner not in self.tiles:
            record(self.tiles, pad, inside)
        return tensor.insert_slice(b, inside, part, middle)

    def spans_for(self, producer: linalg.Structured, box: Slice) -> Spans | None:
        """The tile of `producer` that yields `box` of its result, if there is one."""
        if (
            len(producer.results) != 1
            or 0 in producer.extents
            or producer.effect is not Effect.NONE
        ):
            return None
        whole, spans = shapes.sizes_of(self.b, producer.results[0]), Spans()
        axes = zip(producer.output_maps[0].results, box.offsets, box.sizes, whole, strict=True)
        for index, offset, size, extent in axes:
            if (loop := as_dim(index)) is None:
                return None
            if (offset, size) != (0, extent):
                spans[loop] = offset, size
        for loop, (offset, _) in spans.items():
            if why_not_tileable(producer, loop, divisor_of(offset)):
                return None
        return spans


def record(tiles: dict[Op, list[linalg.Structured]], original: Op, part: Value) -> None:
    assert isinstance(part.owner, linalg.Structured)
    tiles.setdefault(original, []).append(part.owner)


def _shift_indices(tile: linalg.Structured, spans: Spans) -> None:
    for index in tile.walk(linalg.Index):
        offset = spans.get(index.loop, (0, 0))[0]
        if offset != 0:
            b = Builder.after(index)
            local = variable(b.value(linalg.Index, loop=index.loop))
            index.replace_with([affine.materialize(b, local + offset)])

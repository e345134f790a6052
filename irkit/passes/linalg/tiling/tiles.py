"""The tile of a structured op: the same op on slices of its operands, with producers pulled in."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from irkit.dialects import affine, linalg, memref, shapes, tensor
from irkit.dialects.views import Slice
from irkit.ir import DYNAMIC, AffineMap, Builder, Expr, MemRefType, Op, ShapedType, Value
from irkit.ir.affine import Nonlinear, as_dim, as_variable, ceildiv, dims_in, is_linear, variable
from irkit.passes.linalg.analyses.extents import extents_of, multiple_of
from irkit.passes.linalg.tiling.padded_tiles import Overlap, borders, in_vectors
from irkit.passes.schedule.attribute import SCHEDULE, lanes_of_pad, schedule_of

Spans = dict[int, tuple[Expr, Expr]]
"""The offset and size of a tile along each loop that it does not cover whole."""

Place = Callable[[Slice], Value]
"""Gives the output in which to compute a box of a result."""


def panel_index(index: Expr) -> tuple[int, int, str] | None:
    """The loop, width and operator of a packed operand's `d floordiv 16` or `d mod 16`."""
    match as_variable(index):
        case Nonlinear("floordiv" | "mod" as operator, lhs, int(width)):
            return None if (loop := as_dim(lhs)) is None else (loop, width, operator)
    return None


def why_not_tileable(op: linalg.Structured, loop: int, size: int) -> str | None:
    for index in (index for map in op.maps for index in map.results if loop in dims_in(index)):
        if panel := panel_index(index):
            if size % panel[1]:
                return f"a tile of {size} would cut through panels of {panel[1]}"
        elif isinstance(index, int) or not is_linear(index) or any(c < 0 for _, c in index.terms):
            return f"the index {index} does not grow evenly along loop {loop}"
    return None


def box_of(
    b: Builder, operand: Value, map: AffineMap, spans: Spans, extents: Sequence[Expr]
) -> Slice:
    """The part of an operand that a tile touches. The map is as right for it as for the whole."""
    offsets = [spans[loop][0] if loop in spans else 0 for loop in range(len(extents))]
    sizes = [spans[loop][1] if loop in spans else extent for loop, extent in enumerate(extents)]
    starts, origins, ends = map(*offsets), map(*[0] * len(sizes)), map(*(s - 1 for s in sizes))
    box: list[tuple[Expr, Expr]] = []
    axes = zip(map.results, shapes.sizes_of(b, operand), strict=True)
    for axis, (index, whole) in enumerate(axes):
        panel = panel_index(index)
        if not dims_in(index) & spans.keys() or (panel and panel[2] == "mod"):
            box.append((0, whole))
        elif panel:
            box.append((starts[axis], ceildiv(sizes[panel[0]], panel[1])))
        else:
            box.append((starts[axis] - origins[axis], ends[axis] + 1))
    return Slice.of([offset for offset, _ in box], [size for _, size in box])


def slice_of(b: Builder, value: Value, box: Slice) -> Value:
    if box.covers(shapes.sizes_of(b, value)):
        return value
    if isinstance(value.type, MemRefType):
        return memref.subview(b, value, box)
    return tensor.extract_slice(b, value, box)


class TileBuilder:
    """Builds one tile of an op, and the tiles that it needs of the producers scheduled into it."""

    def __init__(self, b: Builder, places: Mapping[Value, Place] | None = None) -> None:
        """`places` says of some results where to compute their tiles, which `placed` then has."""
        self.b, self.places = b, places or {}
        self.placed: dict[Value, tuple[Value, Slice]] = {}
        self.built: list[linalg.Structured] = []
        self._parts: dict[tuple[Value, Slice], Value] = {}

    def tile(
        self, op: linalg.Structured, spans: Spans, outputs: Sequence[Value] = ()
    ) -> linalg.Structured:
        """`outputs`, if given, are already cut to the tile."""
        b, extents = self.b, extents_of(self.b, op)
        operands = [
            self._part(operand, box_of(b, operand, map, spans, extents))
            if isinstance(operand.type, ShapedType)
            else operand
            for operand, map in zip(op.inputs if outputs else op.operands, op.maps, strict=False)
        ]
        copy = op.clone()
        copy.set_operands([*operands, *outputs])
        for result, output in zip(copy.results, copy.outputs, strict=False):
            result.type = output.type
        _shift_indices(copy, spans)
        self.built.append(b.insert(copy))
        return copy

    def _part(self, value: Value, box: Slice) -> Value:
        if (value, box) not in self._parts:
            self._parts[value, box] = self._compute(value, box)
        return self._parts[value, box]

    def _compute(self, value: Value, box: Slice) -> Value:
        producer = value.defined_by(Op)
        if isinstance(producer, tensor.Empty):
            return tensor.empty(self.b, box.sizes, value.shaped_type.element)
        if isinstance(producer, tensor.Pad) and (lanes := lanes_of_pad(producer)):
            return self.padded(producer, box, lanes)
        return self._pulled_in(value, box) or slice_of(self.b, value, box)

    def _pulled_in(self, value: Value, box: Slice, outputs: Sequence[Value] = ()) -> Value | None:
        """The tile of the op that makes `value`, if that is to be computed here."""
        if not (producer := value.defined_by(linalg.Structured)):
            return None
        schedule, spans = schedule_of(producer), self._spans_for(producer, box)
        is_pulled_in = is_plain_fill(value) or (schedule and schedule.depth)
        if not is_pulled_in or spans is None:
            return None
        if outputs and producer.reads(len(producer.inputs)):
            outputs = [self._moved(producer.outputs[0], box, outputs[0])]
        place = None if outputs or value in self.placed else self.places.get(value)
        tile = self.tile(producer, spans, [place(box)] if place else outputs)
        if place:
            self.placed[value] = tile.results[0], box
        if schedule:
            replace(schedule, depth=schedule.depth - 1).attach(tile)
        return tile.results[0]

    def _moved(self, value: Value, box: Slice, dest: Value) -> Value:
        return self._pulled_in(value, box, [dest]) or linalg.copy(
            self.b, slice_of(self.b, value, box), dest
        )

    def padded(self, pad: tensor.Pad, box: Slice, lanes: int) -> Value:
        """A box of the result of a pad, in a tensor of its own."""
        b, overlap, value = self.b, Overlap.of(self.b, pad, box), pad.padding_value
        assert value
        part, middle = tensor.empty(b, box.sizes, value.type), overlap.in_box
        for border in borders(middle.offsets, middle.sizes, box.sizes):
            filled = linalg.fill(b, value, slice_of(b, part, border))
            self.built.append(in_vectors(filled, lanes))
            part = tensor.insert_slice(b, filled, part, border)
        inside = self._moved(pad.source, overlap.in_source, slice_of(b, part, middle))
        if inside.owner not in self.built:
            self.built.append(in_vectors(inside, lanes))
        return tensor.insert_slice(b, inside, part, middle)

    def _spans_for(self, producer: linalg.Structured, box: Slice) -> Spans | None:
        """The tile of `producer` that yields `box` of its result, if there is one."""
        if len(producer.results) != 1 or 0 in producer.extents:
            return None
        whole, spans = shapes.sizes_of(self.b, producer.results[0]), Spans()
        axes = zip(producer.output_maps[0].results, box.offsets, box.sizes, whole, strict=True)
        for index, offset, size, extent in axes:
            loop, panel = as_dim(index), panel_index(index)
            if loop is None and (not panel or producer.extents[panel[0]] == DYNAMIC):
                return None
            if (offset, size) == (0, extent):
                continue
            if panel:
                loop, width, _ = panel
                offset, size, end = offset * width, size * width, producer.extents[loop]
                size = affine.minimum(self.b, size, end - offset) if end % width else size
            assert loop is not None
            spans[loop] = offset, size
        for loop, (offset, _) in spans.items():
            if why_not_tileable(producer, loop, multiple_of(offset)):
                return None
        return spans


def is_plain_fill(value: Value) -> bool:
    """A fill with no schedule of its own goes wherever its result is needed."""
    fill = value.defined_by(linalg.Fill)
    return fill is not None and SCHEDULE not in fill.attributes


def _shift_indices(tile: linalg.Structured, spans: Spans) -> None:
    for index in tile.walk(linalg.Index):
        offset = spans.get(index.loop, (0, 0))[0]
        if offset != 0:
            b = Builder.after(index)
            local = variable(b.value(linalg.Index, loop=index.loop))
            index.replace_with([affine.materialize(b, local + offset)])

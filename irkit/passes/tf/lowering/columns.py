"""The storage of a tensor list: one tensor, with a row for each item and perhaps some to spare.

Where items may differ in size, each lies in a corner of its row, and a table holds its sizes, or -1
if it was never set. Rows that were never set are zero.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from irkit.dialects import affine, loop
from irkit.dialects.tf.expressions import Span, Steps, Tensor, TensorBuilder, maximum
from irkit.dialects.tf.sizes import Sizes, if_negative, is_natural, largest, smallest
from irkit.dialects.tf.sizing import current
from irkit.ir import DYNAMIC, Block, Expr, TensorType
from irkit.ir.types import i64
from irkit.passes.tf.lowering.carriers import Carriers, conformed, inside
from irkit.passes.tf.lowering.layouts import ColumnLayout

UNSET = -1


@dataclass(frozen=True)
class Column:
    layout: ColumnLayout
    storage: Tensor
    sizes: Tensor | None = None
    declared: Tensor | None = None  # the sizes that the list was made with, or -1

    @staticmethod
    def taken_from(layout: ColumnLayout, parts: Iterator[Tensor]) -> Column:
        return Column(layout, *(next(parts) for _ in layout.parts))

    @staticmethod
    def blank(b: TensorBuilder, layout: ColumnLayout, length: Expr, declared: Sizes) -> Column:
        """`declared` is empty if nothing is."""
        type = layout.item.type
        declared = declared if len(declared) == len(type.shape) else [UNSET] * len(type.shape)
        shape = [
            largest(given, 0) if size == DYNAMIC else size
            for size, given in zip(type.shape, declared, strict=True)
        ]
        storage = b.full([length, *shape], 0, type.element)
        if not layout.is_ragged:
            return Column(layout, storage)
        sizes = b.full([length, len(shape)], UNSET, i64)
        return Column(layout, storage, sizes, b.from_sizes(declared, i64))

    @staticmethod
    def of_rows(layout: ColumnLayout, x: Tensor) -> Column:
        if not layout.is_ragged:
            return Column(layout, x)
        shape = x.b.from_sizes(x.shape[1:], i64)
        return Column(layout, x, x.b.compute([x.shape[0], x.rank - 1], shape.broadcast_at), shape)

    @property
    def b(self) -> TensorBuilder:
        return self.storage.b

    @property
    def parts(self) -> list[Tensor]:
        return [x for x in (self.storage, self.sizes, self.declared) if x]

    def shape_at(self, index: Expr, hint: Sizes) -> Sizes:
        """The sizes of an item. If it was never set, those of `hint` count, unless it is empty."""
        if not (sizes := self.sizes):
            return self.storage.shape[1:]
        s = Steps(self.b)
        return self._completed([s.expr(s.read(sizes, index, i)) for i in self._axes], hint)

    def largest_shape(self, hint: Sizes) -> Sizes:
        if not (sizes := self.sizes):
            return self.storage.shape[1:]
        b, s = self.b, Steps(self.b)
        peaks = b.reduce(maximum, sizes.shape[1:], sizes.shape[:1], lambda at, row: sizes[row + at])
        peaks = b.map(lambda peak: maximum(peak, UNSET), peaks)
        return self._completed([s.expr(s.read(peaks, i)) for i in self._axes], hint)

    @property
    def _axes(self) -> range:
        return range(self.storage.rank - 1)

    def _completed(self, found: Sizes, hint: Sizes) -> Sizes:
        assert self.declared
        s, shape = Steps(self.b), []
        for axis, stated in enumerate(self.layout.item.type.shape):
            size: Expr = stated
            if stated == DYNAMIC:
                size = self.storage.shape[1 + axis]
                for known in s.expr(s.read(self.declared, axis)), *hint[axis:][:1], found[axis]:
                    size = if_negative(known, size, known)
                current().assume_natural(size)
            shape.append(size)
        return shape

    def require_sizes(self, shape: Sizes, first_axis: int = 0) -> None:
        """Insist that each item that was set has these sizes, from an axis on."""
        if not (sizes := self.sizes) or first_axis >= len(shape):
            return
        wanted = self.b.from_sizes(shape, i64)
        fits = self.b.map(lambda size, want: (size < 0) | size.equals(want), sizes, wanted)
        fits = fits.slice_along(1, range(first_axis, len(shape)))
        self.b.require(fits, "the items of the list differ in shape")

    def read(self, index: Expr, shape: Sizes) -> Tensor:
        return self.rows(Span(index, 1), shape).reshape(shape)

    def rows(self, span: Span, shape: Sizes) -> Tensor:
        stored = list(map(smallest, shape, self.storage.shape[1:]))
        part = self.storage.slice([span, *(Span(0, size) for size in stored)])
        return padded_to(part, [span.count, *shape])

    def written(self, index: Expr, item: Tensor) -> Column:
        b, s, item = self.b, Steps(self.b), conformed(item, self.layout.item.type)
        storage, sizes = self.storage, self.sizes
        if sizes:
            storage = _grown(storage, self.layout.storage, [0, *item.shape])
            for axis, size in enumerate(item.shape):
                sizes = s.write(sizes, [index, axis], s.index(size).cast(i64))
        if item.size != 0:
            storage = Steps(b).write_slice(
                storage, [index, *[0] * item.rank], item.reshape([1, *item.shape])
            )
        return replace(self, storage=storage, sizes=sizes)

    def with_room(self, length: Expr) -> Column:
        """The rows past the list's old length hold anything."""

        def longer(x: Tensor, type: TensorType) -> Tensor:
            return _grown(x, type, [length, *[0] * (x.rank - 1)])

        types = [part.type for part in self.layout.parts]
        sizes = self.sizes and longer(self.sizes, types[1])
        return replace(self, storage=longer(self.storage, types[0]), sizes=sizes)

    def cleared(self, start: Expr, stop: Expr) -> Column:
        """With no item set from `start` up to `stop`."""

        def blanked(x: Tensor, fill: int) -> Tensor:
            blank = self.b.full([largest(stop - start, 0), *x.shape[1:]], fill, x.element)
            offsets = [smallest(start, stop), *[0] * (x.rank - 1)]
            return Steps(self.b).write_slice(x, offsets, blank) if blank.size else x

        sizes = self.sizes and blanked(self.sizes, UNSET)
        return replace(self, storage=blanked(self.storage, 0), sizes=sizes)

    def first(self, length: Expr) -> Column:
        sizes = self.sizes and self.sizes.slice_along(0, Span(0, length))
        return replace(self, storage=self.storage.slice_along(0, Span(0, length)), sizes=sizes)

    def gathered(self, indices: Tensor) -> Column:
        def picked(x: Tensor) -> Tensor:
            shape = [*indices.shape, *x.shape[1:]]
            return self.b.compute(shape, lambda at: x[indices[at[0]], *at[1:]])

        return replace(self, storage=picked(self.storage), sizes=self.sizes and picked(self.sizes))


def padded_to(x: Tensor, shape: Sizes, fill: int = 0) -> Tensor:
    """`x` in the corner of a tensor that is at least as large."""
    margins = [(0, wanted - size) for size, wanted in zip(x.shape, shape, strict=True)]
    if all(margin == (0, 0) for margin in margins):
        return x
    blank = x.b.full(shape, fill, x.element)
    return Steps(x.b).write_slice(blank, [0] * x.rank, x) if x.size else blank


def _grown(x: Tensor, type: TensorType, needed: Sequence[Expr]) -> Tensor:
    """`x` with at least the given sizes. One that is too small is at least doubled.

    The copy stands in a loop that runs once or never. Unlike a branch, a loop takes over the buffer
    of its operand, so that nothing is copied when there is room.
    """
    b, spares = x.b, [size - least for size, least in zip(x.shape, needed, strict=True)]
    if all(map(is_natural, spares)):
        return x
    trips: Expr = 0
    for spare in spares:
        trips = if_negative(spare, 1, trips)

    def enlarged(old: Tensor) -> Tensor:
        triples = zip(old.shape, x.shape, needed, strict=True)
        shape = [
            size
            if is_natural(known - least)
            else if_negative(size - least, largest(2 * size, least), size)
            for size, known, least in triples
        ]
        return padded_to(old, shape)

    if trips == 1:
        return enlarged(x)
    carriers = Carriers(b, [type])
    bounds, inits = affine.materialize_all(b.builder, [0, trips, 1]), carriers.pack([x])
    block = Block([bounds[0].type, *carriers.value_types])
    with inside(b, block):
        (old,) = carriers.unpack(block.arguments[1:])
        b.builder.op(loop.Yield, carriers.pack([enlarged(old)]))
    op = b.builder.op(loop.For, *bounds, inits, body=block, outputs=carriers.value_types)
    return carriers.unpack(op.outputs)[0]

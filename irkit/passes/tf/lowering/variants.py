"""What each op on a list or an optional does to its parts."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import singledispatch

from irkit.dialects import affine, loop
from irkit.dialects.tf import lists, variants
from irkit.dialects.tf.expressions import Scalar, Span, Steps, Tensor, TensorBuilder, maximum
from irkit.dialects.tf.sizes import (
    Sizes,
    entries,
    entry,
    if_negative,
    largest,
    require_equal,
    require_natural,
    shape_of,
)
from irkit.dialects.tf.sizing import current
from irkit.ir import DYNAMIC, Block, Expr, Type, Value
from irkit.ir.affine import variable
from irkit.ir.types import element_of, i64, index
from irkit.passes.tf.lowering.carriers import Carriers, inside, scalar_tensor
from irkit.passes.tf.lowering.columns import UNSET, Column, padded_to
from irkit.passes.tf.lowering.layouts import Layout
from irkit.passes.tf.lowering.values import Values

OUT_OF_RANGE = "an index is out of range for the list"


def _number(b: TensorBuilder, number: Expr, element: Type = i64) -> Tensor:
    return scalar_tensor(b, Steps(b).index(number).cast(element).value, element)


def _read(x: Tensor, *at: Expr) -> Expr:
    s = Steps(x.b)
    return s.expr(s.read(x, *at))


@dataclass(frozen=True)
class _List:
    b: TensorBuilder
    layout: Layout
    length: Expr
    columns: Sequence[Column]

    @staticmethod
    def of(handle: Value, values: Values) -> _List:
        return _List.from_parts(values.b, values.layouts[handle], values.parts(handle))

    @staticmethod
    def from_parts(b: TensorBuilder, layout: Layout, parts: Sequence[Tensor]) -> _List:
        length, remaining = layout.length, iter(parts[1:])
        columns = [Column.taken_from(column, remaining) for column in layout.columns]
        current().assume_natural(known := _read(parts[0]) if length is None else length)
        return _List(b, layout, known, columns)

    @staticmethod
    def blank(op: lists.Creation, length: Expr, values: Values) -> _List:
        require_natural(length, "needs a length that is not negative")
        b, layout = values.b, values.layouts[op.result]
        columns = [Column.blank(b, column, length, _hint(op)) for column in layout.columns]
        return _List(b, layout, length, columns)

    @property
    def parts(self) -> list[Tensor]:
        return [_number(self.b, self.length), *(x for c in self.columns for x in c.parts)]

    def check(self, position: Expr) -> None:
        require_natural(position, OUT_OF_RANGE)
        require_natural(self.length - position - 1, OUT_OF_RANGE)

    def item(self, position: Expr, hint: Sizes) -> list[Tensor]:
        self.check(position)
        hint = hint if len(self.columns) == 1 else ()
        return [column.read(position, column.shape_at(position, hint)) for column in self.columns]

    def with_item(self, position: Expr, item: Sequence[Tensor]) -> _List:
        self.check(position)
        pairs = zip(self.columns, item, strict=True)
        return replace(self, columns=[column.written(position, part) for column, part in pairs])

    def resized(self, length: Expr) -> _List:
        require_natural(length, "needs a length that is not negative")
        columns = [column.with_room(length).cleared(self.length, length) for column in self.columns]
        return replace(self, length=length, columns=columns)

    def with_items(self, count: Expr, pair_at: Callable[[Expr], tuple[Expr, Tensor]]) -> _List:
        """With `count` items set, each given with its position."""
        b, carriers = self.b, Carriers(self.b, [part.type for part in self.layout.parts])
        bounds, inits = affine.materialize_all(b.builder, [0, count, 1]), carriers.pack(self.parts)
        body = Block([index, *carriers.value_types])
        with inside(b, body):
            old = _List.from_parts(b, self.layout, carriers.unpack(body.arguments[1:]))
            position, item = pair_at(variable(body.arguments[0]))
            b.builder.op(loop.Yield, carriers.pack(old.with_item(position, [item]).parts))
        op = b.builder.op(loop.For, *bounds, inits, body=body, outputs=carriers.value_types)
        new = _List.from_parts(b, self.layout, carriers.unpack(op.outputs))
        return replace(new, length=self.length)

    def scattered(self, x: Tensor, indices: Tensor) -> _List:
        count = require_equal(x.shape[0], indices.size, "needs an index for each row")

        def pair_at(i: Expr) -> tuple[Expr, Tensor]:
            return _read(indices, i), x.slice_along(0, Span(i, 1)).reshape(x.shape[1:])

        return self.with_items(count, pair_at) if count != 0 else self


def _hint(op: lists.ListOp) -> Sizes:
    """The op's `element_shape`, or nothing if that does not tell the rank."""
    shape = op.parameters.get("element_shape")
    if not shape or not shape_of(shape):
        return ()
    is_query = shape.defined_by(lists.TensorListElementShape)
    return current().read(shape, shape.shape) if is_query else entries(shape)


def _length_for(indices: Tensor) -> Expr:
    """How long a list must be to have all these indices."""
    if indices.array is not None:
        return int(indices.array.max(initial=-1)) + 1
    peak = indices.b.reduce(maximum, (), indices.shape, lambda _, over: indices[over])
    return largest(_read(peak) + 1, 0)


def _stacked(column: Column, hint: Sizes) -> Tensor:
    column.require_sizes(shape := column.largest_shape(hint))
    return column.rows(Span(0, column.storage.shape[0]), shape)


@singledispatch
def lower_variant_op(op: variants.VariantOp, values: Values) -> Sequence[Tensor]:
    """The parts of all the results, in order."""
    raise op.error("cannot be lowered")


@lower_variant_op.register
def _empty(op: lists.EmptyTensorList, values: Values) -> Sequence[Tensor]:
    return _List.blank(op, 0, values).parts


@lower_variant_op.register
def _reserve(op: lists.TensorListReserve, values: Values) -> Sequence[Tensor]:
    return _List.blank(op, op.length(), values).parts


@lower_variant_op.register
def _from_tensor(op: lists.TensorListFromTensor, values: Values) -> Sequence[Tensor]:
    x, layout = values.b.tensor(op.tensor), values.layouts[op.result]
    return _List(values.b, layout, x.shape[0], [Column.of_rows(layout.columns[0], x)]).parts


@lower_variant_op.register
def _split(op: lists.TensorListSplit, values: Values) -> Sequence[Tensor]:
    b, problem = values.b, "needs lengths that add up to the number of rows"
    x, lengths = b.tensor(op.tensor), b.tensor(op.lengths)
    b.require_each(lengths, lambda length: length >= 0, problem)
    s, (count,) = Steps(b), lengths.shape
    ends = s.repeat(
        count,
        b.full([count + 1], 0, lengths.element),
        lambda i, ends: s.write(ends, i + 1, s.read(ends, i) + s.read(lengths, i)),
    )
    require_equal(_read(ends, count), x.shape[0], problem)

    def pair_at(i: Expr) -> tuple[Expr, Tensor]:
        return i, x.slice_along(0, Span(_read(ends, i), _read(lengths, i)))

    blank = _List.blank(op, count, values)
    return (blank.with_items(count, pair_at) if count != 0 else blank).parts


@lower_variant_op.register
def _scatter(op: lists.TensorListScatter, values: Values) -> Sequence[Tensor]:
    x, indices = values.parts(op.tensor, op.indices)
    given = op.length() if isinstance(op, lists.TensorListScatterV2) else -1
    length = if_negative(given, _length_for(indices), given)
    return _List.blank(op, length, values).scattered(x, indices).parts


@lower_variant_op.register
def _scatter_into(op: lists.TensorListScatterIntoExistingList, values: Values) -> Sequence[Tensor]:
    old, (x, indices) = _List.of(op.handle, values), values.parts(op.tensor, op.indices)
    return old.resized(largest(old.length, _length_for(indices))).scattered(x, indices).parts


@lower_variant_op.register
def _set_item(op: lists.TensorListSetItem, values: Values) -> Sequence[Tensor]:
    old, position = _List.of(op.handle, values), entry(op.index)
    if op.resize_if_index_out_of_bounds or old.layout.extends:
        old = old.resized(largest(old.length, position + 1))
    return old.with_item(position, values.parts(op.item)).parts


@lower_variant_op.register
def _resize(op: lists.TensorListResize, values: Values) -> Sequence[Tensor]:
    return _List.of(op.handle, values).resized(entry(op.size)).parts


@lower_variant_op.register
def _push_back(op: lists.TensorListPushBack, values: Values) -> Sequence[Tensor]:
    old = _List.of(op.handle, values)
    columns = [column.with_room(old.length + 1) for column in old.columns]
    longer = replace(old, length=old.length + 1, columns=columns)
    return longer.with_item(old.length, values.parts(op.item)).parts


@lower_variant_op.register
def _pop_back(op: lists.TensorListPopBack, values: Values) -> Sequence[Tensor]:
    old = _List.of(op.handle, values)
    item = old.item(old.length - 1, _hint(op))
    return [*replace(old, length=old.length - 1).parts, *item]


@lower_variant_op.register
def _get_item(op: lists.TensorListGetItem, values: Values) -> Sequence[Tensor]:
    return _List.of(op.handle, values).item(entry(op.index), _hint(op))


@lower_variant_op.register
def _stack(op: lists.TensorListStack, values: Values) -> Sequence[Tensor]:
    stack = _List.of(op.handle, values)
    length = stack.length
    if op.num_elements >= 0:
        length = require_equal(length, op.num_elements, f"needs {op.num_elements} items")
    return [_stacked(stack.columns[0].first(length), _hint(op))]


@lower_variant_op.register
def _gather(op: lists.TensorListGather, values: Values) -> Sequence[Tensor]:
    b, source = values.b, _List.of(op.handle, values)
    indices = b.tensor(op.indices)
    if indices.size != 0:
        limit = _number(b, source.length, indices.element)
        b.require(b.map(lambda i, end: (i >= 0) & (i < end), indices, limit), OUT_OF_RANGE)
    return [_stacked(source.columns[0].gathered(indices), _hint(op))]


@lower_variant_op.register
def _concat(op: lists.TensorListConcat, values: Values) -> Sequence[Tensor]:
    b, source = values.b, _List.of(op.handle, values)
    column, count, s = source.columns[0].first(source.length), source.length, Steps(b)
    height, *row = shape = column.largest_shape(_hint(op))
    column.require_sizes(shape, first_axis=1)
    counts = element_of(op.lengths.type)
    if column.sizes is None or count == 0:
        rows = column.rows(Span(0, count), shape).reshape([count * height, *row])
        return [rows, b.full([count], _number(b, height, counts), counts)]

    # The height of an item that was never set comes from `leading_dims`, or from the shapes.
    given = b.tensor(op.leading_dims) if isinstance(op, lists.TensorListConcatV2) else None
    known = padded_to(
        given or b.empty([0], i64), [largest(count, given.size if given else 0)], UNSET
    )

    def height_at(i: Expr) -> Expr:
        size = column.shape_at(i, [_read(known, i)])[0]
        current().assume_natural(size)
        return size

    lengths = s.repeat(
        count,
        b.empty([count], counts),
        lambda i, x: s.write(x, i, s.index(height_at(i)).cast(counts)),
    )
    total = _read(b.sum((), [count], lambda _, over: lengths[over]))
    current().assume_natural(total)

    def append(i: Expr, state: tuple[Scalar, Tensor]) -> tuple[Scalar, Tensor]:
        (start, joined), item = state, column.read(i, [height_at(i), *row])
        return start + s.index(item.shape[0]), s.write_slice(joined, [start, *[0] * len(row)], item)

    blank = b.empty([total, *row], column.storage.element)
    return [s.repeat(count, (s.index(0), blank), append)[1], lengths]


@lower_variant_op.register
def _length(op: lists.TensorListLength, values: Values) -> Sequence[Tensor]:
    return [_number(values.b, _List.of(op.handle, values).length, element_of(op.result.type))]


@lower_variant_op.register
def _element_shape(op: lists.TensorListElementShape, values: Values) -> Sequence[Tensor]:
    b, columns = values.b, _List.of(op.handle, values).columns
    element = element_of(op.result.type)
    if len(columns) != 1:
        return [b.full(shape_of(op.result), UNSET, element)]
    (column,) = columns
    sizes = [
        _read(column.declared, axis) if column.declared and stated == DYNAMIC else size
        for axis, (stated, size) in enumerate(
            zip(column.layout.item.type.shape, column.storage.shape[1:], strict=True)
        )
    ]
    return [b.from_sizes(sizes, element)]


@lower_variant_op.register
def _zeros_like(op: variants.VariantZerosLike, values: Values) -> Sequence[Tensor]:
    return [
        values.b.full(x.shape, 0, x.element) if part.is_data else x
        for x, part in zip(values.parts(op.x), values.layouts.parts(op.x), strict=True)
    ]


@lower_variant_op.register
def _add(op: variants.VariantAdd, values: Values) -> Sequence[Tensor]:
    """Lengths, sizes and flags are those of the operand that has more."""
    sums = []
    triples = zip(values.parts(op.x), values.parts(op.y), values.layouts.parts(op.x), strict=True)
    for x, y, part in triples:
        shape = list(map(largest, x.shape, y.shape))
        combine, fill = (operator.add, 0) if part.is_data else (maximum, UNSET)
        sums.append(values.b.map(combine, padded_to(x, shape, fill), padded_to(y, shape, fill)))
    return sums


@lower_variant_op.register
def _optional(
    op: variants.OptionalNone | variants.OptionalFromValue, values: Values
) -> Sequence[Tensor]:
    b = values.b
    parts = [_number(b, int(bool(op.stored)))]
    for slot in values.layouts[op.result].slots:
        given = [op.stored[slot.users[op]]] if op in slot.users else []
        types = [part.type for part in slot.parts if not given]
        parts += (_number(b, len(given)), *values.parts(*given))
        parts += (b.full([max(size, 0) for size in t.shape], 0, t.element) for t in types)
    return parts


@lower_variant_op.register
def _has_value(op: variants.OptionalHasValue, values: Values) -> Sequence[Tensor]:
    return [values.b.map(lambda flag: flag > 0, values.parts(op.optional)[0])]


@lower_variant_op.register
def _get_value(op: variants.OptionalGetValue, values: Values) -> Sequence[Tensor]:
    parts, found = iter(values.parts(op.optional)[1:]), {}
    for slot in values.layouts[op.optional].slots:
        flag, *held = (next(parts) for _ in range(1 + len(slot.parts)))
        if op in slot.users:
            require_natural(_read(flag) - 1, "the optional has no value")
            found[slot.users[op]] = held
    return [part for component in op.components for part in found[component.index]]

"""Which plain tensors stand for each variant of a function.

An optional is a flag and a `Slot` for each thing that may be read from it. A list is its length and
a `Column` for each tensor of an item, so a list of lists or of optionals is again just some
tensors. Variants that can flow into one another form a family, and share a layout.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from irkit.dialects.tf import lists
from irkit.dialects.tf.base import Underspecified
from irkit.dialects.tf.control import WhileRegion, common_type
from irkit.dialects.tf.sizes import Unknown
from irkit.dialects.tf.variants import VariantOp, is_variant, predecessors
from irkit.ir import DYNAMIC, Op, TensorType, Type, Value
from irkit.ir.types import i64


class Part(NamedTuple):
    type: TensorType
    is_data: bool = True  # as opposed to a length, a size or a flag


COUNT = Part(TensorType((), i64), is_data=False)


@dataclass(frozen=True)
class ColumnLayout:
    item: Part
    capacity: int
    is_ragged: bool  # whether its items may differ in size

    @property
    def storage(self) -> TensorType:
        return self.item.type.with_shape((self.capacity, *self.item.type.shape))

    @property
    def parts(self) -> list[Part]:
        rank = len(self.item.type.shape)
        tables = [(self.capacity, rank), (rank,)] if self.is_ragged else []
        return [
            Part(self.storage, self.item.is_data),
            *(Part(TensorType(shape, i64), is_data=False) for shape in tables),
        ]


class Slot(NamedTuple):
    """A place in an optional: a flag that says whether it is filled, and then `parts`."""

    users: Mapping[
        VariantOp, int
    ]  # the ops that fill or read it, each with the number of its component
    parts: Sequence[Part]


@dataclass(frozen=True)
class Layout:
    parts: Sequence[Part]
    slots: Sequence[Slot] = ()
    columns: Sequence[ColumnLayout] = ()
    length: int | None = None  # that of a list, if it is always the same
    extends: bool = False  # whether a write past the end of a list makes it longer


class Layouts:
    def __init__(self, function: Op) -> None:
        self._leaders: dict[Value, Value] = {}
        self._layouts: dict[Value, Layout] = {}
        ops = function.walk()
        values = [value for op in ops for value in op.results]
        values += (a for op in ops for r in op.regions for b in r.blocks for a in b.arguments)
        for value in filter(is_variant, values):
            self._join(value, *_sources(value))
        self._ops = [op for op in ops if isinstance(op, VariantOp)]
        while sum(self._join(*slot) for slot in self._nested_slots()):
            pass  # joining the items of two lists may join the items of those in turn
        for value in filter(is_variant, values):
            self._settle(value)  # before lowering moves the ops that this looks at

    def parts(self, value: Value) -> Sequence[Part]:
        return self[value].parts if is_variant(value) else [Part(_ranked([value.type], value))]

    def __getitem__(self, value: Value) -> Layout:
        return self._settle(value)

    def _settle(self, value: Value) -> Layout:
        if (leader := self._leader(value)) not in self._layouts:
            self._layouts[leader] = self._choose(self._families()[leader])
        return self._layouts[leader]

    def _leader(self, value: Value) -> Value:
        leader = value
        while leader in self._leaders:
            leader = self._leaders[leader]
        if leader is not value:
            self._leaders[value] = leader
        return leader

    def _join(self, *values: Value) -> bool:
        first, *others = dict.fromkeys(map(self._leader, values))
        self._leaders.update(dict.fromkeys(others, first))
        return bool(others)

    def _families(self) -> dict[Value, list[VariantOp]]:
        families: dict[Value, list[VariantOp]] = defaultdict(list)
        for op in self._ops:
            families[self._leader(container_of(op))].append(op)
        return families

    def _nested_slots(self) -> list[list[Value]]:
        slots = (slot for ops in self._families().values() for slot in _slots(ops))
        return [slot for slot in slots if is_variant(slot[0])]

    def _choose(self, ops: list[VariantOp]) -> Layout:
        if list_ops := [op for op in ops if isinstance(op, lists.ListOp)]:
            return self._list_layout(list_ops)
        slots = []
        for values in _slots(ops):
            first, types = values[0], [value.type for value in values]
            parts = self.parts(first) if is_variant(first) else [Part(_ranked(types, first))]
            users = {
                op: i for op in ops for i, v in enumerate(op.stored or op.fetched) if v in values
            }
            slots.append(Slot(users, parts))
        return Layout([COUNT, *(part for slot in slots for part in (COUNT, *slot.parts))], slots)

    def _list_layout(self, ops: list[lists.ListOp]) -> Layout:
        length = lists.fixed_length(ops)
        sources = [op for op in ops if op.written_types or isinstance(op, lists.Creation)]
        is_uniform = all(isinstance(op, lists.TensorListFromTensor) for op in sources)
        capacity = DYNAMIC if length is None else length
        columns = [
            ColumnLayout(part, capacity, not (part.type.is_static or is_uniform))
            for part in self._item_parts(ops)
        ]
        extends = any(isinstance(op, lists.TensorListReserve) and op.dynamic_size for op in ops)
        parts = [COUNT, *(part for column in columns for part in column.parts)]
        return Layout(parts, (), columns, length, extends)

    def _item_parts(self, ops: list[lists.ListOp]) -> Sequence[Part]:
        items = [value for op in ops for value in (*op.stored, *op.fetched)]
        if items and is_variant(items[0]):
            return self.parts(items[0])
        types = [type for op in ops for type in op.written_types]
        types += (op.read_type for op in ops if isinstance(op, lists.Joining) and not types)
        types = types or [item.type for item in items]
        return [Part(_ranked(types, container_of(ops[0])))] if types else []


def container_of(op: VariantOp) -> Value:
    """The variant that an op works on, or else the one that it makes."""
    return (
        op.operands[0] if op.bases or not is_variant(op.results[0]) or op.fetched else op.results[0]
    )


def _sources(value: Value) -> list[Value]:
    try:
        found = predecessors(value)
    except Unknown:
        op = value.defined_by(Op) or value.owner.parent_op
        assert op
        raise op.error("has a list or an optional that comes from outside the graph") from None
    loop = value.defined_by(WhileRegion)
    return [*found, *loop.carriers(value.index)] if loop else found


def _slots(ops: Sequence[VariantOp]) -> list[list[Value]]:
    """For each place in the variants of a family, the values that go in and come out."""
    if any(isinstance(op, lists.ListOp) for op in ops):
        items = [value for op in ops for value in (*op.stored, *op.fetched)]
        return [items] if items else []
    slots: list[list[Value]] = []
    for own in ([value, *op.origins(value)] for op in ops for value in op.fetched):
        shared = [slot for slot in slots if any(each in slot for each in own)]
        slots = [*(slot for slot in slots if slot not in shared), sum(shared, own)]
    return slots


def _ranked(types: Sequence[Type], value: Value) -> TensorType:
    if not isinstance(type := common_type(types), TensorType):
        op = value.defined_by(Op) or value.owner.parent_op
        assert op
        raise Underspecified(f"'{op.name}' op needs its tensors to keep one, known rank", op)
    return type

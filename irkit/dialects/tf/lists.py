"""Tensor lists. Each op that changes a list gives a new one, and an item never set reads as zeros.

An `element_shape` operand tells what is known of the items: -1 for a size, or a scalar -1 for all.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress

from irkit.dialects import affine
from irkit.dialects.tf.base import Parameter, tf_op
from irkit.dialects.tf.sizes import (
    Invalid,
    SizeArithmetic,
    Sizes,
    Unknown,
    entries,
    entry,
    integers,
    same_shape,
    shape_of,
    static,
    unknown,
)
from irkit.dialects.tf.types import Integers
from irkit.dialects.tf.variants import Variant, VariantOp, common_shape, history, is_variant
from irkit.ir import DYNAMIC, Attr, Expr, Operand, Result, TensorType, Trait, Type, Value, kinds
from irkit.ir.constraints import AnyTensor
from irkit.ir.types import UnrankedTensorType, element_of, i32


class ListOp(VariantOp):
    """An op on a list."""

    @property
    def written_types(self) -> list[Type]:
        """The types of the items that this op puts in."""
        return [item.type for item in self.stored]

    @property
    def changes_length(self) -> bool:
        return False

    @property
    def declared_shape(self) -> Sizes | None:
        """What the op's `element_shape` tells, if it has one."""
        shape = self.parameters.get("element_shape")
        with suppress(Unknown):
            if shape and (query := shape.defined_by(TensorListElementShape)):
                return query.item_shape()
            if shape and shape_of(shape):
                return [n if isinstance(n, int) and n >= 0 else unknown() for n in entries(shape)]
        return None


class Creation(ListOp):
    """An op that makes a list."""

    # Two equal ones must not be merged, as they may be filled with items of different shapes.
    traits = frozenset({Trait.ALLOCATES})

    result = Result(Variant)

    def length(self) -> Expr:
        raise NotImplementedError


class Access(ListOp):
    """An op that takes a list."""

    handle = Operand(Variant)

    def item_shape(self) -> Sizes:
        """All that is known of the items, from what was written and what was declared."""
        ops = [op for op in history(self.handle) if isinstance(op, ListOp)]
        declared = [_type_of(op.declared_shape) for op in ops if isinstance(op, Creation)]
        written = [type for op in ops for type in op.written_types]
        found = common_shape(written), common_shape(declared), self.declared_shape
        if not (shapes := [shape for shape in found if shape is not None]):
            raise Unknown
        return same_shape(*shapes)

    def length(self) -> Expr:
        ops = [op for op in history(self.handle) if isinstance(op, ListOp)]
        length = fixed_length(ops)
        return unknown() if length is None else length


def fixed_length(ops: Sequence[ListOp]) -> int | None:
    """The length that all lists have which only these ops made and changed."""
    with suppress(Unknown):
        lengths = set(static([op.length() for op in ops if isinstance(op, Creation)]))
        if len(lengths) == 1 and min(lengths) >= 0 and not any(op.changes_length for op in ops):
            return min(lengths)
    return None


class Update(Access):
    """An op whose first result is a new version of its list."""

    result = Result(Variant)

    @property
    def bases(self) -> Sequence[Value]:
        return [self.handle]


def _type_of(shape: Sizes | None) -> Type:
    return UnrankedTensorType(i32) if shape is None else TensorType(affine.static_part(shape), i32)


def _row_types(tensor: Value) -> list[Type]:
    if not isinstance(type := tensor.type, TensorType):
        return [type]
    if not type.shape:
        raise Invalid(f"needs an operand of rank 1 or more, but got {type}")
    return [type.with_shape(type.shape[1:])]


@tf_op
class EmptyTensorList(Creation):
    """A list with no items, which may grow to a limit unless that is -1."""

    element_shape = Parameter()
    max_num_elements = Operand(Integers)

    def length(self) -> Expr:
        return 0


@tf_op
class TensorListReserve(Creation):
    """A list of items that are not set. With `dynamic_size`, writes past its end extend it."""

    element_shape = Parameter()
    num_elements = Parameter()
    dynamic_size = Attr(kinds.BOOL, False)

    @property
    def changes_length(self) -> bool:
        return self.dynamic_size

    def length(self) -> Expr:
        return entry(self.num_elements)


@tf_op
class TensorListFromTensor(Creation):
    """The list of a tensor's rows."""

    tensor = Operand(AnyTensor)
    element_shape = Parameter()

    @property
    def written_types(self) -> list[Type]:
        return _row_types(self.tensor)

    def length(self) -> Expr:
        return shape_of(self.tensor)[0]


@tf_op
class TensorListSplit(Creation):
    """The list of runs of a tensor's rows that have the given lengths."""

    tensor = Operand(AnyTensor)
    element_shape = Parameter()
    lengths = Parameter()

    @property
    def written_types(self) -> list[Type]:
        if not isinstance(row := _row_types(self.tensor)[0], TensorType):
            return [row]
        lengths: set[int] = set()
        with suppress(Unknown):
            lengths = set(integers(self.lengths))
        is_even = len(lengths) == 1 and min(lengths) >= 0
        return [row.with_shape((min(lengths) if is_even else DYNAMIC, *row.shape))]

    def length(self) -> Expr:
        return shape_of(self.lengths, 1)[0]


@tf_op
class TensorListScatter(Creation):
    """A list with each row of a tensor at the given index."""

    tensor = Operand(AnyTensor)
    indices = Operand(Integers)
    element_shape = Parameter()

    @property
    def written_types(self) -> list[Type]:
        return _row_types(self.tensor)

    def length(self) -> Expr:
        return unknown()


@tf_op
class TensorListScatterV2(TensorListScatter):
    """Like `TensorListScatter`, with the length given unless that is -1."""

    num_elements = Parameter()

    def length(self) -> Expr:
        return entry(self.num_elements)


@tf_op
class TensorListScatterIntoExistingList(Update):
    """Sets an item to each row of a tensor, and extends the list as far as that needs."""

    tensor = Operand(AnyTensor)
    indices = Operand(Integers)

    @property
    def written_types(self) -> list[Type]:
        return _row_types(self.tensor)

    @property
    def changes_length(self) -> bool:
        return True


@tf_op
class TensorListSetItem(Update):
    """Replaces one item."""

    index = Operand(Integers)
    item = Operand(AnyTensor)
    resize_if_index_out_of_bounds = Attr(kinds.BOOL, False)

    @property
    def stored(self) -> Sequence[Value]:
        return [self.item]

    @property
    def changes_length(self) -> bool:
        return self.resize_if_index_out_of_bounds


class Resizing(Update):
    @property
    def changes_length(self) -> bool:
        return True


@tf_op
class TensorListResize(Resizing):
    """Drops items from the end, or adds some that are not set."""

    size = Operand(Integers)


@tf_op
class TensorListPushBack(Resizing):
    """Adds an item at the end."""

    item = Operand(AnyTensor)

    @property
    def stored(self) -> Sequence[Value]:
        return [self.item]


@tf_op
class TensorListPopBack(Resizing):
    """Takes the last item off."""

    element_shape = Parameter()
    item = Result(AnyTensor)

    @property
    def fetched(self) -> Sequence[Value]:
        return [self.item]

    def result_shapes(self) -> Sequence[Sizes]:
        return [(), () if is_variant(self.item) else self.item_shape()]


@tf_op
class TensorListGetItem(Access):
    """One item."""

    index = Operand(Integers)
    element_shape = Parameter()
    item = Result(AnyTensor)

    @property
    def fetched(self) -> Sequence[Value]:
        return [self.item]

    def result_shapes(self) -> Sequence[Sizes]:
        return [() if is_variant(self.item) else self.item_shape()]


class Joining(Access):
    """An op that makes one tensor of several items."""

    tensor = Result(AnyTensor)

    @property
    def read_type(self) -> Type:
        """What the result tells about the items."""
        return _row_types(self.tensor)[0]


@tf_op
class TensorListStack(Joining):
    """The tensor whose rows are the items. There must be `num_elements`, unless that is -1."""

    element_shape = Parameter()
    num_elements = Attr(kinds.INT, -1)

    def result_shapes(self) -> Sequence[Sizes]:
        length = self.length() if self.num_elements < 0 else self.num_elements
        return [[length, *self.item_shape()]]


@tf_op
class TensorListGather(Joining):
    """The tensor whose rows are the items at the given indices."""

    indices = Operand(Integers)
    element_shape = Parameter()

    def result_shapes(self) -> Sequence[Sizes]:
        return [[*shape_of(self.indices, 1), *self.item_shape()]]


@tf_op
class TensorListConcat(Joining):
    """The items joined along their first axis, and the size of each along it."""

    lengths = Result(Integers)

    @property
    def read_type(self) -> Type:
        row = super().read_type
        return row.with_shape((DYNAMIC, *row.shape)) if isinstance(row, TensorType) else row

    @property
    def declared_shape(self) -> Sizes | None:
        return [unknown(), *shape[1:]] if (shape := super().declared_shape) else None

    def result_shapes(self) -> Sequence[Sizes]:
        if not (shape := self.item_shape()):
            raise Invalid("cannot join scalars")
        return [[self.length() * shape[0], *shape[1:]], [self.length()]]


@tf_op
class TensorListConcatV2(TensorListConcat):
    """Like `TensorListConcat`. `leading_dims` may give the first size of items that are not set."""

    element_shape = Parameter()
    leading_dims = Operand(Integers)


class Query(Access, SizeArithmetic):
    result = Result(Integers)

    @property
    def element(self) -> Type:
        return element_of(self.result.type)


@tf_op
class TensorListLength(Query):
    """The number of items."""

    def entries(self, entries_of: Callable[[Value], Sizes]) -> Sizes:
        return static([self.length()])


@tf_op
class TensorListElementShape(Query):
    """What is known of the shape of the items, with -1 for the sizes that are not."""

    def result_shapes(self) -> Sequence[Sizes]:
        return [[len(self.item_shape())]]

    def entries(self, entries_of: Callable[[Value], Sizes]) -> Sizes:
        return static(self.item_shape())

"""The meaning of the `tf` ops that have no expansion of their own: control flow and variants."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from irkit.dialects.tf import callbacks, control, lists, variants
from irkit.dialects.tf.sizes import Unknown
from irkit.interpreter.arrays import Array
from irkit.interpreter.frame import Frame, semantics
from irkit.ir import Value
from irkit.ir.elements import dtype_of
from irkit.ir.types import element_of


@semantics(control.Branching)
def branch(op: control.Branching, frame: Frame) -> list[Array]:
    return frame.all(frame.enter(op.chosen(frame[op.selector].item())).operands)


@semantics(control.WhileRegion)
def while_(op: control.WhileRegion, frame: Frame) -> list[Array]:
    values = frame.all(op.inits)
    while frame.run(op.cond, values)[0].item():
        values = frame.run(op.body, values)
    return values


@semantics(callbacks.Callback)
def call_back(op: callbacks.Callback, frame: Frame) -> list[Array]:
    if (run := callbacks.host.get(None)) is None:
        raise ValueError("the code calls back, but was not compiled with fallback=True")
    return list(run(op.number, lambda i, dtype: np.array(frame[op.inputs[i]]).view(dtype)))


@dataclass(frozen=True)
class _Contents:
    """The items of a list, with None for those not set, or the components of an optional."""

    items: tuple[Any, ...] = ()
    shape: Array | None = None  # the `element_shape` that a list was made with
    extends: bool = False

    def at(self, index: int) -> Any:
        if not 0 <= index < len(self.items):
            raise IndexError("an index is out of range for the list")
        return self.items[index]

    def resized(self, length: int) -> _Contents:
        if length < 0:
            raise ValueError("the length of a list must not be negative")
        return replace(self, items=(*self.items, *[None] * length)[:length])

    def with_items(self, indices: Sequence[int], items: Sequence[Any], extend: bool) -> _Contents:
        length = max(len(self.items), *(index + 1 for index in indices if extend), 0)
        longer = self.resized(length)
        changed = list(longer.items)
        for index, item in zip(indices, items, strict=True):
            longer.at(index)
            changed[index] = item
        return replace(self, items=tuple(changed))


def _contents(frame: Frame, value: Value) -> _Contents:
    contents: Any = frame[value]
    assert isinstance(contents, _Contents)
    return contents


def _numbers(array: Array) -> list[int]:
    return list(map(int, array.flat))


def _as(result: Value, numbers: Any) -> Array:
    return np.asarray(numbers, dtype_of(element_of(result.type)))


def _item_shape(op: lists.Access, frame: Frame) -> list[int]:
    """What the list, the op, the items and the types tell, with -1 for the other sizes."""
    contents, given = _contents(frame, op.handle), op.parameters.get("element_shape")
    declared = [contents.shape, frame[given] if given else None]
    hints = [_numbers(shape) for shape in declared if shape is not None and shape.ndim]
    hints += (list(item.shape) for item in contents.items if isinstance(item, np.ndarray))
    with suppress(Unknown):
        hints.append([size if isinstance(size, int) else -1 for size in op.item_shape()])
    return [next((size for size in sizes if size >= 0), -1) for sizes in zip(*hints, strict=True)]


def _read(op: lists.Access, frame: Frame, index: int, result: Value) -> Any:
    if (item := _contents(frame, op.handle).at(index)) is not None:
        return item
    if variants.is_variant(result):
        return _Contents()
    return _as(result, np.zeros(np.maximum(_item_shape(op, frame), 0).astype(int)))


def _stacked(op: lists.Joining, frame: Frame, indices: Sequence[int]) -> Array:
    if rows := [_read(op, frame, index, op.tensor) for index in indices]:
        return np.stack(rows)
    return _as(op.tensor, np.zeros([0, *(max(size, 0) for size in _item_shape(op, frame))]))


@semantics(lists.EmptyTensorList)
def empty(op: lists.EmptyTensorList, frame: Frame) -> _Contents:
    return _Contents((), frame[op.element_shape])


@semantics(lists.TensorListReserve)
def reserve(op: lists.TensorListReserve, frame: Frame) -> _Contents:
    blank = _Contents((), frame[op.element_shape], op.dynamic_size)
    return blank.resized(frame[op.num_elements].item())


def _rows(tensor: Array) -> tuple[Array, ...]:
    return tuple(map(np.asarray, tensor))


@semantics(lists.TensorListFromTensor)
def from_tensor(op: lists.TensorListFromTensor, frame: Frame) -> _Contents:
    return _Contents(_rows(frame[op.tensor]), np.array(frame[op.tensor].shape[1:], int))


@semantics(lists.TensorListSplit)
def split(op: lists.TensorListSplit, frame: Frame) -> _Contents:
    tensor, lengths = frame[op.tensor], frame[op.lengths]
    if lengths.sum() != len(tensor) or (lengths < 0).any():
        raise ValueError("the lengths must add up to the number of rows")
    return _Contents(tuple(np.split(tensor, np.cumsum(lengths))[:-1]), frame[op.element_shape])


@semantics(lists.TensorListScatter)
def scatter(op: lists.TensorListScatter, frame: Frame) -> _Contents:
    length = frame[op.num_elements].item() if isinstance(op, lists.TensorListScatterV2) else -1
    blank = _Contents((), frame[op.element_shape]).resized(max(length, 0))
    return blank.with_items(_numbers(frame[op.indices]), _rows(frame[op.tensor]), length < 0)


@semantics(lists.TensorListScatterIntoExistingList)
def scatter_into(op: lists.TensorListScatterIntoExistingList, frame: Frame) -> _Contents:
    indices = _numbers(frame[op.indices])
    return _contents(frame, op.handle).with_items(indices, _rows(frame[op.tensor]), True)


@semantics(lists.TensorListSetItem)
def set_item(op: lists.TensorListSetItem, frame: Frame) -> _Contents:
    old = _contents(frame, op.handle)
    extend = old.extends or op.resize_if_index_out_of_bounds
    return old.with_items(_numbers(frame[op.index]), [frame[op.item]], extend)


@semantics(lists.TensorListResize)
def resize(op: lists.TensorListResize, frame: Frame) -> _Contents:
    return _contents(frame, op.handle).resized(frame[op.size].item())


@semantics(lists.TensorListPushBack)
def push_back(op: lists.TensorListPushBack, frame: Frame) -> _Contents:
    old = _contents(frame, op.handle)
    return replace(old, items=(*old.items, frame[op.item]))


@semantics(lists.TensorListPopBack)
def pop_back(op: lists.TensorListPopBack, frame: Frame) -> list[Any]:
    old = _contents(frame, op.handle)
    return [replace(old, items=old.items[:-1]), _read(op, frame, len(old.items) - 1, op.item)]


@semantics(lists.TensorListGetItem)
def get_item(op: lists.TensorListGetItem, frame: Frame) -> Any:
    return _read(op, frame, frame[op.index].item(), op.item)


@semantics(lists.TensorListStack)
def stack(op: lists.TensorListStack, frame: Frame) -> Array:
    length = len(_contents(frame, op.handle).items)
    if op.num_elements not in (-1, length):
        raise ValueError(f"the list must have {op.num_elements} items")
    return _stacked(op, frame, range(length))


@semantics(lists.TensorListGather)
def gather(op: lists.TensorListGather, frame: Frame) -> Array:
    return _stacked(op, frame, _numbers(frame[op.indices]))


@semantics(lists.TensorListConcat)
def concat(op: lists.TensorListConcat, frame: Frame) -> list[Array]:
    first, *others = (max(size, 0) for size in _item_shape(op, frame))
    given = _numbers(frame[op.leading_dims]) if isinstance(op, lists.TensorListConcatV2) else []
    parts = [
        _as(op.tensor, np.zeros([given[i] if i < len(given) else first, *others]))
        if item is None
        else item
        for i, item in enumerate(_contents(frame, op.handle).items)
    ]
    joined = np.concatenate(parts) if parts else _as(op.tensor, np.zeros([0, *others]))
    return [joined, _as(op.lengths, list(map(len, parts)))]


@semantics(lists.TensorListLength)
def length(op: lists.TensorListLength, frame: Frame) -> Array:
    return _as(op.result, len(_contents(frame, op.handle).items))


@semantics(lists.TensorListElementShape)
def element_shape(op: lists.TensorListElementShape, frame: Frame) -> Array:
    shape = _item_shape(op, frame)
    with suppress(Unknown):  # the items themselves say nothing about those to come
        declared = _contents(frame, op.handle).shape
        known = [size if isinstance(size, int) else -1 for size in op.item_shape()]
        shape = _numbers(np.maximum(known, -1 if declared is None else declared))
    return _as(op.result, shape)


def _zeroed(x: Any) -> Any:
    if isinstance(x, _Contents):
        return replace(x, items=tuple(map(_zeroed, x.items)))
    return None if x is None else np.zeros_like(x)


def _added(x: Any, y: Any) -> Any:
    if x is None or y is None:
        return y if x is None else x
    if not isinstance(x, _Contents):
        return np.asarray(x + y)
    length = max(len(x.items), len(y.items))
    return replace(x, items=tuple(map(_added, x.resized(length).items, y.resized(length).items)))


semantics(variants.VariantZerosLike)(lambda op, frame: _zeroed(frame[op.x]))
semantics(variants.VariantAdd)(lambda op, frame: _added(frame[op.x], frame[op.y]))
semantics(variants.OptionalNone)(lambda op, frame: _Contents())
semantics(variants.OptionalFromValue)(lambda op, frame: _Contents(tuple(frame.all(op.operands))))


@semantics(variants.OptionalHasValue)
def has_value(op: variants.OptionalHasValue, frame: Frame) -> Array:
    return np.array(bool(_contents(frame, op.optional).items))


@semantics(variants.OptionalGetValue)
def get_value(op: variants.OptionalGetValue, frame: Frame) -> list[Any]:
    if not (components := _contents(frame, op.optional).items):
        raise ValueError("the optional has no value")
    return list(components)

"""Choosing and ordering the largest elements of each row, with a heap."""

from __future__ import annotations

import functools
from typing import TypeAlias

from irkit.dialects.tf.expressions.scalars import Scalar, minimum, select
from irkit.dialects.tf.expressions.sequential import Position, Steps
from irkit.dialects.tf.expressions.tensors import Point, Tensor
from irkit.ir import Expr
from irkit.ir.types import f32, f64, i1, i32, i64

Entry: TypeAlias = tuple[Scalar, Scalar]
"""The key of an element, and its position in the row."""

Heaps: TypeAlias = tuple[Tensor, Tensor]
"""The keys and the positions of the entries chosen so far, for all rows."""


def ranking(x: Tensor, count: Expr, *, ascending: bool = False) -> Tensor:
    """The positions of the `count` largest elements along the last axis, the largest first.

    Equal elements keep their order, and NaN is larger than any number. A row of n elements takes
    O(n log count) steps. `count` must not exceed n.
    """
    b, s = x.b, Steps(x.b)
    *rows, length = x.shape
    keys = b.map(lambda element: ~_key(element) if ascending else _key(element), x)
    heaps = (
        b.compute([*rows, count], lambda at: keys[at]),
        b.compute([*rows, count], lambda at: b.index(at[-1]).cast(i32)),
    )

    def rank_row(row: Point, heaps: Heaps) -> Heaps:
        heap = _Heap(s, row)

        def arrange(i: Expr, heaps: Heaps) -> Heaps:
            parent = count // 2 - 1 - i
            return heap.sink(heaps, heap.entry(heaps, parent), parent, count)

        def offer(i: Expr, heaps: Heaps) -> Heaps:
            entry = s.read(keys, *row, i), s.index(i).cast(i32)
            is_chosen = entry[0] > heap.entry(heaps, 0)[0]
            return s.when(is_chosen, heaps, lambda heaps: heap.sink(heaps, entry, 0, count))

        def retire(i: Expr, heaps: Heaps) -> Heaps:
            last = count - i
            displaced = heap.entry(heaps, last)
            return heap.sink(heap.put(heaps, last, heap.entry(heaps, 0)), displaced, 0, last)

        heaps = s.repeat(count // 2, heaps, arrange)
        heaps = s.repeat(length, heaps, offer, start=count)
        return s.repeat(count, heaps, retire, start=1)

    if count == 0:
        return heaps[1]
    rank_rows = functools.partial(s.repeat_over, rows, step=rank_row)
    if isinstance(count, int):
        return rank_rows(heaps)[1]
    return s.when(s.index(count) > 0, heaps, rank_rows)[1]


def _key(x: Scalar) -> Scalar:
    """An integer that compares as `x` does. Unlike floats, integers are all ordered."""
    if not x.is_float:
        return x
    floating, integer = (f64, i64) if x.width == 64 else (f32, i32)
    highest = 2 ** (integer.width - 1) - 1
    bits = x.cast(floating).bitcast(integer)
    size = bits & highest
    return select(x.differs_from(x), highest, select(bits < 0, -size, size))


def _outranks(first: Entry, second: Entry) -> Scalar:
    return (first[0] > second[0]) | (first[0].equals(second[0]) & (first[1] < second[1]))


def _either(condition: Scalar, first: Entry, second: Entry) -> Entry:
    return select(condition, first[0], second[0]), select(condition, first[1], second[1])


class _Heap:
    """One row of the heaps. Children outrank their parent, so the root is the first to go."""

    def __init__(self, s: Steps, row: Point) -> None:
        self.s, self.row = s, row

    def entry(self, heaps: Heaps, slot: Position) -> Entry:
        return self.s.read(heaps[0], *self.row, slot), self.s.read(heaps[1], *self.row, slot)

    def put(self, heaps: Heaps, slot: Position, entry: Entry) -> Heaps:
        at = (*self.row, slot)
        return self.s.write(heaps[0], at, entry[0]), self.s.write(heaps[1], at, entry[1])

    def sink(self, heaps: Heaps, entry: Entry, slot: Expr, size: Expr) -> Heaps:
        """Fill a slot, with `entry` moving down to where it belongs among the first `size`."""
        last = self.s.index(size - 1)

        def step(state: tuple[Heaps, Scalar, Scalar]) -> tuple[Heaps, Scalar, Scalar]:
            heaps, hole, _ = state
            first_child = hole * 2 + 1
            left, right = minimum(first_child, last), minimum(first_child + 1, last)
            children = self.entry(heaps, left), self.entry(heaps, right)
            goes_right = _outranks(*children)
            child = _either(goes_right, children[1], children[0])
            sinks = (first_child <= last) & _outranks(entry, child)
            heaps = self.put(heaps, hole, _either(sinks, child, entry))
            return heaps, select(goes_right, right, left), sinks

        start = heaps, self.s.index(slot), self.s.constant(True, i1)
        return self.s.repeat_while(lambda state: state[2], start, step)[0]

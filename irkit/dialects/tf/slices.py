"""Ops that cut boxes out of a tensor."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import TypeAlias

from irkit.dialects.tf.base import Composite, Parameter, Primitive, node, tf_op
from irkit.dialects.tf.expressions import Tensor, TensorBuilder
from irkit.dialects.tf.sizes import (
    Invalid,
    SizeArithmetic,
    Sizes,
    Unknown,
    at_least,
    axis_in,
    divided,
    entries,
    integer,
    integers,
    replaced,
    same,
    shape_of,
    shape_text,
    static,
    unknown,
)
from irkit.ir import Attr, Builder, Expr, Operand, Results, Value, kinds
from irkit.ir.constraints import AnyTensor

Subscript: TypeAlias = "slice | Expr | None"
"""As in Python: a range of an axis, one position on it, or a new axis. Bounds may be unknown."""


class Slicing(Primitive, SizeArithmetic):
    """An op that is `input[subscripts]`."""

    input = Operand(AnyTensor)

    def subscripts(self) -> Sequence[Subscript]:
        """One for each axis of the input, and a None for each new axis."""
        raise NotImplementedError

    def infer(self) -> Sizes:
        sizes, shape = iter(shape_of(self.input)), list[Expr]()
        for subscript in self.subscripts():
            size = 1 if subscript is None else next(sizes)
            if subscript is None or isinstance(subscript, slice):
                shape.append(_length(size, subscript or slice(None)))
            elif not _fits(2 * size, size + subscript, 1):
                raise Invalid(f"index {subscript} is out of range for an axis of size {size}")
        return shape

    def _ranges(self) -> list[range]:
        subscripts = [subscript for subscript in self.subscripts() if subscript is not None]
        return list(map(_positions, static(shape_of(self.input)), subscripts))

    def lower(self, b: TensorBuilder) -> Tensor:
        return b.tensor(self.input).slice(self._ranges()).reshape(shape_of(self.result))

    def entries(self, entries_of: Callable[[Value], Sizes]) -> Sizes:
        if len(ranges := self._ranges()) != 1:
            raise Unknown
        source = entries_of(self.input)
        return [source[position] for position in ranges[0]]


def _positions(size: int, subscript: Subscript) -> range:
    if isinstance(subscript, slice):
        static([b for b in (subscript.start, subscript.stop, subscript.step) if b is not None])
        return range(size)[subscript]
    if not isinstance(subscript, int):
        raise Unknown
    return range(subscript % size, subscript % size + 1)


def _length(size: Expr, span: slice) -> Expr:
    if span.start in (None, 0) and span.stop is None and span.step in (None, 1):
        return size
    try:
        return len(_positions(static([size])[0], span))
    except Unknown:
        return unknown()


@tf_op
class StridedSlice(Slicing):
    """Python's subscripts. Bit `i` of each mask says how to read entry `i` of the bounds."""

    begin = Parameter()
    end = Parameter()
    strides = Parameter()
    begin_mask = Attr(kinds.INT)
    end_mask = Attr(kinds.INT)
    ellipsis_mask = Attr(kinds.INT)
    new_axis_mask = Attr(kinds.INT)
    shrink_axis_mask = Attr(kinds.INT)

    def subscripts(self) -> Sequence[Subscript]:
        begin, end, strides = entries(self.begin), entries(self.end), entries(self.strides)
        if not len(begin) == len(end) == len(strides) or 0 in strides:
            raise Invalid("needs as many begins as ends and strides, and no stride of zero")
        if self.ellipsis_mask.bit_count() > 1:
            raise Invalid("has more than one ellipsis")
        written: list[Subscript] = []
        ellipsis = len(begin)  # with none written, it is implied at the end
        for i, (start, stop, step) in enumerate(zip(begin, end, strides, strict=True)):
            if self.ellipsis_mask >> i & 1:
                ellipsis = i
            elif self.new_axis_mask >> i & 1:
                written.append(None)
            elif self.shrink_axis_mask >> i & 1:
                written.append(start)
            else:
                open_start, open_stop = self.begin_mask >> i & 1, self.end_mask >> i & 1
                written.append(
                    slice(None if open_start else start, None if open_stop else stop, step)
                )
        used = len(written) - written.count(None)
        skipped = len(at_least(self.input, used)) - used
        return [*written[:ellipsis], *[slice(None)] * skipped, *written[ellipsis:]]


@tf_op
class Slice(Slicing):
    """The box of a given size at a given place. A size of -1 reaches to the end."""

    begin = Parameter()
    size = Parameter()

    def infer(self) -> Sizes:
        rest = super().infer()
        return [
            left if size == -1 else size if isinstance(size, int) else unknown()
            for size, left in zip(entries(self.size), rest, strict=True)
        ]

    def subscripts(self) -> Sequence[Subscript]:
        shape, begin, sizes = shape_of(self.input), entries(self.begin), entries(self.size)
        if not len(shape) == len(begin) == len(sizes) or not all(map(_fits, shape, begin, sizes)):
            box = f"{shape_text(sizes)} at {shape_text(begin)}"
            raise Invalid(f"cannot take a box of size {box} from shape {shape_text(shape)}")
        box_sides = zip(begin, sizes, strict=True)
        return [slice(start, None if size == -1 else start + size) for start, size in box_sides]


def _fits(extent: Expr, start: Expr, size: Expr) -> bool:
    margins = [start, extent - start - (0 if size == -1 else size)]
    return all(margin >= 0 for margin in margins if isinstance(margin, int))


def _pieces(b: Builder, x: Value, axis: int, sizes: Sequence[int]) -> list[Value]:
    rank = len(shape_of(x))
    return [
        node(b, Slice, x, replaced([0] * rank, axis, start), replaced([-1] * rank, axis, size))
        for start, size in zip(itertools.accumulate([0, *sizes]), sizes, strict=False)
    ]


@tf_op
class Split(Composite):
    """Cuts a tensor into equal pieces along an axis."""

    axis = Parameter()
    input = Operand(AnyTensor)
    outputs = Results(AnyTensor)

    def decompose(self, b: Builder) -> Sequence[Value]:
        shape, count = shape_of(self.input), len(self.outputs)
        axis = axis_in(integer(self.axis), len(shape))
        sizes = static([divided(shape[axis], count, f"the size of axis {axis}")] * count)
        return _pieces(b, self.input, axis, sizes)


@tf_op
class SplitV(Composite):
    """Cuts a tensor into pieces of the given sizes, one of which may be -1."""

    input = Operand(AnyTensor)
    sizes = Parameter()
    axis = Parameter()
    outputs = Results(AnyTensor)

    def decompose(self, b: Builder) -> Sequence[Value]:
        shape, given = shape_of(self.input), integers(self.sizes, len(self.outputs))
        axis = axis_in(integer(self.axis), len(shape))
        left = shape[axis] - sum(size for size in given if size != -1)
        sizes = static([left if size == -1 else size for size in given])
        if min(sizes) < 0 or (isinstance(shape[axis], int) and sum(sizes) != shape[axis]):
            raise Invalid(f"cannot split axis {axis} of {shape_text(shape)} into {list(given)}")
        return _pieces(b, self.input, axis, sizes)


@tf_op
class Unpack(Composite):
    """The slices of a tensor along an axis, which they lack."""

    input = Operand(AnyTensor)
    outputs = Results(AnyTensor)
    axis = Attr(kinds.INT)

    def decompose(self, b: Builder) -> Sequence[Value]:
        shape = shape_of(self.input)
        axis = axis_in(self.axis, len(shape))
        same(shape[axis], len(self.outputs), "numbers of slices and of results")
        whole = (1 << axis) - 1
        masks = {"begin_mask": whole, "end_mask": whole, "shrink_axis_mask": 1 << axis}
        zeros, ones = [0] * axis, [1] * (axis + 1)
        return [
            node(b, StridedSlice, self.input, [*zeros, i], [*zeros, i + 1], ones, **masks)
            for i in range(len(self.outputs))
        ]

"""Whole tensors of static shape, and the builder that defines one from its elements."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from irkit.dialects import arith, builtin, cf, linalg, tensor
from irkit.dialects.tf.expressions.body import Body
from irkit.dialects.tf.expressions.scalars import Scalar, signless
from irkit.dialects.tf.sizes import Invalid, broadcast, constant_array, replaced, static
from irkit.dialects.views import Slice
from irkit.ir import Builder, Expr, TensorType, Type, Value
from irkit.ir.affine import dims
from irkit.ir.elements import element_type_of, elements

Point: TypeAlias = tuple[Expr, ...]
"""A position in a tensor, in terms of the loops of the op being built."""

Index: TypeAlias = "Expr | Scalar"


class Tensor:
    """A tensor with TensorFlow's `element` type. `array` holds its elements if they are known."""

    def __init__(
        self, b: TensorBuilder, value: Value, element: Type, array: NDArray[Any] | None = None
    ) -> None:
        self.b, self.value, self.element, self.array = b, value, element, array

    @property
    def shape(self) -> tuple[int, ...]:
        return self.value.shape

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return self.value.shaped_type.size

    def __getitem__(self, at: Index | Sequence[Index]) -> Scalar:
        """One element. Only inside `compute` or `reduce`, and never out of bounds."""
        body = self.b.body
        if self.array is not None and self.size == 1:
            return Scalar.constant(body.b, self.array.item(), self.element)
        indices = at if isinstance(at, Sequence) else [at]
        return Scalar(body.b, body.read(self.value, indices), self.element)

    def broadcast_at(self, at: Point) -> Scalar:
        """The element that lands on `at` when this tensor is broadcast to a larger shape."""
        return self[self.b.broadcast_point(at, self.shape)]

    def _derived(self, value: Value) -> Tensor:
        return Tensor(self.b, value, self.element)

    def reshape(self, shape: Sequence[int]) -> Tensor:
        return self._derived(tensor.reshape(self.b.builder, self.value, shape))

    def transpose(self, order: Sequence[int]) -> Tensor:
        """Axis `i` of the result is axis `order[i]` of this tensor."""
        shape = [self.shape[axis] for axis in order]
        moved = [axis for axis in order if self.shape[axis] != 1]
        if moved == sorted(moved):
            return self.reshape(shape)
        sources = [order.index(axis) for axis in range(self.rank)]
        return self.b.compute(shape, lambda at: self[[at[source] for source in sources]])

    def move_axis(self, source: int, destination: int) -> Tensor:
        order = list(range(self.rank))
        order.insert(destination % self.rank, order.pop(source))
        return self.transpose(order)

    def slice(self, ranges: Sequence[range]) -> Tensor:
        """The elements at the given positions along each axis."""
        shape = [len(span) for span in ranges]
        if 0 in shape:
            return self.b.empty(shape, self.element)
        if all(span.step > 0 or len(span) == 1 for span in ranges):
            return self._derived(tensor.extract_slice(self.b.builder, self.value, _box(ranges)))
        return self.b.compute(
            shape, lambda at: self[[r.start + r.step * i for r, i in zip(ranges, at, strict=True)]]
        )

    def slice_along(self, axis: int, span: range) -> Tensor:
        return self.slice(replaced([range(size) for size in self.shape], axis, span))

    def with_slice(self, ranges: Sequence[range], part: Tensor) -> Tensor:
        """This tensor, with `part` at the given ascending positions."""
        return self._derived(
            tensor.insert_slice(self.b.builder, part.value, self.value, _box(ranges))
        )

    def pad(self, margins: Sequence[Sequence[int]], fill: float | Tensor = 0) -> Tensor:
        """Add a margin before and after each axis. A negative one crops."""
        extents = list(zip(self.shape, margins, strict=True))
        shape = [size + low + high for size, (low, high) in extents]
        kept = self.slice(
            [range(max(-low, 0), size + min(high, 0)) for size, (low, high) in extents]
        )
        if not kept.size:
            return self.b.full(shape, fill, self.element)
        if list(kept.shape) == shape:
            return kept
        before, after = ([max(pair[side], 0) for pair in margins] for side in (0, 1))
        border = self.b.loose_element(fill, self.element)
        return self._derived(tensor.pad(self.b.builder, kept.value, before, after, border))

    def pad_along(self, axis: int, low: int, high: int, fill: float = 0) -> Tensor:
        return self.pad(replaced([(0, 0)] * self.rank, axis, (low, high)), fill)

    def take(self, axis: int, positions: NDArray[Any]) -> Tensor:
        """The slices along an axis that a table, known at compile time, picks."""
        table = self.b.constant(positions.astype(np.int32))
        shape = replaced(self.shape, axis, len(positions))
        return self.b.compute(shape, lambda at: self[*at[:axis], table[at[axis]], *at[axis + 1 :]])


def _box(ranges: Sequence[range]) -> Slice:
    return Slice(
        tuple(span.start for span in ranges),
        tuple(len(span) for span in ranges),
        tuple(span.step if len(span) > 1 else 1 for span in ranges),
    )


class TensorBuilder:
    """Builds linalg and tensor ops through `builder`."""

    body: Body  # that of the `compute` or `reduce` in progress

    def __init__(self, builder: Builder) -> None:
        self.builder = builder

    def tensor(self, value: Value) -> Tensor:
        """Enter the notation with a value of the `tf` dialect."""
        bare = self._recast(value, signless(value.type))
        return Tensor(self, bare, value.shaped_type.element, constant_array(value))

    def value_of(self, x: Tensor) -> Value:
        """The inverse of `tensor`."""
        return self._recast(x.value, TensorType(x.shape, x.element))

    def _recast(self, value: Value, type: Type) -> Value:
        if value.type is type:
            return value
        return self.builder.value(builtin.UnrealizedConversionCast, value, outputs=type)

    def constant(self, array: NDArray[Any]) -> Tensor:
        element = element_type_of(array.dtype)
        attribute = elements(array, TensorType(array.shape, signless(element)))
        return Tensor(self, arith.materialize(self.builder, attribute), element, array)

    def empty(self, shape: Sequence[int], element: Type) -> Tensor:
        return Tensor(self, tensor.empty(self.builder, shape, signless(element)), element)

    def full(self, shape: Sequence[int], fill: float | Tensor, element: Type) -> Tensor:
        blank = self.empty(shape, element)
        if not blank.size:
            return blank
        filled = linalg.fill(self.builder, self.loose_element(fill, element), blank.value)
        return Tensor(self, filled, element)

    def loose_element(self, source: float | Tensor, element: Type) -> Value:
        """A number, or the element of a tensor of rank 0, as a scalar outside any body."""
        if not isinstance(source, Tensor):
            return arith.constant(self.builder, source, signless(element))
        if source.rank or source.element is not element:
            raise Invalid(f"needs a scalar of type {element}")
        if source.array is not None:
            return self.loose_element(source.array.item(), element)
        return self.builder.value(tensor.Extract, source.value, [])

    def concat(self, parts: Sequence[Tensor], axis: int) -> Tensor:
        element = parts[0].element
        shape = replaced(parts[0].shape, axis, sum(part.shape[axis] for part in parts))
        filled = [part for part in parts if part.size]
        if len(filled) < 2:
            return filled[0] if filled else self.empty(shape, element)
        type = TensorType(shape, signless(element))
        values = [part.value for part in filled]
        joined = self.builder.value(tensor.Concat, values, axis=axis, result=type)
        return Tensor(self, joined, element)

    def index(self, expr: Expr) -> Scalar:
        """A position as a number to compute with."""
        return self.body.index(expr)

    def broadcast_point(self, at: Point, shape: Sequence[int]) -> Point:
        """The last indices of `at`, with zero for the axes of `shape` that are stretched."""
        pairs = zip(at[len(at) - len(shape) :], shape, strict=True)
        return tuple(i if size != 1 or self.body.runs_once(i) else 0 for i, size in pairs)

    def compute(self, shape: Sequence[int], element_at: Callable[[Point], Scalar]) -> Tensor:
        """The tensor whose element at each point is `element_at(point)`."""
        body = self.body = Body(self.builder, shape)
        element = element_at(dims(len(shape)))
        blank = self.empty(shape, element.type)
        if not blank.size:
            body.discard()
            return blank
        body.block.add_argument(element.value.type)
        return Tensor(self, body.finish(blank.value, element), element.type)

    def map(self, function: Callable[..., Scalar], *inputs: Tensor) -> Tensor:
        """Apply a function to corresponding elements, with broadcasting."""
        shape = static(broadcast(*(x.shape for x in inputs)))
        return self.compute(shape, lambda at: function(*(x.broadcast_at(at) for x in inputs)))

    def reduce(
        self,
        combine: Callable[[Scalar, Scalar], Scalar],
        shape: Sequence[int],
        extents: Sequence[int],
        term_at: Callable[[Point, Point], Scalar],
    ) -> Tensor:
        """At each point of `shape`, combine `term_at(point, over)` for all `over` in `extents`.

        `combine` must build one of the ops in `linalg.COMBINERS`, which gives the neutral value.
        """
        if not extents:
            return self.compute(shape, lambda at: term_at(at, ()))
        body = self.body = Body(self.builder, [*shape, *extents])
        loops = dims(len(body.extents))
        term = term_at(loops[: len(shape)], loops[len(shape) :])
        body.declare_extents(range(len(shape), len(loops)), term)
        total = combine(Scalar(body.b, body.block.add_argument(term.value.type), term.type), term)
        (combiner,) = (c for op, c in linalg.COMBINERS.items() if total.value.defined_by(op))
        start = self.full(shape, combiner.neutral(term.value.type), term.type)
        if 0 in body.extents:
            body.discard()
            return start
        return Tensor(self, body.finish(start.value, total), term.type)

    def sum(
        self,
        shape: Sequence[int],
        extents: Sequence[int],
        term_at: Callable[[Point, Point], Scalar],
    ) -> Tensor:
        return self.reduce(operator.add, shape, extents, term_at)

    def require(self, holds: Tensor, message: str) -> None:
        """Stop the program at run time, naming the node, unless all of `holds` is true."""
        if holds.rank:
            holds = self.reduce(operator.and_, (), holds.shape, lambda _, over: holds[over])
        nodes = self.builder.location.nodes
        condition = self.loose_element(holds, holds.element)
        place = f" (at node '{nodes[0]}')" if nodes else ""
        self.builder.op(cf.Assert, condition, msg=message + place)

    def require_each(self, x: Tensor, test: Callable[[Any], Any], message: str) -> None:
        """Like `require`. The test takes a Scalar, or the whole array if that is known."""
        if x.size and (x.array is None or not np.all(test(x.array))):
            self.require(self.map(test, x), message)

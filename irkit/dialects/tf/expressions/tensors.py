"""Whole tensors, and the builder that defines one from its elements."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from irkit.dialects import (
    affine,
    arith,
    builtin,
    cf,
    complex as complex_ops,
    constants,
    linalg,
    loop,
    reshaping,
    tensor,
)
from irkit.dialects.conditions import is_equal
from irkit.dialects.shapes import sizes_of
from irkit.dialects.tf.expressions.body import Body
from irkit.dialects.tf.expressions.scalars import Scalar, signless
from irkit.dialects.tf.sizes import (
    Invalid,
    Sizes,
    Unknown,
    broadcast,
    constant_array,
    equal,
    if_zero,
    largest,
    product,
    replaced,
    shape_of,
    shape_text,
    smallest,
)
from irkit.dialects.tf.sizing import RunTimeSizing, building, current, has_value, node_note
from irkit.dialects.views import Slice
from irkit.ir import DYNAMIC, Block, Builder, Expr, TensorType, Type, Value
from irkit.ir.affine import dims
from irkit.ir.elements import dtype_of, element_type_of, elements
from irkit.ir.types import HALVES, ComplexType, element_of, f32, index

Point: TypeAlias = tuple[Expr, ...]
"""A position in a tensor, in terms of the loops of the op being built."""

Index: TypeAlias = "Expr | Scalar"


@dataclass(frozen=True)
class Span:
    """Evenly spaced positions along an axis: a `range` whose numbers may be dynamic."""

    start: Expr
    count: Expr
    step: Expr = 1

    @staticmethod
    def of(span: range | Span) -> Span:
        return Span(span.start, len(span), span.step) if isinstance(span, range) else span

    def position(self, number: Expr) -> Expr:
        return self.start + self.step * number


class Tensor:
    """A tensor with TensorFlow's `element` type. `array` holds its elements if they are known."""

    def __init__(
        self,
        b: TensorBuilder,
        value: Value,
        element: Type,
        array: NDArray[Any] | None = None,
        shape: Sizes | None = None,
    ) -> None:
        self.b, self.element, self.array = b, element, array
        self.unrounded = self  # for a half type, the f32 tensor that this one was rounded from
        self.shape = sizes_of(b.builder, value) if shape is None else tuple(shape)
        self.value = reshaping.cast(b.builder, value, affine.static_part(self.shape))

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Expr:
        return product(self.shape)

    def __getitem__(self, at: Index | Sequence[Index]) -> Scalar:
        """One element. Only inside `compute` or `reduce`, and never out of bounds."""
        body, indices = self.b.body, at if isinstance(at, Sequence) else [at]
        if self.array is not None and self.size == 1:
            return Scalar.constant(body.b, self.array.item(), self.element)
        if len(indices) != self.rank:
            shape = shape_text(self.shape)
            raise Invalid(f"needs an operand of rank {len(indices)}, but got one of shape {shape}")
        if body.reduces and isinstance(self.element, ComplexType):
            return Scalar.from_parts(*(part[indices] for part in self.parts()))
        source = self.unrounded
        if body.reduces and source.element in HALVES and body.revisits(indices):
            source = source._converted(lambda x: x.cast(f32))
        return Scalar.loaded(body.b, body.read(source.value, self.shape, indices), self.element)

    def parts(self) -> tuple[Tensor, Tensor]:
        """The real and the imaginary parts of a complex tensor."""
        return self._converted(lambda z: z.real), self._converted(lambda z: z.imag)

    def _converted(self, convert: Callable[[Scalar], Scalar]) -> Tensor:
        """A copy made ahead of the body in progress, whose inner loop then sees plain floats."""
        apart = TensorBuilder(self.b.builder)
        copy = apart.map(convert, Tensor(apart, self.value, self.element, shape=self.shape))
        return Tensor(self.b, copy.value, copy.element, shape=self.shape)

    def broadcast_at(self, at: Point) -> Scalar:
        """The element that lands on `at` when this tensor is broadcast to a larger shape."""
        return self[self.b.broadcast_point(at, self.shape)]

    def updated(self, value: Value) -> Tensor:
        """Another tensor of this one's shape and type."""
        return Tensor(self.b, value, self.element, shape=self.shape)

    def reshape(self, shape: Sizes) -> Tensor:
        if len(shape) == self.rank and all(map(equal, shape, self.shape)):
            value = self.value
        elif isinstance(surplus := math.prod(self.shape) - math.prod(shape), int) and surplus:
            given, wanted = shape_text(self.shape), shape_text(shape)
            raise Invalid(f"needs an operand that fits shape {wanted}, but got one of {given}")
        elif 0 in shape or 0 in self.shape:
            return self.b.empty(shape, self.element)
        else:
            value = reshaping.reshape(self.b.builder, self.value, _usable(shape), self.shape)
        reshaped = Tensor(self.b, value, self.element, shape=shape)
        if self.unrounded is not self:
            reshaped.unrounded = self.unrounded.reshape(shape)
        return reshaped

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

    def slice(self, ranges: Sequence[range | Span]) -> Tensor:
        """The elements at the given positions along each axis."""
        spans = list(map(Span.of, ranges))
        box = _box(spans)
        if box.covers(self.shape):
            return self
        if 0 in box.sizes or 0 in self.shape:
            return self.b.empty(box.sizes, self.element)
        if all(isinstance(step, int) and step > 0 for step in box.strides):
            part = tensor.extract_slice(self.b.builder, self.value, box)
            return Tensor(self.b, part, self.element, shape=box.sizes)
        return self.b.compute(box.sizes, lambda at: self[list(map(Span.position, spans, at))])

    def slice_along(self, axis: int, span: range | Span) -> Tensor:
        return self.slice(replaced([Span(0, size) for size in self.shape], axis, Span.of(span)))

    def with_slice(self, ranges: Sequence[range | Span], part: Tensor) -> Tensor:
        """This tensor, with `part` at the given ascending positions."""
        box = _box(list(map(Span.of, ranges)))
        if box.covers(self.shape):
            return part
        source = part.reshape(box.sizes).value
        return self.updated(tensor.insert_slice(self.b.builder, source, self.value, box))

    def pad(self, margins: Sequence[Sizes], fill: float | Tensor = 0) -> Tensor:
        """Add a margin before and after each axis. A negative one crops."""
        shape, spans, before, after = [], [], [], []
        for size, (low, high) in zip(self.shape, margins, strict=True):
            shape.append(size + low + high)
            start, cropped = largest(-low, 0), largest(-high, 0)
            count = largest(size - start - cropped, 0)
            spans.append(Span(start if start == 0 else smallest(start, size), count))
            before.append(largest(low, 0))
            if cropped != 0:  # it may take away some of the margin on the other side
                before[-1] = smallest(before[-1], shape[-1])
            after.append(high if start == cropped == 0 else shape[-1] - before[-1] - count)
        kept = self.slice(spans)
        if not kept.size:
            return self.b.full(shape, fill, self.element)
        if list(kept.shape) == shape:
            return kept
        border = self.b.loose_element(fill, self.element)
        padded = tensor.pad(self.b.builder, kept.value, before, after, border)
        return Tensor(self.b, padded, self.element, shape=shape)

    def pad_along(self, axis: int, low: Expr, high: Expr, fill: float = 0) -> Tensor:
        return self.pad(replaced([(0, 0)] * self.rank, axis, (low, high)), fill)

    def take(self, axis: int, positions: NDArray[Any]) -> Tensor:
        """The slices along an axis that a table, known at compile time, picks."""
        table = self.b.constant(positions.astype(np.int32))
        shape = replaced(self.shape, axis, len(positions))
        return self.b.compute(shape, lambda at: self[*at[:axis], table[at[axis]], *at[axis + 1 :]])


def _box(spans: Sequence[Span]) -> Slice:
    return Slice(
        tuple(span.start for span in spans),
        tuple(span.count for span in spans),
        tuple(1 if span.count == 1 else span.step for span in spans),
    )


def _settled(shape: Sizes, target: Sizes) -> tuple[Expr, ...]:
    """`shape`, if none of its dynamic sizes stretches when it is broadcast to `target`."""
    pairs = zip(shape, target[len(target) - len(shape) :], strict=True)
    return tuple(old if isinstance(old, int) or equal(old, new) else new for old, new in pairs)


def _usable(shape: Sizes) -> Sizes:
    if DYNAMIC in shape or not has_value(*shape):
        raise Unknown
    return shape


def _possible(shape: Sizes) -> Sizes:
    for size in _usable(shape):
        if isinstance(size, int) and size < 0:
            raise Invalid(f"needs a tensor of the negative size {size}")
    return shape


def _neutral(total: Scalar) -> float:
    """What leaves the other operand unchanged in the op that made `total`."""
    if total.is_complex:
        return 1 if total.value.defined_by(complex_ops.Mul) else 0
    (combiner,) = (c for op, c in linalg.COMBINERS.items() if total.value.defined_by(op))
    return combiner.neutral(total.value.type)


class TensorBuilder:
    """Builds linalg and tensor ops through `builder`."""

    body: Body  # that of the `compute` or `reduce` in progress

    def __init__(self, builder: Builder) -> None:
        self.builder = builder

    def tensor(self, value: Value) -> Tensor:
        """Enter the notation with a value of the `tf` dialect."""
        sizing = current()
        source = sizing.expansion_of(value) if isinstance(sizing, RunTimeSizing) else value
        bare = self._recast(source, signless(source.type))
        return Tensor(self, bare, element_of(value.type), constant_array(value), shape_of(value))

    def value_of(self, x: Tensor) -> Value:
        """The inverse of `tensor`."""
        value = self._recast(x.value, TensorType(x.value.shape, x.element))
        if isinstance(sizing := current(), RunTimeSizing):
            sizing.record_shape(value, x.shape)
        return value

    def _recast(self, value: Value, type: Type) -> Value:
        if value.type is type:
            return value
        return self.builder.value(builtin.UnrealizedConversionCast, value, outputs=type)

    def constant(self, array: NDArray[Any]) -> Tensor:
        element = element_type_of(array.dtype)
        attribute = elements(array, TensorType(array.shape, signless(element)))
        return Tensor(self, arith.materialize(self.builder, attribute), element, array)

    def empty(self, shape: Sizes, element: Type) -> Tensor:
        blank = tensor.empty(self.builder, _possible(shape), signless(element))
        return Tensor(self, blank, element, shape=shape)

    def from_sizes(self, sizes: Sizes, element: Type) -> Tensor:
        """A vector of sizes."""
        numbers = [size if isinstance(size, int) else 0 for size in _usable(sizes)]
        vector = self.constant(np.array(numbers, dtype_of(element)))
        for position, size in enumerate(sizes):
            if not isinstance(size, int):
                at, number = affine.materialize_all(self.builder, [position, size])
                number = Scalar(self.builder, number, index).cast(element).value
                vector = vector.updated(
                    self.builder.value(tensor.Insert, number, vector.value, [at])
                )
        return vector

    def full(self, shape: Sizes, fill: complex | Tensor, element: Type) -> Tensor:
        blank = self.empty(shape, element)
        if not blank.size:
            return blank
        filled = linalg.fill(self.builder, self.loose_element(fill, element), blank.value)
        return blank.updated(filled)

    def loose_element(self, source: complex | Tensor, element: Type) -> Value:
        """A number, or the element of a tensor of rank 0, as a scalar outside any body."""
        if not isinstance(source, Tensor):
            return constants.number(self.builder, source, signless(element))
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
        type = TensorType(affine.static_part(shape), signless(element))
        values = [part.value for part in filled]
        joined = self.builder.value(tensor.Concat, values, axis=axis, result=type)
        return Tensor(self, joined, element, shape=shape)

    def index(self, expr: Expr) -> Scalar:
        """A position as a number to compute with."""
        return self.body.index(expr)

    def number(self, size: Expr, type: Type) -> Scalar:
        """A size as a number of the given type."""
        if isinstance(size, int):
            return Scalar.constant(self.body.b, size, type)
        return self.index(size).cast(type)

    def broadcast_point(self, at: Point, shape: Sizes) -> Point:
        """The last indices of `at`, with zero for the axes of `shape` that are stretched."""
        return tuple(map(self.body.unstretched, at[len(at) - len(shape) :], shape))

    def compute(self, shape: Sizes, element_at: Callable[[Point], Scalar]) -> Tensor:
        """The tensor whose element at each point is `element_at(point)`."""
        body = self.body = Body(self.builder, shape)
        element = element_at(dims(len(shape)))
        if element.type in HALVES and not element.exact_half:
            return self._rounded(self._finish(body, element.cast(f32)), element.type)
        return self._finish(body, element)

    def _finish(self, body: Body, element: Scalar) -> Tensor:
        blank = self.empty(body.extents, element.type)
        if not blank.size:
            body.discard()
            return blank
        stored = element.stored()
        body.block.add_argument(stored.type)
        return blank.updated(body.finish(blank.value, stored))

    def _rounded(self, wide: Tensor, half: Type) -> Tensor:
        """Later steps of the same op go on from `wide`, so only the op's results are rounded."""
        narrow = self.map(lambda x: x.cast(half).rounded(), wide)
        narrow.unrounded = wide
        return narrow

    def map(self, function: Callable[..., Scalar], *inputs: Tensor) -> Tensor:
        """Apply a function to corresponding elements, with broadcasting."""
        shape = broadcast(*(x.shape for x in inputs))

        def mapped(inputs: Sequence[Tensor]) -> Tensor:
            return self.compute(shape, lambda at: function(*(x.broadcast_at(at) for x in inputs)))

        settled = [_settled(x.shape, shape) for x in inputs]
        pairs = list(zip(inputs, settled, strict=True))
        if all(x.shape[-1:] == sizes[-1:] for x, sizes in pairs):
            return mapped(inputs)
        # Rows that may stretch cannot be read as vectors. They seldom do, so that case goes apart.
        shortfalls = (
            new - old for x, sizes in pairs for old, new in zip(x.shape, sizes, strict=True)
        )
        return self._if_zero(
            sum(if_zero(shortfall, 0, 1) for shortfall in shortfalls),
            lambda: mapped([Tensor(self, x.value, x.element, x.array, s) for x, s in pairs]),
            lambda: mapped(inputs),
        )

    def _if_zero(self, test: Expr, *arms: Callable[[], Tensor]) -> Tensor:
        outer, blocks = self.builder, (Block(), Block())
        holds = is_equal(outer, test, 0)
        for block, arm in zip(blocks, arms, strict=True):
            with self.using(outer.inside(block)) as inner:
                result = arm()
                inner.op(loop.Yield, result.value)
        return result.updated(loop.if_(outer, holds, *blocks)[0])

    @contextmanager
    def using(self, inner: Builder) -> Iterator[Builder]:
        """Build in the body of a loop or a branch."""
        outer, self.builder = self.builder, inner
        try:
            with building(inner):
                yield inner
        finally:
            self.builder = outer

    def reduce(
        self,
        combine: Callable[[Scalar, Scalar], Scalar],
        shape: Sizes,
        extents: Sizes,
        term_at: Callable[[Point, Point], Scalar],
    ) -> Tensor:
        """At each point of `shape`, combine `term_at(point, over)` for all `over` in `extents`.

        `combine` must build one of the ops in `linalg.COMBINERS`, which gives the neutral value.
        Complex numbers may be added or multiplied.
        """
        if not extents:
            return self.compute(shape, lambda at: term_at(at, ()))
        body = self.body = Body(self.builder, [*shape, *extents], reduces=True)
        loops = dims(len(body.extents))
        term = term_at(loops[: len(shape)], loops[len(shape) :])
        if term.type in HALVES:
            return self._rounded(self._accumulate(body, shape, combine, term.cast(f32)), term.type)
        if term.is_complex and combine is operator.add:
            is_product = term.value.defined_by(complex_ops.Mul) is not None
            body.discard()
            by_parts = self._sum_of_products if is_product else self._sum_by_parts
            return by_parts(shape, extents, term_at)
        return self._accumulate(body, shape, combine, term)

    def _accumulate(
        self, body: Body, shape: Sizes, combine: Callable[[Scalar, Scalar], Scalar], term: Scalar
    ) -> Tensor:
        body.declare_extents(range(len(shape), len(body.extents)), term)
        total = combine(Scalar(body.b, body.block.add_argument(term.value.type), term.type), term)
        start = self.full(shape, _neutral(total), term.type)
        if 0 in body.extents:
            body.discard()
            return start
        return start.updated(body.finish(start.value, total.value))

    def _sum_by_parts(
        self, shape: Sizes, extents: Sizes, term_at: Callable[[Point, Point], Scalar]
    ) -> Tensor:
        """Two sums over real tensors, which can be vectorized and blocked."""
        real = self.sum(shape, extents, lambda at, over: term_at(at, over).real)
        imag = self.sum(shape, extents, lambda at, over: term_at(at, over).imag)
        return self.map(Scalar.from_parts, real, imag)

    def _sum_of_products(
        self, shape: Sizes, extents: Sizes, term_at: Callable[[Point, Point], Scalar]
    ) -> Tensor:
        """Four real contractions, one for each part of one factor with each part of the other."""

        def partial(left_part: int, right_part: int) -> Tensor:
            def real_term(at: Point, over: Point) -> Scalar:
                term = term_at(at, over)
                made = term.value.defined_by(complex_ops.Mul)
                assert made, "the term is built in the same way each time"
                x, y = (Scalar(term.b, factor, term.type) for factor in made.operands)
                return (x.real, x.imag)[left_part] * (y.real, y.imag)[right_part]

            return self.sum(shape, extents, real_term)

        sums = partial(0, 0), partial(1, 1), partial(0, 1), partial(1, 0)
        return self.map(lambda rr, ii, ri, ir: Scalar.from_parts(rr - ii, ri + ir), *sums)

    def sum(
        self,
        shape: Sizes,
        extents: Sizes,
        term_at: Callable[[Point, Point], Scalar],
    ) -> Tensor:
        return self.reduce(operator.add, shape, extents, term_at)

    def require(self, holds: Tensor, message: str) -> None:
        """Stop the program at run time, naming the node, unless all of `holds` is true."""
        if holds.rank:
            holds = self.reduce(operator.and_, (), holds.shape, lambda _, over: holds[over])
        condition = self.loose_element(holds, holds.element)
        self.builder.op(cf.Assert, condition, msg=message + node_note(self.builder))

    def require_each(self, x: Tensor, test: Callable[[Any], Any], message: str) -> None:
        """Like `require`. The test takes a Scalar, or the whole array if that is known."""
        if x.size and (x.array is None or not np.all(test(x.array))):
            self.require(self.map(test, x), message)

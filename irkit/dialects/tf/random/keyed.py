"""Ops whose random numbers follow from a key and a counter."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import ClassVar

from irkit.dialects.tf.base import MultiPrimitive, Parameter, Primitive, tf_op
from irkit.dialects.tf.expressions import Point, Scalar, Steps, Tensor, TensorBuilder, select
from irkit.dialects.tf.expressions.scattering import rows_at
from irkit.dialects.tf.expressions.tensors import Span
from irkit.dialects.tf.random.philox import Stream, joined, per_block, u32, u64
from irkit.dialects.tf.sizes import (
    Sizes,
    entries,
    largest,
    product,
    require_natural,
    same_shape,
    shape_of,
)
from irkit.dialects.tf.types import Floats, Integers
from irkit.ir import Expr, Operand, Result
from irkit.ir.constraints import AnyTensor
from irkit.ir.types import i32, i64

PHILOX, _AUTO_SELECT = 1, 3
"""TensorFlow's numbers for the algorithms that its CPU kernels accept."""

RESERVED_PER_NUMBER = 256
"""How much of a stream is set aside for a number whose sampling may take several tries."""

_SEED_SCRAMBLING_KEY = 0x02461E293EC8F720
_TRUNCATION = 2


@tf_op
class StatelessRandomGetKeyCounter(MultiPrimitive):
    """The key and the counter for a seed. They are scrambled, so that near seeds are unrelated."""

    seed = Operand(Integers)
    key = Result(Integers)
    counter = Result(Integers)

    def result_shapes(self) -> Sequence[Sizes]:
        same_shape(shape_of(self.seed, 1), [2])
        return [(1,), (2,)]

    def lower(self, b: TensorBuilder) -> Sequence[Tensor]:
        s, seed = Steps(b), b.tensor(self.seed)
        low, high = (s.read(seed, i).cast(i64).cast(u64) for i in range(2))
        words = Stream(low.like(_SEED_SCRAMBLING_KEY), low, high).block(low.like(0))
        key = s.write(b.empty([1], u64), 0, joined(*words[:2]))
        return key, s.write(b.full([2], 0, u64), 1, joined(*words[2:]))


class Keyed(Primitive):
    key: ClassVar[Operand]
    counter: ClassVar[Operand]
    alg: ClassVar[Operand]

    def check_stream(self) -> None:
        same_shape(shape_of(self.key, 1), [1])
        require_natural(shape_of(self.counter, 1)[0] - 2, "needs a counter of two words")
        shape_of(self.alg, 0)

    def stream(self, b: TensorBuilder) -> Callable[[Callable[..., Scalar]], Stream]:
        """Makes the stream, given a way to read an element where it is needed."""
        key, counter = b.tensor(self.key), b.tensor(self.counter)
        b.require_each(
            b.tensor(self.alg),
            lambda alg: (alg >= PHILOX) & (alg <= _AUTO_SELECT) & ((alg & 1) > 0),
            "the only random algorithm on the CPU is Philox",
        )
        return lambda read: Stream(read(key, 0), read(counter, 0), read(counter, 1))


class Sampling(Keyed):
    """The element at each row-major position is made from the bits at that position."""

    shape = Parameter()
    key = Operand(Integers)
    counter = Operand(Integers)
    alg = Operand(Integers)

    def sample(self, stream: Stream, position: Scalar) -> Scalar:
        raise NotImplementedError

    def infer(self) -> Sizes:
        self.check_stream()
        return entries(self.shape)

    def lower(self, b: TensorBuilder) -> Tensor:
        stream, shape = self.stream(b), shape_of(self.result)

        def element(at: Point) -> Scalar:
            return self.sample(stream(Tensor.__getitem__), b.index(at[0]))

        return b.compute([product(shape)], element).reshape(shape)


@tf_op
class StatelessRandomUniformV2(Sampling):
    """Floats that are uniform in [0, 1)."""

    result = Result(Floats)

    def sample(self, stream: Stream, position: Scalar) -> Scalar:
        return stream.uniform(position, self.element)


@tf_op
class StatelessRandomNormalV2(Sampling):
    """Floats from the standard normal distribution."""

    result = Result(Floats)

    def sample(self, stream: Stream, position: Scalar) -> Scalar:
        return stream.normal(position, self.element).cast(self.element)


@tf_op
class StatelessRandomUniformFullIntV2(Sampling):
    """Integers that are uniform over their whole type."""

    result = Result(Integers)

    def sample(self, stream: Stream, position: Scalar) -> Scalar:
        return stream.bits(position, self.element).cast(self.element)


@tf_op
class StatelessRandomUniformIntV2(Sampling):
    """Integers from `minval` up to but not including `maxval`, as remainders of random bits."""

    minval = Operand(Integers)
    maxval = Operand(Integers)
    result = Result(Integers)

    def sample(self, stream: Stream, position: Scalar) -> Scalar:
        return stream.bits(position, self.element)

    def infer(self) -> Sizes:
        shape_of(self.minval, 0), shape_of(self.maxval, 0)
        return super().infer()

    def lower(self, b: TensorBuilder) -> Tensor:
        bits, low, high = super().lower(b), b.tensor(self.minval), b.tensor(self.maxval)
        if bits.size:
            b.require(b.map(Scalar.__lt__, low, high), "minval must be less than maxval")

        def within(bits: Scalar, low: Scalar, high: Scalar) -> Scalar:
            count = select(low < high, high - low, 1).cast(bits.type)
            return low + (bits % count).cast(low.type)

        return b.map(within, bits, low, high)


@tf_op
class StatelessTruncatedNormalV2(Sampling):
    """Normal floats, of which those beyond two standard deviations are drawn again."""

    result = Result(Floats)

    def lower(self, b: TensorBuilder) -> Tensor:
        """Each block's worth of results takes its tries from its own part of the stream."""
        s, shape, group = Steps(b), shape_of(self.result), per_block(self.element)
        stream, count = self.stream(b), product(shape)
        groups = (count + group - 1) // group

        def attempt(state: tuple[Tensor, Scalar, Scalar]) -> tuple[Tensor, Scalar, Scalar]:
            results, filled, position = state
            x = stream(s.read).normal(position, self.element)
            results = s.write(results, filled, x.cast(self.element))
            return results, select(abs(x) < _TRUNCATION, filled + 1, filled), position + 1

        def fill(number: Expr, results: Tensor) -> Tensor:
            first = s.index(number * group).cast(i64)
            start, end = first * (RESERVED_PER_NUMBER * group // 4), first + group
            return s.repeat_while(lambda state: state[1] < end, (results, first, start), attempt)[0]

        if not count:
            return b.empty(shape, self.element)
        results = s.repeat(groups, b.full([groups * group], 0, self.element), fill)
        return results.slice([Span(0, count)]).reshape(shape)


@tf_op
class StatelessShuffle(Keyed):
    """The slices along the first axis, in the order that Fisher and Yates's shuffle leaves."""

    value = Operand(AnyTensor)
    key = Operand(Integers)
    counter = Operand(Integers)
    alg = Operand(Integers)

    def infer(self) -> Sizes:
        self.check_stream()
        return shape_of(self.value)

    def lower(self, b: TensorBuilder) -> Tensor:
        s, x, stream = Steps(b), b.tensor(self.value), self.stream(b)
        if not x.rank or not x.size:
            return x
        rows = x.shape[:1]
        bits = b.compute(rows, lambda at: stream(Tensor.__getitem__).bits(b.index(at[0]), u32))

        def swap(i: Expr, order: Tensor) -> Tensor:
            distance = s.read(bits, i).cast(i64) % s.index(rows[0] - i).cast(i64)
            other = i + s.expr(distance)
            here, there = s.read(order, i), s.read(order, other)
            return s.write(s.write(order, i, there), other, here)

        unshuffled = b.compute(rows, lambda at: b.index(at[0]).cast(i32))
        return rows_at(x, s.repeat(largest(rows[0] - 1, 0), unshuffled, swap))

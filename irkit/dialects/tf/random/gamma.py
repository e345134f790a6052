"""The gamma distribution, by the rejection method of Marsaglia and Tsang (2000)."""

from __future__ import annotations

import sys
from typing import TypeAlias

from irkit.dialects import math
from irkit.dialects.tf.base import tf_op
from irkit.dialects.tf.expressions import Scalar, Steps, Tensor, TensorBuilder, select
from irkit.dialects.tf.random.keyed import RESERVED_PER_NUMBER, Sampling
from irkit.dialects.tf.random.philox import Stream
from irkit.dialects.tf.random.seeded import Seeded
from irkit.dialects.tf.random.stateful import FromOwnState
from irkit.dialects.tf.shapes import Shape
from irkit.dialects.tf.sizes import Sizes, product, same_shape, shape_of
from irkit.dialects.tf.terms import Term, concatenated
from irkit.dialects.tf.types import Floats
from irkit.ir import Builder, Expr, Operand
from irkit.ir.types import f64, i1, i64

_Attempt: TypeAlias = tuple[Scalar, Scalar, Scalar, Scalar, Scalar]
"""The next unused block, the positions of the last normal and the last uniform number, the latest
candidate, and whether that was rejected."""


def _next_position(block: Scalar, last: Scalar) -> tuple[Scalar, Scalar]:
    """A block has two numbers, of which TensorFlow takes the second first."""
    has_spare = (last & 1).equals(1)
    return select(has_spare, block, block + 1), select(has_spare, last - 1, block * 2 + 1)


def _log(x: Scalar) -> Scalar:
    return x.apply(math.Log)


def _gamma(s: Steps, stream: Stream, first_block: Scalar, alpha: Scalar) -> Scalar:
    """A shape below one is sampled as the shape one higher, and then scaled down."""
    d = select(alpha < 1, alpha + 2 / 3, alpha - 1 / 3)
    c = (1 / 3) / d.apply(math.Sqrt)

    def attempt(state: _Attempt) -> _Attempt:
        block, normal_at = _next_position(state[0], state[1])
        x = stream.normal(normal_at, f64)
        root = c * x + 1
        later_block, uniform_at = _next_position(block, state[2])
        u, v, is_void = stream.uniform(uniform_at, f64), root * root * root, root <= 0
        is_rejected = _log(u) >= x * x * 0.5 + d * (_log(v) - v + 1)  # a NaN ends the loop
        block, uniform_at = (
            select(is_void, block, later_block),
            select(is_void, state[2], uniform_at),
        )
        return block, normal_at, uniform_at, d * v, is_void | is_rejected

    none = first_block.like(0)
    start = first_block, none, none, alpha, s.constant(True, i1)
    block, _, uniform_at, found, _ = s.repeat_while(lambda state: state[-1], start, attempt)
    is_exponential = abs(alpha - 1) < sys.float_info.epsilon
    position = select(is_exponential, first_block * 2 + 1, _next_position(block, uniform_at)[1])
    u = stream.uniform(position, f64)
    scaled = select(alpha < 1, found * u.apply(math.PowF, 1 / alpha), found)
    return select(is_exponential, -_log(-u + 1), scaled)


@tf_op
class StatelessRandomGammaV3(Sampling):
    """Floats from gamma distributions. The result's shape ends with that of `alpha`."""

    alpha = Operand(Floats)

    def infer(self) -> Sizes:
        shape, last = super().infer(), shape_of(self.alpha)
        same_shape(shape[max(len(shape) - len(last), 0) :], last)
        return shape

    def lower(self, b: TensorBuilder) -> Tensor:
        s, shape, alphas = Steps(b), shape_of(self.result), b.tensor(self.alpha)
        stream, samples = self.stream(b), product(shape[: len(shape) - alphas.rank])
        alphas = alphas.reshape([alphas.size])

        def step(at: tuple[Expr, ...], results: Tensor) -> Tensor:
            number = (s.index(at[1]) * s.index(samples) + s.index(at[0])).cast(i64)
            alpha = s.read(alphas, at[1]).cast(f64)
            x = _gamma(s, stream(s.read), number * RESERVED_PER_NUMBER, alpha)
            return s.write(results, at, x.cast(self.element))

        if 0 in shape:
            return b.empty(shape, self.element)
        blank = b.full([samples, alphas.size], 0, self.element)
        return s.repeat_over(blank.shape, blank, step).reshape(shape)


@tf_op
class StatelessRandomGammaV2(Seeded):
    """`StatelessRandomGammaV3` with a seed."""

    sampling = StatelessRandomGammaV3

    alpha = Operand(Floats)


@tf_op
class RandomGamma(FromOwnState):
    """For each point of `shape`, a float from the gamma distribution of each `alpha`."""

    sampling = StatelessRandomGammaV3

    alpha = Operand(Floats)

    def whole_shape(self, b: Builder) -> Term:
        last = Term(b, self.alpha).apply(Shape, element=i64)
        return concatenated(Term(b, self.shape).cast(i64), last)

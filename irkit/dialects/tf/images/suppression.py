"""Non-maximum suppression: choosing boxes by score, passing over those that overlap a choice."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

from irkit.dialects.tf.base import FLOAT, MultiPrimitive, Parameter, tf_op
from irkit.dialects.tf.expressions import (
    Point,
    Scalar,
    Span,
    Steps,
    Tensor,
    TensorBuilder,
    exp,
    maximum,
    minimum,
    select,
)
from irkit.dialects.tf.sizes import (
    Sizes,
    entry,
    require_natural,
    same_shape,
    shape_of,
    smallest,
    unknown,
)
from irkit.dialects.tf.types import Floats, Integers, finite_range
from irkit.ir import Attr, Expr, Operand, Result, Value, kinds
from irkit.ir.types import element_of, f32, i32

_State: TypeAlias = tuple[Tensor, Scalar, Scalar, Tensor, Tensor]
"""The scores of all boxes and the best of them; how many are chosen, which, with what scores."""

EXCLUDED = -math.inf  # the score of a box that can no longer be chosen


def intersection_over_union(first: Sequence[Scalar], second: Sequence[Scalar]) -> Scalar:
    """Of two boxes, each given by any two opposite corners."""
    lows, highs = (
        [[pick(box[axis], box[axis + 2]) for axis in (0, 1)] for box in (first, second)]
        for pick in (minimum, maximum)
    )
    areas = [(high[0] - low[0]) * (high[1] - low[1]) for low, high in zip(lows, highs, strict=True)]
    height, width = (
        maximum(minimum(highs[0][axis], highs[1][axis]) - maximum(lows[0][axis], lows[1][axis]), 0)
        for axis in (0, 1)
    )
    shared = height * width
    return select((areas[0] <= 0) | (areas[1] <= 0), 0, shared / (areas[0] + areas[1] - shared))


def choose_greedily(
    scores: Tensor, floor: Tensor, limit: Expr, rescore: Callable[[Scalar, Expr, Scalar], Scalar]
) -> tuple[Expr, Tensor, Tensor]:
    """Take the first box with the best score until none is above `floor`, or `limit` are taken.

    After each, the others get `rescore(taken, other, score)`. Gives how many boxes were taken, and
    their numbers and scores, padded with zeros to `limit`.
    """
    b, s = scores.b, Steps(scores.b)

    def eligible(score: Scalar) -> Scalar:
        return select(score > floor[()].cast(f32), score, EXCLUDED)

    def best_of(scores: Tensor) -> Scalar:
        return s.read(b.reduce(maximum, (), scores.shape, lambda _, over: scores[over]))

    def step(state: _State) -> _State:
        scores, best, count, numbers, kept = state

        def candidate(_: Point, over: Point) -> Scalar:
            last = b.number(scores.shape[0] - 1, i32)
            return select(scores[over].equals(best), b.number(over[0], i32), last)

        taken = s.read(b.reduce(minimum, (), scores.shape, candidate))

        def rescored(at: Point) -> Scalar:
            is_taken = b.number(at[0], i32).equals(taken)
            return select(is_taken, EXCLUDED, eligible(rescore(taken, at[0], scores[at])))

        left = b.compute(scores.shape, rescored)
        numbers, kept = s.write(numbers, count, taken), s.write(kept, count, best)
        return left, best_of(left), count + 1, numbers, kept

    numbers, kept = b.full([limit], 0, i32), b.full([limit], 0, f32)
    if 0 in (limit, scores.size):
        return 0, numbers, kept
    scores = b.map(lambda score: eligible(score.cast(f32)), scores)
    start = scores, best_of(scores), s.index(0), numbers, kept
    _, _, count, numbers, kept = s.repeat_while(
        lambda state: (state[1] > EXCLUDED) & (state[2] < s.index(limit)), start, step
    )
    return s.expr(count), numbers, kept


def _scalar(b: TensorBuilder, value: Value) -> Tensor:
    return b.map(lambda number: number.cast(f32), b.tensor(value).reshape(()))


class Suppression(MultiPrimitive):
    boxes = Operand(Floats)
    scores = Operand(Floats)
    max_output_size = Parameter()
    indices = Result(Integers)

    @property
    def is_padded(self) -> bool:
        return False

    def result_shapes(self) -> Sequence[Sizes]:
        (count,) = shape_of(self.scores, 1)
        same_shape(shape_of(self.boxes, 2), [count, self.columns(count)])
        for setting in self.operands[2:]:
            shape_of(setting, 0)
        require_natural(limit := entry(self.max_output_size), "cannot choose fewer than no boxes")
        return [[limit if self.is_padded else unknown()]]

    def columns(self, count: Expr) -> Expr:
        return 4

    def lower(self, b: TensorBuilder) -> Sequence[Tensor]:
        return self.choose(b)[:1]

    def choose(self, b: TensorBuilder) -> Sequence[Tensor]:
        """The numbers of the chosen boxes, their scores, and how many there are."""
        scores, limit = b.tensor(self.scores), entry(self.max_output_size)
        limit = limit if self.is_padded else smallest(limit, scores.shape[0])
        boxes, discount = b.tensor(self.boxes), self.discount(b)

        def rescore(taken: Scalar, other: Expr, score: Scalar) -> Scalar:
            return discount(score, self.overlap(boxes, taken, other))

        count, *chosen = choose_greedily(scores, self.floor(b), limit, rescore)
        chosen = chosen if self.is_padded else [x.slice([Span(0, count)]) for x in chosen]
        return *chosen, b.from_sizes([count], i32).reshape(())

    def overlap(self, boxes: Tensor, taken: Scalar, other: Expr) -> Scalar:
        first = [boxes[other, edge].cast(f32) for edge in range(4)]
        return intersection_over_union(first, [boxes[taken, edge].cast(f32) for edge in range(4)])

    def discount(self, b: TensorBuilder) -> Callable[[Scalar, Scalar], Scalar]:
        """What is left of a score, given the overlap with a chosen box."""
        threshold = self.threshold(b)
        b.require_each(threshold, lambda x: (x >= 0) & (x <= 1), "iou_threshold is not in [0, 1]")
        return lambda score, overlap: select(overlap > threshold[()], EXCLUDED, score)

    def threshold(self, b: TensorBuilder) -> Tensor:
        raise NotImplementedError

    def floor(self, b: TensorBuilder) -> Tensor:
        return b.full((), finite_range(f32)[0], f32)


@tf_op
class NonMaxSuppression(Suppression):
    """The numbers of the chosen boxes, the best first."""

    iou_threshold = Attr(FLOAT)

    def threshold(self, b: TensorBuilder) -> Tensor:
        return b.full((), self.iou_threshold, f32)


@tf_op
class NonMaxSuppressionV2(Suppression):
    """Like `NonMaxSuppression`, with the threshold given by an operand."""

    iou_threshold = Operand(Floats)

    def threshold(self, b: TensorBuilder) -> Tensor:
        return _scalar(b, self.iou_threshold)


@tf_op
class NonMaxSuppressionV3(NonMaxSuppressionV2):
    """Like `NonMaxSuppressionV2`, among the boxes with a score above a threshold."""

    score_threshold = Operand(Floats)

    def floor(self, b: TensorBuilder) -> Tensor:
        return _scalar(b, self.score_threshold)


@tf_op
class NonMaxSuppressionWithOverlaps(NonMaxSuppressionV3):
    """Like `NonMaxSuppressionV3`, with a matrix of overlaps in place of the boxes."""

    def columns(self, count: Expr) -> Expr:
        return count

    def overlap(self, boxes: Tensor, taken: Scalar, other: Expr) -> Scalar:
        return boxes[other, taken]

    def discount(self, b: TensorBuilder) -> Callable[[Scalar, Scalar], Scalar]:
        threshold = self.threshold(b)
        return lambda score, overlap: select(overlap > threshold[()], EXCLUDED, score)


class PaddedSuppression(NonMaxSuppressionV3):
    pad_to_max_output_size = Attr(kinds.BOOL)

    @property
    def is_padded(self) -> bool:
        return self.pad_to_max_output_size


@tf_op
class NonMaxSuppressionV4(PaddedSuppression):
    """Like `NonMaxSuppressionV3`, but may pad its result, and tells how many boxes it chose."""

    count = Result(Integers)

    def result_shapes(self) -> Sequence[Sizes]:
        return *super().result_shapes(), ()

    def lower(self, b: TensorBuilder) -> Sequence[Tensor]:
        numbers, _, count = self.choose(b)
        return numbers, count


@tf_op
class NonMaxSuppressionV5(PaddedSuppression):
    """Like `NonMaxSuppressionV4`, with scores. If `sigma` is positive, overlaps only lower them."""

    sigma = Operand(Floats)
    chosen_scores = Result(Floats)
    count = Result(Integers)

    def result_shapes(self) -> Sequence[Sizes]:
        return *super().result_shapes(), *super().result_shapes(), ()

    def lower(self, b: TensorBuilder) -> Sequence[Tensor]:
        numbers, scores, count = self.choose(b)
        element = element_of(self.chosen_scores.type)
        return numbers, b.map(lambda score: score.cast(element), scores), count

    def discount(self, b: TensorBuilder) -> Callable[[Scalar, Scalar], Scalar]:
        hard, sigma = super().discount(b), _scalar(b, self.sigma)
        b.require_each(sigma, lambda sigma: sigma >= 0, "soft_nms_sigma is negative")

        def discounted(score: Scalar, overlap: Scalar) -> Scalar:
            soft = score * exp(-0.5 / sigma[()] * overlap * overlap)
            return select(sigma[()] > 0, soft, hard(score, overlap))

        return discounted

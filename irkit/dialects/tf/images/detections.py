"""Non-maximum suppression for a batch of images whose boxes have a score for each class."""

from __future__ import annotations

from collections.abc import Sequence

from irkit.dialects.tf.base import MultiPrimitive, Parameter, tf_op
from irkit.dialects.tf.expressions import Point, Scalar, Steps, Tensor, TensorBuilder, select
from irkit.dialects.tf.expressions.sorting import ranking
from irkit.dialects.tf.images.suppression import EXCLUDED, choose_greedily, intersection_over_union
from irkit.dialects.tf.sizes import (
    Sizes,
    entry,
    require_natural,
    require_stretchable,
    same_shape,
    shape_of,
    smallest,
)
from irkit.dialects.tf.types import Floats, Integers
from irkit.ir import Attr, Expr, Operand, Result, kinds
from irkit.ir.types import f32, i32


@tf_op
class CombinedNonMaxSuppression(MultiPrimitive):
    """Suppresses within each class, then keeps the best boxes of all classes, padded with zeros."""

    boxes = Operand(Floats)
    scores = Operand(Floats)
    max_per_class = Parameter()
    max_total = Parameter()
    iou_threshold = Operand(Floats)
    score_threshold = Operand(Floats)
    chosen_boxes = Result(Floats)
    chosen_scores = Result(Floats)
    chosen_classes = Result(Floats)
    counts = Result(Integers)
    pad_per_class = Attr(kinds.BOOL)
    clip_boxes = Attr(kinds.BOOL)

    def result_shapes(self) -> Sequence[Sizes]:
        (batch, count, classes), boxes = shape_of(self.scores, 3), shape_of(self.boxes, 4)
        same_shape(boxes, [batch, count, boxes[2], 4])
        require_stretchable(boxes[2], classes, "needs boxes for all classes, or for each")
        for setting in self.operands[2:]:
            shape_of(setting, 0)
        each, total = entry(self.max_per_class), entry(self.max_total)
        for limit in each, total:
            require_natural(limit - 1, "needs positive limits on the number of boxes")
        total = smallest(total, each * classes) if self.pad_per_class else total
        return [batch, total, 4], [batch, total], [batch, total], [batch]

    def lower(self, b: TensorBuilder) -> Sequence[Tensor]:
        batch, total = shape_of(self.chosen_scores)
        # Boxes and choices are extended by some that are never chosen, for the padding to read.
        boxes = b.tensor(self.boxes).pad_along(1, 0, 1)
        numbers, scores = self._choose_in_classes(b, boxes)
        classes, each = scores.shape[1:]
        numbers = numbers.reshape([batch, classes * each]).pad_along(1, 0, total)
        scores = scores.reshape([batch, classes * each]).pad_along(1, 0, total, EXCLUDED)
        order = ranking(scores, total)
        best = b.compute(order.shape, lambda at: scores[at[0], order[at]])

        def class_of(at: Point) -> Scalar:
            return select(best[at] > EXCLUDED, order[at] / b.number(each, i32), 0)

        def edge(at: Point) -> Scalar:
            choice = at[:2]
            owner = class_of(choice).clamp(0, b.number(boxes.shape[2] - 1, i32))
            edge = boxes[at[0], numbers[at[0], order[choice]], owner, at[2]]
            return select(best[choice] > EXCLUDED, edge.clamp(0, 1) if self.clip_boxes else edge, 0)

        return (
            b.compute([batch, total, 4], edge),
            b.map(lambda score: select(score > EXCLUDED, score, 0), best),
            b.compute(order.shape, lambda at: class_of(at).cast(f32)),
            b.sum([batch], [total], lambda at, over: (best[at + over] > EXCLUDED).cast(i32)),
        )

    def _choose_in_classes(self, b: TensorBuilder, boxes: Tensor) -> tuple[Tensor, Tensor]:
        """The numbers and scores of the boxes chosen for each image and class."""
        s, scores = Steps(b), b.tensor(self.scores).transpose([0, 2, 1])
        threshold, floor = b.tensor(self.iou_threshold), b.tensor(self.score_threshold)
        b.require_each(threshold, lambda x: (x >= 0) & (x <= 1), "iou_threshold is not in [0, 1]")
        batch, classes, count = scores.shape
        each = smallest(entry(self.max_per_class), count + 1)

        def choose(at: Point, tables: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
            owner = smallest(at[1], boxes.shape[2] - 1)
            corners = s.read_slice(boxes, [at[0], 0, owner, 0], [1, count, 1, 4])

            def rescore(taken: Scalar, other: Expr, score: Scalar) -> Scalar:
                first = [corners[0, other, 0, edge] for edge in range(4)]
                second = [corners[0, taken, 0, edge] for edge in range(4)]
                overlap = intersection_over_union(first, second)
                return select(overlap > threshold[()], EXCLUDED, score)

            row = s.read_slice(scores, [*at, 0], [1, 1, count]).reshape([count])
            chosen, numbers, kept = choose_greedily(row, floor, each, rescore)

            def score(slot: Point) -> Scalar:
                return select(b.index(slot[2]) < b.index(chosen), kept[slot[2]], EXCLUDED)

            return (
                s.write_slice(tables[0], [*at, 0], numbers.reshape([1, 1, each])),
                s.write_slice(tables[1], [*at, 0], b.compute([1, 1, each], score)),
            )

        shape = [batch, classes, each]
        return s.repeat_over(shape[:2], (b.empty(shape, i32), b.empty(shape, f32)), choose)

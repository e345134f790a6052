"""Cross-entropies of logits. Each op gives the loss of each row, and its gradient."""

from __future__ import annotations

import operator
from collections.abc import Sequence

from irkit.dialects.math import Log
from irkit.dialects.tf.base import MultiPrimitive, tf_op
from irkit.dialects.tf.expressions import Point, Scalar, Tensor, TensorBuilder, exp, maximum, select
from irkit.dialects.tf.expressions.scattering import require_within
from irkit.dialects.tf.reductions import reduced
from irkit.dialects.tf.sizes import Invalid, Sizes, broadcast, same, shape_of, shape_text
from irkit.dialects.tf.types import Floats, Integers
from irkit.ir import Operand, Result
from irkit.ir.types import i32, i64


def softmax_and_surprise(logits: Tensor) -> tuple[Tensor, Tensor]:
    """The softmax along the last axis, and its negated logarithm."""
    b, shape, last = logits.b, logits.shape, [logits.rank - 1]
    peak = reduced(logits, last, maximum)
    shifted = b.compute(shape, lambda at: logits[at] - peak[at[:-1]])
    weights = b.map(exp, shifted)
    total = reduced(weights, last, operator.add)
    offset = b.map(lambda total: total.apply(Log), total)
    return (
        b.compute(shape, lambda at: weights[at] / total[at[:-1]]),
        b.compute(shape, lambda at: offset[at[:-1]] - shifted[at]),
    )


class CrossEntropy(MultiPrimitive):
    logits = Operand(Floats)
    loss = Result(Floats)
    gradient = Result(Floats)


@tf_op
class SoftmaxCrossEntropyWithLogits(CrossEntropy):
    """Against a distribution for each row. The operands are broadcast to a matrix."""

    labels = Operand(Floats)

    def result_shapes(self) -> Sequence[Sizes]:
        if len(shape := broadcast(shape_of(self.logits), shape_of(self.labels))) != 2:
            raise Invalid(f"needs operands that broadcast to a matrix, not {shape_text(shape)}")
        return shape[:1], shape

    def lower(self, b: TensorBuilder) -> Sequence[Tensor]:
        shape, labels = shape_of(self.gradient), b.tensor(self.labels)
        logits = b.compute(shape, b.tensor(self.logits).broadcast_at)
        softmax, surprise = softmax_and_surprise(logits)
        terms = b.compute(shape, lambda at: labels.broadcast_at(at) * surprise[at])
        gradient = b.compute(shape, lambda at: softmax[at] - labels.broadcast_at(at))
        return reduced(terms, [1], operator.add), gradient


@tf_op
class SparseSoftmaxCrossEntropyWithLogits(CrossEntropy):
    """Against the number of the right class for each row."""

    labels = Operand(Integers)

    def result_shapes(self) -> Sequence[Sizes]:
        (rows, classes), (count,) = shape_of(self.logits, 2), shape_of(self.labels, 1)
        rows = same(rows, count, "numbers of rows and labels")
        return [rows], [rows, classes]

    def lower(self, b: TensorBuilder) -> Sequence[Tensor]:
        logits, labels = b.tensor(self.logits), b.tensor(self.labels)
        require_within(labels, logits.shape[1], "a label")
        softmax, surprise = softmax_and_surprise(logits)

        # Numbers as narrow as the logits fill the same vectors.
        count = logits.shape[1]
        narrow = i32 if isinstance(count, int) and count < 2**31 else i64
        labels = b.map(lambda label: label.cast(narrow), labels)

        def is_right(at: Point) -> Scalar:
            return labels[at[0]].equals(b.number(at[1], narrow))

        terms = b.compute(logits.shape, lambda at: select(is_right(at), surprise[at], 0))
        gradient = b.compute(
            logits.shape, lambda at: softmax[at] - is_right(at).cast(logits.element)
        )
        return reduced(terms, [1], operator.add), gradient

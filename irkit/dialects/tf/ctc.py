"""Connectionist temporal classification, by the forward-backward algorithm.

A path through the frames moves through states: a blank, the first label, a blank, and so on. All
probabilities are held as logarithms, in double precision: the gradient takes small differences of
logarithms that grow with the length of the sequence.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence

from irkit.dialects.math import Log1p
from irkit.dialects.tf.base import MultiPrimitive, tf_op
from irkit.dialects.tf.expressions import (
    Point,
    Scalar,
    Steps,
    Tensor,
    TensorBuilder,
    exp,
    maximum,
    minimum,
    select,
)
from irkit.dialects.tf.expressions.scattering import columns, reach, require_within, scatter_sum
from irkit.dialects.tf.losses import softmax_and_surprise
from irkit.dialects.tf.sizes import Sizes, largest, require_natural, same, same_shape, shape_of
from irkit.dialects.tf.types import Floats, Integers
from irkit.ir import Attr, Expr, Operand, Result, kinds
from irkit.ir.types import f64, i32

_NEVER = -math.inf


def _either(first: Scalar, second: Scalar) -> Scalar:
    """The sum of two probabilities."""
    high, low = maximum(first, second), minimum(first, second)
    return select(low.equals(_NEVER), high, high + exp(low - high).apply(Log1p))


class _Lattice:
    """The states of each sequence at each frame: tensors of shape [frames, batch, states]."""

    def __init__(
        self, surprise: Tensor, labels: Tensor, counts: Tensor, lengths: Tensor, merges: bool
    ) -> None:
        b = self.b = surprise.b
        self.counts, self.lengths, self.merges = counts, lengths, merges
        frames, batch, classes = surprise.shape
        self.shape = [frames, batch, 2 * largest(reach(counts) - 1, 0) + 1]

        def label(at: Point) -> Scalar:
            state = b.number(at[1], i32)
            is_label = (state & 1).equals(1) & (state < counts[at[0]] * 2)
            return select(is_label, labels[at[0], state >> 1], b.number(classes - 1, i32))

        self.labels = b.compute(self.shape[1:], label)
        self.emissions = b.compute(
            self.shape, lambda at: -surprise[*at[:2], self.labels[at[1:]]].cast(f64)
        )

    def _arrivals(self, at: Point, direction: int, read: Callable[[Scalar], Scalar]) -> Scalar:
        """The sum of `read` over the states that are one move before (-1) or after (1) this one."""
        sequence, state = at[0], self.b.number(at[1], i32)
        last, is_blank = self.counts[sequence] * 2, (state & 1).equals(0)
        near, far = state + direction, state + 2 * direction
        stays, skips = is_blank | self.merges, ~is_blank
        if self.merges:  # only a blank keeps equal labels apart
            skips &= self.labels[at].differs_from(self.labels[sequence, far.clamp(0, last)])

        def within(other: Scalar) -> Scalar:
            return select((other >= 0) & (other <= last), read(other.clamp(0, last)), _NEVER)

        total = _either(select(stays, within(state), _NEVER), within(near))
        return select(state <= last, _either(total, select(skips, within(far), _NEVER)), _NEVER)

    def _sweep(self, direction: int, is_origin: Callable[[Point], Scalar]) -> Tensor:
        """The probability of the frames before (-1) or after (1) each one, given its state."""
        b, s, frames = self.b, Steps(self.b), self.shape[0]

        def step(i: Expr, tables: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
            table, carried = tables
            frame = i if direction < 0 else frames - 1 - i

            def element(at: Point) -> Scalar:
                moved = self._arrivals(at, direction, lambda state: carried[at[0], state])
                first = 0 if direction < 0 else self.lengths[at[0]] - 1
                origin = select(is_origin(at), moved.like(0), _NEVER)
                return select(b.number(frame, i32).equals(first), origin, moved)

            row = b.compute(self.shape[1:], element)
            emitted = s.read_slice(self.emissions, [frame, 0, 0], [1, *row.shape])
            carried = b.compute(row.shape, lambda at: row[at] + emitted[0, *at])
            return s.write_slice(table, [frame, 0, 0], row.reshape([1, *row.shape])), carried

        start = b.empty(self.shape, f64), b.full(self.shape[1:], _NEVER, f64)
        return s.repeat(frames, start, step)[0]

    def visits(self) -> Tensor:
        """The probability of the paths that spell the labels and pass through each state."""
        b = self.b

        def is_within(at: Point, first: Scalar | int, last: Scalar) -> Scalar:
            return (b.number(at[1], i32) >= first) & (b.number(at[1], i32) <= last)

        def last(at: Point) -> Scalar:
            return self.counts[at[0]] * 2

        before = self._sweep(-1, lambda at: is_within(at, 0, minimum(last(at), 1)))
        after = self._sweep(1, lambda at: is_within(at, last(at) - 1, last(at)))
        return b.map(lambda before, now, after: before + now + after, before, self.emissions, after)


@tf_op
class CTCLoss(MultiPrimitive):
    """The surprise at each sequence of labels, and its gradient. The last class is the blank."""

    logits = Operand(Floats)
    label_indices = Operand(Integers)
    label_values = Operand(Integers)
    lengths = Operand(Integers)
    loss = Result(Floats)
    gradient = Result(Floats)
    preprocess_collapse_repeated = Attr(kinds.BOOL)
    ctc_merge_repeated = Attr(kinds.BOOL)
    ignore_longer_outputs_than_inputs = Attr(kinds.BOOL)

    def result_shapes(self) -> Sequence[Sizes]:
        frames, batch, classes = shape_of(self.logits, 3)
        for size in frames, classes:
            require_natural(size - 1, "needs at least one frame and one class")
        same_shape(shape_of(self.label_indices, 2), [*shape_of(self.label_values, 1), 2])
        batch = same(batch, shape_of(self.lengths, 1)[0], "numbers of sequences and lengths")
        return [batch], [frames, batch, classes]

    def lower(self, b: TensorBuilder) -> Sequence[Tensor]:
        logits, lengths = b.tensor(self.logits), b.tensor(self.lengths)
        require_within(lengths, logits.shape[0] + 1, "the length of a sequence")
        labels, counts = self._dense_labels(b, *logits.shape[1:])
        is_scored = b.map(lambda count, length: (length > 0) & (count <= length), counts, lengths)
        if not self.ignore_longer_outputs_than_inputs:
            b.require(
                b.map(operator.le, counts, lengths), "a sequence has fewer frames than labels"
            )
        softmax, surprise = softmax_and_surprise(logits)
        lattice = _Lattice(surprise, labels, counts, lengths, self.ctc_merge_repeated)
        visits = lattice.visits()

        def total(at: Point) -> Scalar:
            """Every path starts in one of the first two states."""
            second = minimum(counts[at], 1)
            return _either(visits[0, *at, 0], select(second > 0, visits[0, *at, second], _NEVER))

        totals = b.compute(lengths.shape, total)

        def share(at: Point) -> Scalar:
            part = exp(visits[at] - totals[at[1]]).cast(logits.element)
            return select(totals[at[1]].equals(_NEVER), 0, part)

        positions = [
            b.compute(visits.shape, lambda at: b.number(at[0], i32)),
            b.compute(visits.shape, lambda at: b.number(at[1], i32)),
            b.compute(visits.shape, lambda at: lattice.labels[at[1:]]),
        ]
        expected = scatter_sum(logits.shape, positions, b.compute(visits.shape, share))

        def gradient(at: Point) -> Scalar:
            is_used = is_scored[at[1]] & (b.number(at[0], i32) < lengths[at[1]])
            return select(is_used, softmax[at] - expected[at], 0)

        def loss(is_scored: Scalar, total: Scalar) -> Scalar:
            return select(is_scored, -total, 0).cast(logits.element)

        return b.map(loss, is_scored, totals), b.compute(logits.shape, gradient)

    def _dense_labels(self, b: TensorBuilder, batch: Expr, classes: Expr) -> tuple[Tensor, Tensor]:
        """A row of labels for each sequence, and how many there are. Blanks are left out."""
        s, values = Steps(b), b.tensor(self.label_values)
        sequences = columns(b.tensor(self.label_indices))[0]
        require_within(sequences, batch, "the sequence of a label")
        b.require_each(values, lambda label: label >= 0, "a label is negative")

        def append(i: Expr, rows: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
            labels, counts = rows
            sequence, label = s.read(sequences, i), s.read(values, i)
            count = s.read(counts, sequence)
            is_kept = label < s.index(classes - 1).cast(i32)
            if self.preprocess_collapse_repeated:
                is_kept &= count.equals(0) | label.differs_from(
                    s.read(labels, sequence, maximum(count - 1, 0))
                )
            labels = s.write(labels, [sequence, count], label)
            return labels, s.write(counts, sequence, count + is_kept.cast(i32))

        rows = b.full([batch, values.size + 1], 0, i32), b.full([batch], 0, i32)
        return s.repeat(values.size, rows, append) if 0 not in (batch, values.size) else rows

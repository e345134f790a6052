"""Finding the positions at which something holds."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from irkit.dialects.tf.expressions.scalars import Scalar, select
from irkit.dialects.tf.expressions.sequential import Steps
from irkit.dialects.tf.expressions.tensors import Point, Span, Tensor, TensorBuilder
from irkit.ir import Expr
from irkit.ir.types import i32, i64


def bisect(
    b: TensorBuilder, shape: Sequence[Expr], length: Expr, holds: Callable[[Point, Scalar], Scalar]
) -> Tensor:
    """At each point, for how many of the positions below `length` `holds(point, position)` is true.

    Those must come before the others. All points take the same steps, so each step is a `compute`.
    """
    s = Steps(b)

    def halve(state: tuple[Tensor, Scalar]) -> tuple[Tensor, Scalar]:
        lowest, candidates = state
        half = candidates >> 1

        def narrowed(at: Point) -> Scalar:
            middle = lowest[at] + half
            return select(holds(at, middle - 1), middle, lowest[at])

        return b.compute(shape, narrowed), candidates - half

    start = b.full(shape, 0, i32), s.index(length + 1).cast(i32)
    if length == 0 or 0 in shape:
        return start[0]
    return s.repeat_while(lambda state: state[1] > 1, start, halve)[0]


def positions_where(mask: Tensor, count: Expr | None = None) -> Tensor:
    """The positions at which a vector is true. `count` is their number, if that is known."""
    b, s = mask.b, Steps(mask.b)

    def note(i: Expr, state: tuple[Tensor, Scalar]) -> tuple[Tensor, Scalar]:
        found, total = state
        return s.write(found, total, s.index(i).cast(i64)), total + s.read(mask, i).cast(i64)

    found, total = s.repeat(mask.shape[0], (b.empty(mask.shape, i64), s.constant(0, i64)), note)
    return found.slice([Span(0, count if isinstance(count, int) else s.expr(total))])

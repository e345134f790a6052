"""What can be known at compile time of the sizes that tiling leaves dynamic."""

import math
from dataclasses import dataclass

from irkit.analysis.divisibility import divisor_of
from irkit.dialects import affine, linalg, loop, shapes
from irkit.dialects.loop import Range
from irkit.ir import DYNAMIC, Builder, Expr, ShapedType, Value
from irkit.ir.affine import Nonlinear, as_variable, ceildiv, variable

ASSUMED_EXTENT = 240  # has many divisors, so that no tile size is preferred by accident

MIN_ROWS_PER_ITEM = 16  # enough for a register tile and for the threads to share

# A remainder of unknown size is taken in ever smaller tiles, each this many times smaller.
REMAINDER_RATIO = 4

# A loop this short may be all remainder. Its tiles are halved, as one row takes as long as two.
SHORT_LOOP = 32


@dataclass(frozen=True)
class Run:
    """A loop over tiles, each of which covers `size` points."""

    lower: Expr
    upper: Expr
    step: int
    size: int

    @property
    def bounds(self) -> tuple[Expr, Expr, Expr]:
        return self.lower, self.upper, self.step


def extents_of(b: Builder, op: linalg.Structured) -> tuple[Expr, ...]:
    sizes = [shapes.sizes_of(b, o) if isinstance(o.type, ShapedType) else () for o in op.operands]
    return op.extents_from(sizes)


def extents_assumed(op: linalg.Structured) -> list[int]:
    """The extents to plan for. A loop of unknown length is taken to be a fairly long one, unless
    it is a batch of large items: those must run well one at a time."""
    extents = [ASSUMED_EXTENT if extent == DYNAMIC else max(extent, 1) for extent in op.extents]
    if DYNAMIC in op.extents and op.enclosing(loop.Forall):  # a task may have few rows
        bounds = map(upper_bound, extents_of(Builder.before(op), op))
        extents = [min(n, bound or n) for n, bound in zip(extents, bounds, strict=True)]
    return [1, *extents[1:]] if has_dynamic_batch(op) else extents


def has_dynamic_batch(op: linalg.Structured) -> bool:
    """Whether the first loop has an unknown length, and each iteration many rows of its own."""
    if op.extents[:1] != (DYNAMIC,) or op.iterators[0] != linalg.PARALLEL:
        return False
    rows = [op.extents[loop] for loop in op.parallel_loops[1:-1]]
    return DYNAMIC in rows or math.prod(rows) >= MIN_ROWS_PER_ITEM


def upper_bound(size: Expr) -> int | None:
    """A number that `size` never exceeds, as the tile size is for a partial tile."""
    if isinstance(size, int):
        return size
    if least := _as_minimum(size):
        return min((b for e in least.exprs if (b := upper_bound(e)) is not None), default=None)
    match as_variable(size):
        case Nonlinear("floordiv" | "ceildiv" as operator, lhs, int(divisor)) if divisor > 0:
            if (most := upper_bound(lhs)) is not None:
                return most // divisor if operator == "floordiv" else int(ceildiv(most, divisor))
        case None if all(scale > 0 for _, scale in size.terms):
            bounds = [(upper_bound(variable(term)), scale) for term, scale in size.terms]
            if all(bound is not None for bound, _ in bounds):
                return size.constant + sum((bound or 0) * scale for bound, scale in bounds)
    return None


def peeled(extent: Expr, step: int) -> list[Run]:
    """Runs of whole tiles that together cover `extent`.

    A remainder that can have only one size is one tile, in a loop that runs once or not at all.
    Any other is taken in smaller and smaller tiles.
    """
    left = _remainders(extent, step)
    if left == {0}:
        return [Run(0, extent, step, step)]
    bound, end = upper_bound(extent), extent // step * step
    runs = [] if bound is not None and bound < step else [Run(0, end, step, step)]
    start = end if runs else 0
    if left and len(left - {0}) == 1:
        return [*runs, Run(start, extent, step, max(left))]
    size = 1
    while size * REMAINDER_RATIO < step:
        size *= REMAINDER_RATIO
    ratio = 2 if bound is not None and bound <= SHORT_LOOP else REMAINDER_RATIO
    while size:
        end = start + (extent - start) // size * size
        runs.append(Run(start, end, size, size))
        start, size = end, size // ratio
    return runs


def _remainders(size: Expr, step: int) -> set[int] | None:
    """The values that `size % step` can have, or None if they are not known."""
    if isinstance(size, int) or step == 1:
        return {size % step if isinstance(size, int) else 0}
    if least := _as_minimum(size):
        each = [_remainders(expr, step) for expr in least.exprs]
        return None if None in each else {value for values in each for value in values or ()}
    return {size.constant % step} if divisor_of(size - size.constant) % step == 0 else None


def _as_minimum(size: Expr) -> affine.Min | None:
    value = as_variable(size)
    return value.defined_by(affine.Min) if isinstance(value, Value) else None


def trip_count(bounds: Range) -> int | None:
    lower, upper, step = bounds
    if isinstance(span := upper - lower, int) and isinstance(step, int) and step > 0:
        return max(int(ceildiv(span, step)), 0)
    return None

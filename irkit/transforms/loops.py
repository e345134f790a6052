"""Building other loops around the body of a loop."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from irkit.analysis.divisibility import divisor_of
from irkit.dialects import affine, arith, loop, tensor
from irkit.dialects.loop import Range
from irkit.dialects.shapes import sizes_of
from irkit.dialects.views import Slice
from irkit.ir import Builder, Expr, Value
from irkit.ir.affine import substitute, variable, variables
from irkit.ir.types import index
from irkit.transforms.illegal import Illegal

Body: TypeAlias = Callable[[Builder, Sequence[Value], Sequence[Value]], Sequence[Value]]
Tiles: TypeAlias = Iterable[tuple[Value, Slice]]
"""A tile of each of some tensors, with the box where it belongs."""
TileBody: TypeAlias = Callable[[Builder, Sequence[Value], Sequence[Value]], Tiles]


def why_not_signed_for(op: loop.CountedLoop) -> str | None:
    if not isinstance(op, loop.For):
        return f"it is a '{op.name}', not a 'loop.for'"
    if op.unsigned:
        return "it compares its counter as unsigned"
    step = op.ranges[0][2]
    return "its step is not positive" if isinstance(step, int) and step <= 0 else None


def signed_for(op: loop.CountedLoop, done: str) -> loop.For:
    """The loop itself, if it is a `loop.for` that counts up. Or else it is not `done`."""
    if reason := why_not_signed_for(op):
        raise Illegal(op, f"not {done}: {reason}")
    assert isinstance(op, loop.For)
    return op


def index_range(b: Builder, op: loop.For) -> Range:
    """The range of a loop as indices, whatever type of integer it counts in."""
    (bounds,) = op.ranges
    values = dict.fromkeys(value for bound in bounds for value in variables(bound))
    casts = {
        value: variable(b.value(arith.IndexCast, value, result=index))
        for value in values
        if value.type is not index
    }
    lower, upper, step = (substitute(bound, casts) for bound in bounds)
    return lower, upper, step


def counter_at(b: Builder, op: loop.For, at: Expr) -> Value:
    """An index as a value of the type that a loop counts in."""
    if isinstance(at, int):
        return arith.constant(b, at, op.lower.type)
    return arith.index_cast(b, affine.materialize(b, at), op.lower.type)


def iteration(b: Builder, op: loop.For, at: Expr, carried: Sequence[Value]) -> Sequence[Value]:
    """A copy of the body of a loop, for one value of its counter."""
    return b.inline(op.body.block, [counter_at(b, op, at), *carried])


def copy_over(b: Builder, op: loop.For, bounds: Range, inits: Sequence[Value]) -> loop.For:
    """A copy of a loop that covers another range."""
    operands = [*(counter_at(b, op, bound) for bound in bounds), *inits]
    copy = b.insert(op.clone())
    copy.set_operands(operands)
    return copy


def nest(
    b: Builder,
    ranges: Sequence[Range],
    inits: Sequence[Value],
    body: Body,
    point: Sequence[Expr] = (),
    *,
    even_once: bool = False,
) -> Sequence[Value]:
    """Nested loops around `body(b, counters, carried)`."""
    if len(point) == len(ranges):
        return body(b, affine.materialize_all(b, point), inits)

    def inner(b: Builder, at: Expr, carried: Sequence[Value]) -> Sequence[Value]:
        return nest(b, ranges, carried, body, [*point, at], even_once=even_once)

    return loop.for_(b, ranges[len(point)], inits, inner, even_once=even_once)


def parallel_tiles(
    b: Builder, ranges: Sequence[Range], inits: Sequence[Value], body: TileBody
) -> loop.Forall:
    """A `loop.forall` whose iterations each put a tile into each tensor."""
    forall = loop.forall(b, ranges, inits)
    b = Builder.before(end := forall.body.block.terminator)
    tiles = body(b, forall.induction_variables, forall.carried)
    for (tile, box), whole in zip(tiles, forall.carried, strict=True):
        b.inside(end.regions[0].block).op(tensor.ParallelInsertSlice, tile, whole, **box.parts(b))
    return forall


def with_tiles(b: Builder, tiles: Tiles, wholes: Sequence[Value]) -> list[Value]:
    """The tensors with a tile put into each."""
    return [
        tile if box.covers(sizes_of(b, whole)) else tensor.insert_slice(b, tile, whole, box)
        for (tile, box), whole in zip(tiles, wholes, strict=True)
    ]


def tile_size(b: Builder, size: Expr, offset: Expr, end: Expr) -> Expr:
    """That of the tile at `offset`, in a loop from 0 whose last tile may be partial."""
    is_whole = isinstance(size, int) and divisor_of(end) % size == 0
    return size if is_whole else affine.minimum(b, size, end - offset)


def whole_steps(b: Builder, span: Expr, step: Expr) -> Expr:
    """The largest multiple of `step` that fits into `span`, or 0 if that is negative."""
    span = affine.maximum(b, span, 0)
    if isinstance(step, int):
        return span // step * step
    # Affine maps divide by constants only.
    return span - variable(b.value(arith.RemSI, *affine.materialize_all(b, [span, step])))

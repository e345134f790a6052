"""Which iterations of a nest of loops may touch the same element, one of them writing it.

For two accesses, the difference of their indices is written in terms of unknowns with known ranges:
how many steps each loop has taken, and how many more it has taken for the second access. They are
independent if on some axis that difference cannot be zero, by its range or by its divisors.
"""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass

from irkit.dialects import affine, arith, loop, memref
from irkit.ir import DYNAMIC, Expr, Op, Value
from irkit.ir.affine import substitute, variable, variables
from irkit.ir.types import index
from irkit.passes.loop.accesses import Access, Sweep, accesses_in, is_dense_view
from irkit.passes.loop.nests import trip_count

EARLIER, SAME, LATER = -1, 0, 1

Directions = tuple[int, ...]
"""For each loop, whether the second access comes in an EARLIER, the SAME or a LATER iteration."""

_ARITHMETIC: dict[type[Op], Callable[[Expr, Expr], Expr]] = {
    arith.AddI: operator.add,
    arith.SubI: operator.sub,
    arith.MulI: operator.mul,
}


@dataclass(frozen=True)
class Dependence:
    first: Access
    second: Access
    directions: Directions

    def __str__(self) -> str:
        first, second = (_describe(access.op) for access in (self.first, self.second))
        if not self.first.buffer or not self.second.buffer:
            return f"the effects of {second if self.first.buffer else first} are not known"
        return f"{first} and {second} may touch the same element"


def _describe(op: Op) -> str:
    position = op.location.position
    return f"'{op.name}'" + (f" on line {position.line}" if position else "")


@dataclass(frozen=True)
class Nest:
    """An op, and the counters of it and of loops inside it whose order is in question."""

    op: Op
    counters: Sequence[Value] = ()


def dependences(first: Nest, second: Nest) -> Iterator[Dependence]:
    """From the accesses of one nest to those of another whose counters have the same ranges."""
    for pair in itertools.product(shared_accesses(first), shared_accesses(second)):
        for directions in directions_between(first, second, *pair):
            yield Dependence(*pair, directions)


def shared_accesses(nest: Nest) -> list[Access]:
    """Leaves out those of buffers that each iteration allocates for itself."""
    return [
        access
        for access in accesses_in(nest.op)
        if not (isinstance(access.memory, Value) and nest.op.encloses(access.memory))
    ]


def directions_between(
    first: Nest, second: Nest, one: Access, other: Access, outer: Directions = ()
) -> Iterator[Directions]:
    """The ways to complete `outer` in which the two accesses may conflict."""
    if not _may_conflict(first, second, one, other, outer):
        return
    if len(outer) == len(first.counters):
        yield outer
        return
    for direction in (EARLIER, SAME, LATER):
        yield from directions_between(first, second, one, other, (*outer, direction))


def _may_conflict(first: Nest, second: Nest, one: Access, other: Access, outer: Directions) -> bool:
    if not one.is_write and not other.is_write:
        return False
    if one.memory is None or other.memory is None:
        return True
    if one.memory != other.memory:
        return False
    if not _have_same_axes(one.buffer, other.buffer, first.op):
        return True
    before, after = _Iteration(first), _Iteration(second)
    for early, late, direction in zip(first.counters, second.counters, outer, strict=False):
        _, step, trips = _counting(early)
        distance = variable(_Unknown(1, trips - 1)) * direction
        after.values[late] = before.value_of(early) + before.expand(step) * distance
    pairs = zip(one.indices, other.indices, strict=True)
    return all(_may_be_zero(after.expand(j) - before.expand(i)) for i, j in pairs)


def _have_same_axes(one: Value | None, other: Value | None, nest: Op) -> bool:
    if not one or not other:
        return False
    if one.defined_by(memref.GetGlobal) and other.defined_by(memref.GetGlobal):
        return True
    return one is other and is_dense_view(one) and not nest.encloses(one)


@dataclass(frozen=True, eq=False)
class _Unknown:
    lowest: float = -math.inf
    highest: float = math.inf


class _Iteration:
    """The values of one iteration of a nest, in terms of unknowns and of values from outside."""

    def __init__(self, nest: Nest) -> None:
        self.op = nest.op
        self.values: dict[Hashable, Expr] = {}

    def expand(self, expr: Expr) -> Expr:
        expanded: Expr = substitute(expr, {term: self.value_of(term) for term in variables(expr)})
        return expanded

    def value_of(self, term: Value | Sweep) -> Expr:
        if term not in self.values:
            self.values[term] = self._work_out(term)
        return self.values[term]

    def _work_out(self, term: Value | Sweep) -> Expr:
        if isinstance(term, Sweep):
            return variable(_Unknown(0, math.inf if term.count == DYNAMIC else term.count - 1))
        if not self.op.encloses(term):
            return variable(term)
        if term.defined_by(affine.Apply):
            return self.expand(affine.expr_of(term))
        if isinstance(op := term.owner, Op) and type(op) in _ARITHMETIC and term.type is index:
            operands = (self.expand(affine.expr_of(operand)) for operand in op.operands)
            return _ARITHMETIC[type(op)](*operands)
        owner = term.owner.parent_op
        if isinstance(owner, loop.CountedLoop) and term in owner.induction_variables:
            lower, step, trips = _counting(term)
            return self.expand(lower) + self.expand(step) * variable(_Unknown(0, trips - 1))
        return variable(_Unknown())


def _counting(counter: Value) -> tuple[Expr, Expr, float]:
    """The first value and the step of a counter, and the most values that it can take."""
    owner = counter.owner.parent_op
    assert isinstance(owner, loop.CountedLoop)
    lower, upper, step = owner.ranges[counter.index]
    trips = trip_count((lower, upper, step))
    return lower, step, math.inf if trips is None else trips


def _may_be_zero(expr: Expr) -> bool:
    if isinstance(expr, int):
        return expr == 0
    lowest = highest = float(expr.constant)
    for term, scale in expr.terms:
        bounds = term if isinstance(term, _Unknown) else _Unknown()
        lowest += scale * (bounds.lowest if scale > 0 else bounds.highest)
        highest += scale * (bounds.highest if scale > 0 else bounds.lowest)
    divisor = math.gcd(*(scale for _, scale in expr.terms))
    return lowest <= 0 <= highest and expr.constant % divisor == 0

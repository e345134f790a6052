"""`loop-invariant-code-motion`: compute before a loop what is the same in every iteration.

    loop.for %i = ... {
      %scale = arith.mulf %a, %b
      ...

becomes

    %scale = arith.mulf %a, %b
    loop.for %i = ... {

An op that could trap stays, since the loop might not have run it. A load moves if nothing in the
loop can write its element, and either the loop is known to run or the element to exist.
"""

import functools
from collections.abc import Sequence

from irkit.dialects import arith, loop, memref
from irkit.ir import Builder, Effect, Op, Trait, remark
from irkit.passes.loop.accesses import Access, accesses_in
from irkit.passes.loop.dependences import Dependence, Nest, directions_between
from irkit.passes.loop.nests import trip_count
from irkit.rewrite import Pass, register_pass


def _can_run_early(op: Op) -> bool:
    is_risky = any(Trait.MAY_TRAP in o.traits or isinstance(o, loop.While) for o in op.walk())
    return op.effect is Effect.NONE and Trait.TERMINATOR not in op.traits and not is_risky


def _why_load_stays(load: memref.Load, outer: loop.Loop, others: Sequence[Access]) -> str | None:
    (read,), nest = accesses_in(load), Nest(outer)
    for other in others:
        for directions in directions_between(nest, nest, read, other):
            return str(Dependence(read, other, directions))
    indices = zip(map(arith.constant_value, load.indices), load.memref.shape, strict=True)
    exists = all(at is not None and 0 <= at < size for at, size in indices)
    runs = isinstance(outer, loop.CountedLoop) and all(map(trip_count, outer.ranges))
    return None if exists or runs else "the loop might not run, and the element not exist"


def _hoist_from(outer: loop.Loop) -> None:
    accesses = functools.cache(lambda: accesses_in(outer))
    for op in outer.children():
        if any(map(outer.encloses, op.used_values())):
            continue
        if isinstance(op, memref.Load) and (reason := _why_load_stays(op, outer, accesses())):
            remark(f"not hoisted: {reason}", op.location)
        elif isinstance(op, memref.Load) or _can_run_early(op):
            Builder.before(outer).insert(op)


@register_pass("loop-invariant-code-motion")
class LoopInvariantCodeMotion(Pass):
    """Hoist loads, and ops that have no effects, if they use no value of the loop."""

    def run(self, root: Op) -> None:
        for outer in reversed(root.walk(loop.Loop)):  # inner loops first
            _hoist_from(outer)

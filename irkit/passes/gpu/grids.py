"""Dealing out the iterations of a loop to the blocks or threads of a launch."""

from collections.abc import Callable, Sequence

from irkit.dialects import affine, arith, loop
from irkit.ir import Builder, Expr, Value
from irkit.ir.affine import ceildiv, variable
from irkit.passes.loop.nests import Range


def trips(b: Builder, bounds: Range) -> Expr:
    lower, upper, step = bounds
    return at_least(b, ceildiv(upper - lower, step), 0)


def at_least(b: Builder, number: Expr, lowest: int) -> Expr:
    if isinstance(number, int):
        return max(number, lowest)
    map, values = affine.as_map([variable(affine.materialize(b, number)), lowest])
    return variable(b.value(affine.Max, values, map=map))


def clamped(b: Builder, count: Expr, limit: int) -> Expr:
    """A size for a launch, which must have at least one of everything."""
    return at_least(b, affine.minimum(b, count, limit), 1)


def deal_out(
    b: Builder, total: Expr, worker: Expr, workers: Expr, body: Callable[[Builder, Expr], object]
) -> None:
    """Have a worker do the task with its own number, and every `workers`-th after that."""
    if isinstance(total, int) and isinstance(workers, int) and total <= workers:
        is_needed = None
        if total < workers:
            operands = affine.materialize_all(b, [worker, total])
            is_needed = b.value(arith.CmpI, *operands, predicate="slt")
        body(loop.when(b, is_needed), worker)
        return

    def iteration(b: Builder, task: Expr, _: Sequence[Value]) -> Sequence[Value]:
        body(b, task)
        return ()

    loop.for_(b, (worker, total, workers), (), iteration)

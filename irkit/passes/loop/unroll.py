"""`loop-unroll`: put several copies of a loop's body in each iteration.

    loop.for %i = 0 to 10 {
      body(%i)
    }

with `factor=4` becomes

    loop.for %i = 0 to 8 step 4 {
      body(%i); body(%i + 1); body(%i + 2); body(%i + 3)
    }
    loop.for %i = 8 to 10 {
      body(%i)
    }

With `full`, no loop is left. The iterations keep their order, so unrolling is always legal.
"""

from collections.abc import Sequence

from irkit.dialects import loop
from irkit.ir import Builder, CompileError, Expr, Op, Value, remark
from irkit.passes.loop.nests import (
    LoopPass,
    copy_over,
    index_range,
    is_innermost,
    iteration,
    trip_count,
    whole_steps,
    why_not_signed_for,
)
from irkit.rewrite import register_pass
from irkit.rewrite.drivers import erase_dead_inside

# A body of more ops than this is far beyond any instruction cache, and takes minutes to compile.
MAX_UNROLLED_OPS = 100_000


def _unroll(op: loop.For, factor: int) -> Sequence[Value]:
    b = Builder.before(op)
    lower, upper, step = index_range(b, op)

    def body(b: Builder, at: Expr, values: Sequence[Value]) -> Sequence[Value]:
        for copy in range(factor):
            values = iteration(b, op, at + step * copy, values)
        return values

    # The last iteration counts even if less than a step is left for it.
    end = lower + whole_steps(b, upper - lower + step - 1, step * factor)
    values = loop.for_(b, (lower, end, step * factor), op.inits, body)
    rest = end, upper, step
    return values if trip_count(rest) == 0 else copy_over(b, op, rest, values).results


@register_pass("loop-unroll")
class Unroll(LoopPass):
    """Unroll the innermost `loop.for` ops, by a factor or in full."""

    factor: int = 4  # how many copies of the body an iteration gets
    full: bool = False  # as many as there are iterations

    def run(self, root: Op) -> None:
        if self.factor < 1:
            raise CompileError(f"the 'factor' of '{self.name}' must be positive")
        for op in self.chosen_loops(root, is_innermost):
            if reason := why_not_signed_for(op) or self._attempt(op):
                remark(f"not unrolled: {reason}", op.location)
        erase_dead_inside(root)

    def _attempt(self, op: loop.CountedLoop) -> str | None:
        assert isinstance(op, loop.For)
        trips = trip_count(op.ranges[0])
        factor = trips if self.full else self.factor
        if factor is None:
            return "the number of its iterations is not known"
        if trips is not None and trips < factor:
            return f"it has only {trips} iterations"
        if factor * len(op.walk()) > MAX_UNROLLED_OPS:
            return f"it would have more than {MAX_UNROLLED_OPS} ops"
        op.replace_with(_unroll(op, factor) if factor else op.inits)
        return None

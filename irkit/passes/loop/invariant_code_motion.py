"""`loop-invariant-code-motion`: compute before a loop what is the same in every iteration.

    loop.for %i = ... {
      %scale = arith.mulf %a, %b
      ...

becomes

    %scale = arith.mulf %a, %b
    loop.for %i = ... {

An op that could trap stays, since the loop might not have run it.
"""

from irkit.dialects import loop
from irkit.ir import Builder, Effect, Op, Trait
from irkit.rewrite import Pass, register_pass


def _can_run_early(op: Op) -> bool:
    is_risky = any(Trait.MAY_TRAP in o.traits or isinstance(o, loop.While) for o in op.walk())
    return op.effect is Effect.NONE and Trait.TERMINATOR not in op.traits and not is_risky


@register_pass("loop-invariant-code-motion")
class LoopInvariantCodeMotion(Pass):
    """Hoist ops that have no effects and use no value of the loop."""

    def run(self, root: Op) -> None:
        for outer in reversed(root.walk(loop.Loop)):  # inner loops first
            for op in outer.children():
                if not any(map(outer.encloses, op.used_values())) and _can_run_early(op):
                    Builder.before(outer).insert(op)

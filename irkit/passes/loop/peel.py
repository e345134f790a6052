"""`loop-peel`: give the last, partial step of a loop its own copy of the body.

    loop.for %i = 0 to 100 step 16 {
      %size = affine.min(16, 100 - %i)

becomes

    loop.for %i = 0 to 96 step 16 {
      %size = 16
    }
    loop.for %i = 96 to 100 step 16 {
      %size = 100 - %i

With `peel-front` it is the first iteration that is split off.
"""

from irkit.dialects import affine, loop
from irkit.ir import Builder, Expr, Op, remark
from irkit.ir.affine import variable
from irkit.ir.attributes import UnitAttr
from irkit.passes.loop.nests import (
    LoopPass,
    copy_over,
    index_range,
    trip_count,
    whole_steps,
    why_not_signed_for,
)
from irkit.rewrite import register_pass
from irkit.rewrite.drivers import erase_dead_inside

# While the pass runs, this marks the loops still to be peeled, so that their copies are known too.
_CHOSEN = "irkit.to_peel"


def _is_next(op: Op) -> bool:
    return _CHOSEN in op.attributes and all(_CHOSEN not in o.attributes for o in op.ancestors())


def _peel_last(op: loop.For) -> loop.For:
    """Returns the loop for the partial step."""
    b = Builder.before(op)
    lower, upper, step = index_range(b, op)
    end = lower + whole_steps(b, upper - lower, step)
    main = copy_over(b, op, (lower, end, step), op.inits)
    last = copy_over(b, op, (end, upper, step), main.results)
    _resolve_minima(main, upper - variable(main.induction_variables[0]) - step)
    _resolve_minima(last, step - (upper - variable(last.induction_variables[0])))
    op.replace_with(last.results)
    return last


def _resolve_minima(op: loop.For, slack: Expr) -> None:
    """Simplify each `affine.min` in a loop, given that `slack` is never negative there."""
    for least in op.walk(affine.Min):
        exprs = list(dict.fromkeys(least.exprs))
        kept = [expr for expr in exprs if not any(_exceeds(expr, e, slack) for e in exprs)]
        if 0 < len(kept) < len(exprs):
            b = Builder.before(least)
            value = kept[0] if len(kept) == 1 else affine.minimum(b, *kept)
            least.replace_with([affine.materialize(b, value)])


def _exceeds(expr: Expr, other: Expr, slack: Expr) -> bool:
    return isinstance(margin := expr - other - slack, int) and margin >= 0 and expr != other


def _peel_first(op: loop.For) -> None:
    b = Builder.before(op)
    lower, upper, step = index_range(b, op)
    first = copy_over(b, op, (lower, affine.minimum(b, lower + step, upper), step), op.inits)
    op.replace_with(copy_over(b, op, (lower + step, upper, step), first.results).results)


@register_pass("loop-peel")
class Peel(LoopPass):
    """Split the last, partial step off each `loop.for`, or else the first iteration."""

    peel_front: bool = False  # split off the first iteration
    skip_partial: bool = True  # leave the loops inside a partial step as they are

    def run(self, root: Op) -> None:
        for op in self.chosen_loops(root, lambda op: True):
            op.attributes[_CHOSEN] = UnitAttr()
        while chosen := [op for op in root.walk(loop.CountedLoop) if _is_next(op)]:
            for op in chosen:
                del op.attributes[_CHOSEN]
                self._peel(op)
        erase_dead_inside(root)

    def _peel(self, op: loop.CountedLoop) -> None:
        if reason := why_not_signed_for(op) or self._why_needless(op):
            remark(f"not peeled: {reason}", op.location)
            return
        assert isinstance(op, loop.For)
        if self.peel_front:
            _peel_first(op)
            return
        last = _peel_last(op)
        for inner in last.walk() if self.skip_partial else ():
            inner.attributes.pop(_CHOSEN, None)

    def _why_needless(self, op: loop.CountedLoop) -> str | None:
        ((lower, upper, step),) = op.ranges
        if trip_count((lower, upper, step)) in (0, 1):
            return "it runs at most once"
        is_exact = isinstance(step, int) and (step == 1 or (upper - lower) % step == 0)
        return "all of its steps are whole" if is_exact and not self.peel_front else None


@register_pass("scf-for-loop-peeling")
class UpstreamPeel(Peel):
    """Upstream's name for `loop-peel`."""

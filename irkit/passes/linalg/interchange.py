"""`linalg-interchange`: renumber the loops of structured ops, and so the order they nest in.

    linalg.matmul ins(%a, %b) outs(%c)

with `order=0,2,1` becomes

    linalg.generic {indexing_maps = [(m, k), (k, n), (m, n)] over (m, k, n),
                    iterator_types = ["parallel", "reduction", "parallel"]} ...
"""

from collections.abc import Sequence

from irkit.dialects import linalg
from irkit.ir import Builder, Op, Value, remark
from irkit.ir.affine import dim
from irkit.passes.linalg.rebuilding.restructure import accesses, generic_over, inline_body
from irkit.passes.loop.interchange import check_order
from irkit.passes.schedule.attribute import SCHEDULE
from irkit.rewrite import Pass, register_pass


def _why_not(op: linalg.Structured, order: Sequence[int]) -> str | None:
    if len(op.iterators) != len(order):
        return f"it has {len(op.iterators)} loops, not {len(order)}"
    if SCHEDULE in op.attributes:
        return "its schedule names the loops by their present order"
    reductions = [loop for loop in order if loop in op.reduction_loops]
    is_reorderable = all(linalg.find_reduction(op, i) for i in range(len(op.outputs)))
    if reductions != op.reduction_loops and not is_reorderable:
        return "its reduction cannot be reordered"
    return None


def _interchanged(op: linalg.Structured, order: Sequence[int]) -> Sequence[Value]:
    loops = [dim(order.index(old)) for old in range(len(order))]
    operands, count = accesses(op, loops), len(op.inputs)
    return generic_over(
        Builder.before(op),
        operands[:count],
        operands[count:],
        [op.iterators[old] for old in order],
        lambda b, elements: inline_body(b, op, elements, loops),
    ).results


@register_pass("linalg-interchange")
class Interchange(Pass):
    """Permute the loops of the linalg ops that have as many as the order names."""

    order: tuple[int, ...] = (1, 0)  # the old position of each loop, from the outside in

    def run(self, root: Op) -> None:
        check_order(self.name, self.order)
        for op in reversed(root.walk(linalg.Structured)):
            if reason := _why_not(op, self.order):
                remark(f"not interchanged: {reason}", op.location)
            else:
                op.replace_with(_interchanged(op, self.order))

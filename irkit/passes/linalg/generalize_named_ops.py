"""`linalg-generalize-named-ops`: spell out the maps and the body of each named op.

    linalg.matmul ins(%a, %b) outs(%c)

becomes

    linalg.generic {indexing_maps = [(m, k), (k, n), (m, n)], ...} ins(%a, %b) outs(%c) {...}
"""

from collections.abc import Sequence

from irkit.dialects import linalg
from irkit.ir import Op, Value
from irkit.rewrite import Pass, Rewriter, apply_once, pattern, register_pass


def as_generic(op: linalg.Structured, rewriter: Rewriter) -> Sequence[Value]:
    body = op.body.clone({}).block
    generic = linalg.generic(rewriter, op.inputs, op.outputs, op.maps, op.iterators, body)
    generic.attributes |= {name: value for name, value in op.attributes.items() if "." in name}
    return generic.results


@pattern(linalg.Structured)
def generalize(op: linalg.Structured, rewriter: Rewriter) -> Sequence[Value] | None:
    return None if isinstance(op, linalg.Generic) else as_generic(op, rewriter)


@pattern(linalg.Structured)
def generalize_all_but_fill(op: linalg.Structured, rewriter: Rewriter) -> Sequence[Value] | None:
    return None if isinstance(op, linalg.Generic | linalg.Fill) else as_generic(op, rewriter)


@register_pass("linalg-generalize-named-ops")
class GeneralizeNamedOps(Pass):
    """Turn named linalg ops into `linalg.generic`."""

    def run(self, root: Op) -> None:
        apply_once(root, [generalize])

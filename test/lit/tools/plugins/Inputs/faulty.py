"""Passes that go wrong in each way that a pass can."""

from irkit.dialects import arith
from irkit.ir import Op, Value
from irkit.ir.types import f64
from irkit.rewrite import Pass, Rewriter, apply_once, pattern, register_pass


@register_pass("raises")
class Raises(Pass):
    def run(self, root: Op) -> None:
        raise KeyError("no such thing")


@register_pass("breaks-types")
class BreaksTypes(Pass):
    def run(self, root: Op) -> None:
        for op in root.walk(arith.AddF):
            op.result.type = f64


@pattern(arith.AddF)
def drop_addend(op: arith.AddF, rewriter: Rewriter) -> Value | None:
    return op.lhs if arith.constant_value(op.rhs) is not None else None


@register_pass("drops-addends")
class DropsAddends(Pass):
    def run(self, root: Op) -> None:
        apply_once(root, [drop_addend])

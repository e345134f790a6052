"""`fast-math`: trade exact rounding for speed. It runs only when asked for.

    a * b + c    becomes    fma(a, b, c)
    x / y        becomes    x * (1 / y),  where y is the same throughout the enclosing loop

The first rounds once where the source rounds twice, and the second twice where it rounds once. The
second also overflows for a denormal `y`.
"""

from irkit.dialects import affine, arith, linalg, loop, math, vector
from irkit.ir import Op, Value
from irkit.ir.types import FloatType
from irkit.rewrite import Pass, Rewriter, apply_greedily, pattern, register_pass


@pattern(arith.AddF)
def fuse_multiply_add(op: arith.AddF, rewriter: Rewriter) -> Value | None:
    for term, other in ((op.lhs, op.rhs), (op.rhs, op.lhs)):
        if (product := term.defined_by(arith.MulF)) and term.users == {op: 1}:
            return rewriter.value(math.Fma, product.lhs, product.rhs, other)
    return None


@pattern(arith.DivF)
def multiply_by_reciprocal(op: arith.DivF, rewriter: Rewriter) -> Value | None:
    spread = op.rhs.defined_by(vector.Broadcast)
    divisor = spread.source if spread else op.rhs
    if not isinstance(divisor.type, FloatType) or not _is_invariant(divisor, op):
        return None
    if arith.constant_value(op.lhs) == 1:
        return None
    inverse = rewriter.value(arith.DivF, arith.constant(rewriter, 1, divisor.type), divisor)
    if spread:
        inverse = rewriter.value(vector.Broadcast, inverse, result=op.rhs.type)
    return rewriter.value(arith.MulF, op.lhs, inverse)


def _is_invariant(value: Value, user: Op) -> bool:
    """Whether a loop repeats `user` with the same `value`."""
    repeating = loop.Loop, affine.For, linalg.Structured
    innermost = next((outer for outer in user.ancestors() if isinstance(outer, repeating)), None)
    return innermost is not None and not innermost.encloses(value)


@register_pass("fast-math")
class FastMath(Pass):
    """Fuse multiplications with additions, and divide through reciprocals."""

    def run(self, root: Op) -> None:
        apply_greedily(root, [fuse_multiply_add, multiply_by_reciprocal])

"""The divisions of index arithmetic. A GPU has no instruction for them, so their form matters."""

from irkit.codegen.c.definitions import Definitions
from irkit.codegen.c.indices import DIVISIONS, index_operand, index_text
from irkit.codegen.c.types import CType
from irkit.ir import Expr
from irkit.ir.affine import Nonlinear, as_variable, variable

_UNSIGNED = {
    "floordiv": "({type})(({unsigned}){a} / {b})",
    "ceildiv": "({type})((({unsigned}){a} + {b} - 1) / {b})",
    "mod": "({type})(({unsigned}){a} % {b})",
}


def with_divisions_printed(c: Definitions, expr: Expr, type: CType, is_nonnegative: bool) -> Expr:
    """Replace each nonlinear term by its text. `is_nonnegative` says that all dividends are."""
    if isinstance(expr, int):
        return expr
    total: Expr = expr.constant
    for term, scale in expr.terms:
        if not isinstance(term, Nonlinear):
            total += variable(term) * scale
            continue
        lhs = with_divisions_printed(c, term.lhs, type, is_nonnegative)
        rhs = with_divisions_printed(c, term.rhs, type, is_nonnegative)
        if term.operator == "*":
            total += variable(f"({index_text(c, lhs * rhs)})") * scale
        else:
            total += variable(_division(c, term.operator, lhs, rhs, type, is_nonnegative)) * scale
    return total


def _division(
    c: Definitions, operator: str, lhs: Expr, rhs: Expr, type: CType, is_nonnegative: bool
) -> str:
    a, b = (str(as_variable(each) or index_operand(c, each)) for each in (lhs, rhs))
    if isinstance(rhs, int) and rhs > 0 and rhs.bit_count() == 1 and operator != "ceildiv":
        return f"({a} & {rhs - 1})" if operator == "mod" else f"({a} >> {rhs.bit_length() - 1})"
    if is_nonnegative:
        return _UNSIGNED[operator].format(type=type, unsigned=type.unsigned, a=a, b=b)
    return c.function(f"index_{operator}_{type}", type, DIVISIONS[operator], a, b)

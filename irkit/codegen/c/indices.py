"""Index arithmetic in C. The variables of these affine expressions are the names of C variables."""

from irkit.codegen.c.definitions import Definitions
from irkit.codegen.c.types import INDEX, integer_literal
from irkit.ir import Expr
from irkit.ir.affine import Nonlinear

# C rounds towards zero. The divisor of an affine expression is positive.
DIVISIONS = {
    "floordiv": "a / b - (a % b < 0)",
    "ceildiv": "a / b + (a % b > 0)",
    "mod": "a % b + (a % b < 0 ? b : 0)",
}


def index_text(c: Definitions, expr: Expr) -> str:
    if isinstance(expr, int):
        return integer_literal(expr)
    text = ""
    for term, coefficient in expr.terms:
        factor = _nonlinear_text(c, term) if isinstance(term, Nonlinear) else str(term)
        sign = (" + " if text else "") if coefficient > 0 else (" - " if text else "-")
        text += sign + (factor if abs(coefficient) == 1 else f"{factor} * {abs(coefficient)}")
    if expr.constant:
        text += f" {'+' if expr.constant > 0 else '-'} {abs(expr.constant)}"
    return text


def index_operand(c: Definitions, expr: Expr) -> str:
    """Like `index_text`, in parentheses if it is more than a name or a number."""
    text = index_text(c, expr)
    return text if text.isalnum() else f"({text})"


def _nonlinear_text(c: Definitions, term: Nonlinear) -> str:
    if term.operator == "*":
        return f"{index_operand(c, term.lhs)} * {index_operand(c, term.rhs)}"
    lhs, rhs = index_text(c, term.lhs), index_text(c, term.rhs)
    return c.function(f"index_{term.operator}", INDEX, DIVISIONS[term.operator], lhs, rhs)

"""Composing index arithmetic."""

from irkit.dialects import affine
from irkit.dialects.affine import dialect
from irkit.ir import Expr, Value
from irkit.ir.affine import Nonlinear, as_variable, dims
from irkit.rewrite import Rewriter, pattern

# Composing a chain of divisions or sums makes an expression as long as the chain, or far longer.
MAX_COMPOSED_TERMS = 32


def _composed(op: affine.MapApplication) -> list[Expr] | None:
    try:
        exprs = list(op.exprs)
    except ZeroDivisionError:
        return None
    if any(map(_needs_symbols, exprs)):
        return None
    return exprs if sum(map(_term_count, exprs)) <= MAX_COMPOSED_TERMS else None


def _needs_symbols(expr: Expr) -> bool:
    """Whether it multiplies or divides by a variable, which a map of dimensions cannot say."""
    terms = () if isinstance(expr, int) else (term for term, _ in expr.terms)
    return any(
        isinstance(t, Nonlinear) and (not isinstance(t.rhs, int) or _needs_symbols(t.lhs))
        for t in terms
    )


def _term_count(expr: Expr) -> int:
    terms = () if isinstance(expr, int) else (term for term, _ in expr.terms)
    return sum(
        1 + _term_count(t.lhs) + _term_count(t.rhs) if isinstance(t, Nonlinear) else 1
        for t in terms
    )


def _rebuilt(op: affine.MapApplication, exprs: list[Expr], rewriter: Rewriter) -> Value | None:
    if len(exprs) == 1 and (isinstance(exprs[0], int) or isinstance(as_variable(exprs[0]), Value)):
        return affine.materialize(rewriter, exprs[0])
    cls = affine.Apply if len(exprs) == 1 else type(op)
    map, values = affine.as_map(exprs)
    # A map with symbols that says the same is kept: they matter to upstream's affine loops.
    is_same = tuple(values) == op.operands and map.results == op.map(*dims(len(values)))
    return None if is_same and cls is type(op) else rewriter.value(cls, values, map=map)


@dialect.canonicalization
@pattern(affine.Apply)
def compose_apply(op: affine.Apply, rewriter: Rewriter) -> Value | None:
    """apply(f, apply(g, x), c) -> apply(h, x)"""
    exprs = _composed(op)
    return _rebuilt(op, exprs, rewriter) if exprs else None


@dialect.canonicalization
@pattern(affine.Min, affine.Max)
def compose_extremum(op: affine.Min | affine.Max, rewriter: Rewriter) -> Value | None:
    """min(x + 1, x + 4, 8, 16) -> min(x + 1, 8)"""
    sign = 1 if isinstance(op, affine.Min) else -1
    kept: list[Expr] = []
    for expr in _composed(op) or ():
        for position, other in enumerate(kept):
            if isinstance(gap := expr - other, int):
                kept[position] = expr if gap * sign < 0 else other
                break
        else:
            kept.append(expr)
    return _rebuilt(op, kept, rewriter) if kept else None

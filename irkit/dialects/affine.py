"""Index arithmetic as ops, and the way between those ops and affine expressions.

Passes compute offsets and sizes as expressions over SSA values, with Python's operators, and call
`materialize` only where an op needs an operand.
"""

from collections.abc import Iterable, Sequence

from irkit.dialects import arith
from irkit.ir import (
    AffineMap,
    Attr,
    Builder,
    Dialect,
    Expr,
    Op,
    Operands,
    Result,
    Trait,
    Value,
    kinds,
)
from irkit.ir.affine import as_variable, dim, substitute, variable, variables
from irkit.ir.constraints import Index
from irkit.ir.types import DYNAMIC, index

dialect = Dialect("affine")


class MapApplication(Op):
    map = Attr(kinds.MAP)
    arguments = Operands(Index)
    result = Result(Index)
    format = "custom<Applied>($map, $arguments) attr-dict"

    @property
    def exprs(self) -> tuple[Expr, ...]:
        """The results of the map, in terms of the values it is applied to."""
        return self.map(*(expr_of(argument) for argument in self.arguments))


@dialect.op("apply", traits=(Trait.PURE,))
class Apply(MapApplication):
    """The one result of an affine map."""


@dialect.op("min", traits=(Trait.PURE,))
class Min(MapApplication):
    """The smallest result of an affine map."""


@dialect.op("max", traits=(Trait.PURE,))
class Max(MapApplication):
    """The largest result of an affine map."""


def expr_of(value: Value) -> Expr:
    """An index value as an expression, seeing through a constant or an `affine.apply`."""
    if apply := value.defined_by(Apply):
        expr: Expr = apply.map(*map(_leaf, apply.arguments))[0]
        return expr
    return _leaf(value)


def _leaf(value: Value) -> Expr:
    known = arith.constant_value(value)
    return variable(value) if known is None else int(known)


def as_map(exprs: Sequence[Expr]) -> tuple[AffineMap, list[Value]]:
    """Split expressions over values into a map and the values to apply it to."""
    values = list(dict.fromkeys(value for expr in exprs for value in variables(expr)))
    positions = {value: dim(position) for position, value in enumerate(values)}
    return AffineMap(len(values), tuple(substitute(expr, positions) for expr in exprs)), values


def materialize(b: Builder, expr: Expr) -> Value:
    """The index value that an expression over values stands for."""
    if isinstance(expr, int):
        return arith.constant(b, expr, index)
    if isinstance(value := as_variable(expr), Value):
        return value
    map, values = as_map([expr])
    return b.value(Apply, values, map=map)


def materialize_all(b: Builder, exprs: Iterable[Expr]) -> list[Value]:
    return [materialize(b, expr) for expr in exprs]


def minimum(b: Builder, *exprs: Expr) -> Expr:
    numbers = [expr for expr in exprs if isinstance(expr, int)]
    if len(numbers) == len(exprs):
        return min(numbers)
    map, values = as_map(exprs)
    return variable(b.value(Min, values, map=map))


def static_part(exprs: Iterable[Expr]) -> tuple[int, ...]:
    """Ops store a list of sizes as integers with DYNAMIC holes, and a value for each hole."""
    return tuple(expr if isinstance(expr, int) else DYNAMIC for expr in exprs)


def dynamic_part(b: Builder, exprs: Iterable[Expr]) -> list[Value]:
    return [materialize(b, expr) for expr in exprs if not isinstance(expr, int)]


def mixed(static: Iterable[int], dynamic: Iterable[Value]) -> tuple[Expr, ...]:
    """The inverse of `static_part` and `dynamic_part`."""
    holes = iter(dynamic)
    return tuple(expr_of(next(holes)) if number == DYNAMIC else number for number in static)

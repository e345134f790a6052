"""Building conditions on indices. As for `loop.when`, None is the condition that always holds."""

from functools import partial, reduce

from irkit.dialects import affine, arith
from irkit.ir import Builder, Expr, Value


def is_less(b: Builder, lhs: Expr, rhs: Expr) -> Value:
    return b.value(arith.CmpI, *affine.materialize_all(b, [lhs, rhs]), predicate="slt")


def is_equal(b: Builder, lhs: Expr, rhs: Expr) -> Value:
    return b.value(arith.CmpI, *affine.materialize_all(b, [lhs, rhs]), predicate="eq")


def all_of(b: Builder, *conditions: Value | None) -> Value | None:
    given = [each for each in conditions if each is not None]
    return reduce(partial(b.value, arith.AndI), given) if given else None

"""Named ops that apply one function to each element."""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar, NamedTuple

from irkit.dialects import arith, math
from irkit.dialects.linalg.named import Named
from irkit.dialects.linalg.scalars import BINARY_FUNCTIONS, combine
from irkit.dialects.linalg.structured import dialect
from irkit.ir import AffineMap, Attr, Builder, Op, OptionalAttr, Value, kinds
from irkit.ir.types import FloatType


class Function(NamedTuple):
    arity: int
    build: Callable[..., Value]  # from a builder and the elements


def _op(cls: type[Op]) -> Function:
    return Function(len(cls.declaration.operands), lambda b, *elements: b.value(cls, *elements))


def _binary(name: str) -> Function:
    return Function(2, lambda b, lhs, rhs: combine(b, name, lhs, rhs))


def _reciprocal(b: Builder, element: Value) -> Value:
    one = arith.constant(b, 1, element.type) if isinstance(element.type, FloatType) else element
    return b.value(arith.DivF, one, element)


_FUNCTIONS = {name: _binary(name) for name in BINARY_FUNCTIONS} | {
    "abs": _op(math.AbsF),
    "ceil": _op(math.Ceil),
    "erf": _op(math.Erf),
    "exp": _op(math.Exp),
    "floor": _op(math.Floor),
    "log": _op(math.Log),
    "negf": _op(arith.NegF),
    "powf": _op(math.PowF),
    "reciprocal": Function(1, _reciprocal),
    "round": _op(math.Round),
    "rsqrt": _op(math.Rsqrt),
    "select": _op(arith.Select),
    "sqrt": _op(math.Sqrt),
    "square": Function(1, lambda b, element: b.value(arith.MulF, element, element)),
    "tanh": _op(math.Tanh),
}


class Pointwise(Named):
    kind: ClassVar[str]

    @property
    def input_count(self) -> int:
        return _FUNCTIONS[self.kind].arity

    @property
    def usual_maps(self) -> tuple[AffineMap, ...]:
        return (AffineMap.identity(self.rank),) * len(self.operands)

    @property
    def maps(self) -> tuple[AffineMap, ...]:
        return self.usual_maps

    def compute(self, b: Builder, *elements: Value) -> Value:
        return _FUNCTIONS[self.kind].build(b, *elements[:-1])


@dialect.op("elementwise")
class Elementwise(Pointwise):
    """Applies the function named by `kind`. Its maps may broadcast or transpose the inputs."""

    kind = Attr(kinds.dialect_enum("linalg.elementwise_kind", *_FUNCTIONS))
    indexing_maps = OptionalAttr(kinds.array_of(kinds.MAP))
    format = f"`kind` `` `=` `` qualified($kind) custom<DefaultMaps> {Named.format}"

    @property
    def maps(self) -> tuple[AffineMap, ...]:
        return self.indexing_maps or self.usual_maps

    def imply_body(self) -> None:
        super().imply_body()
        self.indexing_maps = self.maps


for _kind in sorted(_FUNCTIONS.keys() - {"max_unsigned", "min_unsigned"}):
    _name = _kind.removesuffix("_signed")
    dialect.op_like(Pointwise, _name, f"Applies `{_name}` to each element.", kind=_kind)

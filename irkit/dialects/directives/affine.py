"""Affine maps and sets, with the values that they are applied to."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from irkit.ir import AffineMap, Attribute, Op, Value
from irkit.ir.affine import IntegerSet
from irkit.syntax import Directive, ParsedOp, Printer, Token, directive


def _map_of(attribute: Attribute) -> Attribute:
    return attribute.constraints if isinstance(attribute, IntegerSet) else attribute


def _applied_text(printer: Printer, attribute: Any, values: Sequence[Value]) -> str:
    split = getattr(attribute, "constraints", attribute).num_dims
    symbols = f"[{printer.values(values[split:])}]" if values[split:] else ""
    return f"{printer.attribute(attribute)}({printer.values(values[:split])}){symbols}"


@directive
class Applied(Directive):
    """`#map(%dimensions)[%symbols]`, for a map or a set and a group of operands."""

    rule = 'affine_reference "(" values ")" ["[" values "]"]'

    def read(
        self, op: ParsedOp, attribute: Attribute, dims: list[Token], symbols: list[Token] | None
    ) -> None:
        map = _map_of(attribute)
        if isinstance(map, AffineMap) and len(dims) != map.num_dims:
            raise op.error(f"is given {len(dims)} dimensions for a map that takes {map.num_dims}")
        op.attributes[self.parts[0].key] = attribute
        op.operands[self.parts[1].name] = dims + (symbols or [])

    def write(self, op: Op, printer: Printer) -> str:
        return _applied_text(printer, *(part.read(op) for part in self.parts))

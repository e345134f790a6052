"""Affine maps and sets, with the values that they are applied to."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from irkit.ir import AffineMap, Attribute, Op, Value
from irkit.ir.affine import IntegerSet, symbol
from irkit.syntax import Directive, ParsedOp, Printer, Token, directive
from irkit.syntax.actions.affine import Subscripts

_INPUT = re.compile(r"\b([ds])(\d+)")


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


@directive
class AffineSubscripts(Directive):
    """`[%i + 1, symbol(%n)]`: a map written over the values that it is applied to."""

    rule = "subscripts"

    def read(self, op: ParsedOp, subscripts: Subscripts) -> None:
        op.attributes[self.parts[0].key], op.operands[self.parts[1].name] = subscripts

    def write(self, op: Op, printer: Printer) -> str:
        map, values = (part.read(op) for part in self.parts)
        names = [printer.value(value) for value in values]

        def spell(input: re.Match[str]) -> str:
            position = int(input[2])
            return (
                names[position] if input[1] == "d" else f"symbol({names[map.num_dims + position]})"
            )

        return f"[{_INPUT.sub(spell, ', '.join(str(result) for result in map.results))}]"


@directive
class AffineBound(Applied):
    """A number, a value, or the `max` or `min` of the results of a map."""

    rule = f'integer | VALUE | ["max" | "min"] {Applied.rule}'

    def read(self, op: ParsedOp, *bound: Any) -> None:
        match bound:
            case [int(number)]:
                super().read(op, AffineMap(0, (number,)), [], None)
            case [value]:
                super().read(op, AffineMap(0, (symbol(0),), 1), [], [value])
            case _:
                super().read(op, *bound[-3:])

    def write(self, op: Op, printer: Printer) -> str:
        map, values = (part.read(op) for part in self.parts)
        if map.results == (symbol(0),) and (map.num_dims, map.num_symbols) == (0, 1):
            return printer.value(values[0])
        if len(map.results) > 1:
            keyword = "max" if self.parts[1].name == "lower" else "min"
            return f"{keyword} {super().write(op, printer)}"
        return super().write(op, printer) if values else str(map.results[0])

"""The values that an op with regions carries in, and the results that it gives."""

from __future__ import annotations

from collections.abc import Sequence

from irkit.ir import Op, Type, Value
from irkit.ir.types import FunctionType
from irkit.syntax import Directive, ParsedOp, Printer, Token, directive

Assignments = Sequence[tuple[Token, Token]]


def read_carried(op: ParsedOp, region: str, pairs: Assignments, types: Sequence[Type]) -> None:
    """`%argument = %init, ...`: the operands `inits`, and the arguments that they start."""
    op.bind(region, [argument for argument, _ in pairs], types)
    op.operands["inits"], op.types["inits"] = [init for _, init in pairs], types


def carried_text(printer: Printer, arguments: Sequence[Value], inits: Sequence[Value]) -> str:
    pairs = zip(arguments, inits, strict=True)
    return ", ".join(
        f"{printer.value(argument)} = {printer.value(init)}" for argument, init in pairs
    )


def result_types_text(printer: Printer, results: Sequence[Value]) -> str:
    is_bare = len(results) == 1 and not isinstance(results[0].type, FunctionType)
    return printer.types_of(results) if is_bare else f"({printer.types_of(results)})"


@directive
class ArrowResults(Directive):
    """`-> type`, `-> (types)`, or nothing."""

    rule = '["->" result_types]'

    def read(self, op: ParsedOp, types: list[Type] | None) -> None:
        op.types[self.parts[0].name] = types or []

    def write(self, op: Op, printer: Printer) -> str:
        return f"-> {result_types_text(printer, op.results)}" if op.results else ""


@directive
class ParenthesizedResults(ArrowResults):
    """The same, but printed with parentheses even around one type."""

    def write(self, op: Op, printer: Printer) -> str:
        return f"-> ({printer.types_of(op.results)})" if op.results else ""


@directive
class Carried(Directive):
    """`(%argument = %init) -> (types)`: the values that a loop passes between iterations."""

    rule = '"(" optional_list{assignment} ")" "->" result_types'

    def read(self, op: ParsedOp, pairs: Assignments, types: list[Type]) -> None:
        read_carried(op, "body", pairs, types)
        op.types["outputs"] = types

    def write(self, op: Op, printer: Printer) -> str:
        inits = self.parts[0].read(op)
        pairs = carried_text(printer, op.regions[0].block.arguments[-len(inits) :], inits)
        return f"({pairs}) -> ({printer.types_of(op.results)})"

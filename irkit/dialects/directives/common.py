"""Directives that several dialects use."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from irkit.ir import DYNAMIC, Attribute, Op, Type, Value
from irkit.ir.types import FunctionType, i1
from irkit.syntax import Directive, ParsedOp, Printer, Token, directive

Mixed = Sequence[int | Token]
Assignments = Sequence[tuple[Token, Token]]


def read_mixed(op: ParsedOp, dynamic: str, static: str, items: Mixed) -> None:
    op.operands[dynamic] = [item for item in items if not isinstance(item, int)]
    op.set(**{static: [item if isinstance(item, int) else DYNAMIC for item in items]})


def mixed_text(printer: Printer, static: Iterable[int], dynamic: Iterable[Value]) -> str:
    holes = iter(dynamic)
    return ", ".join([printer.value(next(holes)) if n == DYNAMIC else str(n) for n in static])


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
class MixedList(Directive):
    """`[4, %n]`, for a group of operands and the attribute whose holes they fill."""

    rule = '"[" mixed_list "]"'

    def read(self, op: ParsedOp, items: Mixed) -> None:
        read_mixed(op, self.parts[0].name, self.parts[1].name, items)

    def write(self, op: Op, printer: Printer) -> str:
        dynamic, static = (part.read(op) for part in self.parts)
        return f"[{mixed_text(printer, static, dynamic)}]"


@directive
class MixedTuple(MixedList):
    rule = '"(" mixed_list ")"'

    def write(self, op: Op, printer: Printer) -> str:
        return f"({super().write(op, printer)[1:-1]})"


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


@directive
class TypedValue(Directive):
    """An attribute whose type is also that of the op's result."""

    rule = "typed_attribute"

    def read(self, op: ParsedOp, value: Attribute) -> None:
        if not isinstance(type := getattr(value, "type", None), Type):
            raise op.error(f"needs a value that has a type, but got {value}")
        op.attributes[self.parts[0].key], op.types["result"] = value, [type]

    def write(self, op: Op, printer: Printer) -> str:
        return printer.attribute(op.attributes[self.parts[0].key])


@directive
class SelectTypes(Directive):
    """The type of an `arith.select`, after that of its condition if that is not a scalar."""

    rule = 'type ["," type]'

    def read(self, op: ParsedOp, first: Type, second: Type | None) -> None:
        op.types["true_value"] = op.types["false_value"] = [second or first]
        op.types["condition"] = [first if second else i1]

    def write(self, op: Op, printer: Printer) -> str:
        return printer.types_of(op.results if op.operands[0].type is i1 else op.operands[:2])

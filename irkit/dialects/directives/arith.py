"""Directives for constants and selections, which other dialects borrow."""

from __future__ import annotations

from irkit.ir import Attribute, Op, Type
from irkit.ir.types import i1
from irkit.syntax import Directive, ParsedOp, Printer, directive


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

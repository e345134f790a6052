"""The parts of memref ops that a format cannot describe."""

from __future__ import annotations

from typing import Any

from irkit.ir import MemRefType, TensorType, Type
from irkit.ir.attributes import UnitAttr
from irkit.syntax import Directive, ParsedOp, Printer, Unspellable, directive
from irkit.syntax.actions.elements import Untyped, with_type


@directive
class GlobalValue(Directive):
    """A global's type, and then its elements without theirs."""

    rule = 'type ["=" initial_value]'
    helper_rules = ('initial_value: elements | "uninitialized" -> unit_attribute',)
    spells = ("type", "initial_value")

    def read(self, op: ParsedOp, type: Type, value: Untyped | UnitAttr | None) -> None:
        if not isinstance(type, MemRefType) or not type.is_static:
            raise op.error(f"type must be a memref of static shape, but got {type}")
        tensor = TensorType(type.shape, type.element)
        op.set(type=type, initial_value=with_type(value, tensor) if callable(value) else value)

    def write(self, op: Any, printer: Printer) -> str:
        value = op.initial_value
        if value is None or isinstance(value, UnitAttr):
            return f"{op.type} = uninitialized" if value else str(op.type)
        if value.type is not TensorType(op.type.shape, op.type.element):
            raise Unspellable
        return f"{op.type} = {printer.attribute(value).removesuffix(f' : {value.type}')}"


@directive
class PrefetchHints(Directive):
    rule = 'keyword "," "locality" "<" integer ">" "," keyword'
    spells = ("isWrite", "localityHint", "isDataCache")

    def read(self, op: ParsedOp, access: str, locality: int, cache: str) -> None:
        if access not in ("read", "write") or cache not in ("data", "instr"):
            raise op.error("takes 'read' or 'write', and then 'data' or 'instr'")
        op.set(is_write=access == "write", locality=locality, is_data=cache == "data")

    def write(self, op: Any, printer: Printer) -> str:
        access, cache = "write" if op.is_write else "read", "data" if op.is_data else "instr"
        return f"{access}, locality<{op.locality}>, {cache}"

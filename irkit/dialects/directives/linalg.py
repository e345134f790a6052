"""The parts of structured ops that a format cannot describe."""

from __future__ import annotations

from typing import Any

from irkit.ir import Attribute, Op, Type
from irkit.ir.attributes import ArrayAttr, DictionaryAttr, OpaqueAttr, StringAttr, to_attribute
from irkit.syntax import Directive, ParsedOp, Printer, Token, directive


@directive
class LoopNest(Directive):
    """The dictionary of maps and iterator types that comes first. The latter print as strings."""

    rule = "loop_nest"
    helper_rules = ("loop_nest: dictionary | ATTRIBUTE_NAME -> aliased",)

    def read(self, op: ParsedOp, entries: Attribute | dict[str, Attribute]) -> None:
        entries = entries.as_dict() if isinstance(entries, DictionaryAttr) else entries
        if not isinstance(entries, dict):
            raise op.error(f"needs a dictionary first, but got {entries}")
        op.attributes.update(entries)
        if isinstance(iterators := entries.get("iterator_types"), ArrayAttr):
            enum = f"{op.cls.name.partition('.')[0]}.iterator_type"
            op.attributes["iterator_types"] = to_attribute(
                OpaqueAttr(enum, item.value) if isinstance(item, StringAttr) else item
                for item in iterators.items
            )

    def write(self, op: Any, printer: Printer) -> str:
        keys = self.spelled_keys()
        shown = {key: value for key, value in op.attributes.items() if key in keys}
        for part in self.parts:
            if part.key not in shown and part.default:
                shown[part.key] = part.kind.write(part.default)
        return printer.dictionary(shown | {"iterator_types": to_attribute(op.iterator_types)})


@directive
class InsOuts(Directive):
    rule = '["ins" "(" [typed_values] ")"] ["outs" "(" [typed_values] ")"]'

    def read(self, op: ParsedOp, *groups: tuple[list[Token], list[Type]] | None) -> None:
        for name, group in zip(("inputs", "outputs"), groups, strict=True):
            op.operands[name], op.types[name] = group or ([], [])

    def write(self, op: Any, printer: Printer) -> str:
        groups = {"ins": op.inputs, "outs": op.outputs}
        return " ".join(
            f"{keyword}({printer.values(values)} : {printer.types_of(values)})"
            for keyword, values in groups.items()
            if values
        )


@directive
class NamedOperands(InsOuts):
    """`ins` and `outs` of an op whose body is implied. MLIR also reads attributes after them."""

    rule = '["ins" "(" [typed_values] ")"] "outs" "(" typed_values ")" optional_dictionary'

    def read(self, op: ParsedOp, *groups: Any) -> None:
        super().read(op, *groups[:2])
        op.attributes.update(groups[2] or ())
        op.finishers.append(lambda built: built.imply_body())


@directive
class ExtraAttributes(Directive):
    """`attrs = {...}`: the attributes of a `linalg.generic` that it does not declare."""

    rule = '["attrs" "=" dictionary]'
    writes_dictionary = True

    def read(self, op: ParsedOp, entries: dict[str, Attribute] | None) -> None:
        op.attributes.update(entries or ())

    def write(self, op: Op, printer: Printer) -> str:
        declared = {"operandSegmentSizes", *(part.key for part in op.declaration.attributes)}
        shown = {key: value for key, value in op.attributes.items() if key not in declared}
        return f"attrs = {printer.dictionary(shown)}" if shown else ""

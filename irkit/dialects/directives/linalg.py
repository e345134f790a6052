"""The parts of structured ops that a format cannot describe."""

from __future__ import annotations

from typing import Any

from irkit.ir import Attribute, Block, Builder, Op, TensorType, Trait, Type
from irkit.ir.attributes import ArrayAttr, DictionaryAttr, OpaqueAttr, StringAttr, to_attribute
from irkit.ir.registry import dialects, find_op
from irkit.ir.types import element_of
from irkit.syntax import Directive, ParsedOp, Printer, Token, directive
from irkit.syntax.statements import Argument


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


@directive
class DefaultMaps(Directive):
    """`indexing_maps = [...]`, unless they are those that the op has anyway."""

    rule = '["indexing_maps" "=" attribute]'
    spells = ("indexing_maps",)

    def read(self, op: ParsedOp, maps: Attribute | None) -> None:
        if maps:
            op.attributes["indexing_maps"] = maps

    def write(self, op: Any, printer: Printer) -> str:
        if op.maps == op.usual_maps:
            return ""
        return f"indexing_maps = {printer.attribute(op.attributes['indexing_maps'])}"


@directive
class Destinations(InsOuts):
    """`ins` and `outs` of an op that has a result for each tensor among the latter."""

    rule = '["ins" "(" [typed_values] ")"] "outs" "(" typed_values ")"'

    def read(self, op: ParsedOp, *groups: Any) -> None:
        super().read(op, *groups)
        op.types["result_tensors"] = [t for t in op.types["outputs"] if isinstance(t, TensorType)]


@directive
class ImpliedBody(Directive):
    """Nothing in the text: the op builds its own body."""

    def read(self, op: ParsedOp) -> None:
        op.finishers.append(lambda built: built.imply_body())

    def write(self, op: Op, printer: Printer) -> str:
        return ""


@directive
class Payload(Directive):
    """`{ arith.addf }`: short for a body of that one op. Attributes may stand here instead."""

    rule = '["{" keyword optional_dictionary "}"]'

    def read(self, op: ParsedOp, name: str | None, entries: dict[str, Attribute] | None) -> None:
        if not name:
            return
        if not (cls := find_op(name)):
            raise op.error(f"applies the unknown op '{name}'")

        def build_body(built: Any) -> None:
            if built.body.blocks:
                raise op.error("has both a body and an op to apply")
            block = built.body.append(Block(element_of(value.type) for value in built.operands))
            b = Builder(block, location=built.location)
            payload = cls(built.payload_operands, [block.arguments[-1].type], entries)
            b.op(dialects["linalg"].ops["linalg.yield"], b.insert(payload).results)

        op.finishers.append(build_body)

    def write(self, op: Any, printer: Printer) -> str:
        if not (payload := _payload_of(op)):
            return ""
        entries = f" {printer.dictionary(payload.attributes)}" if payload.attributes else ""
        return f"{{ {payload.name}{entries} }}"


@directive
class LongBody(Directive):
    """`(%a: f32) {...}`: the body, where `Payload` does not stand for it."""

    rule = '["(" optional_list{argument} ")" region]'

    def read(self, op: ParsedOp, arguments: list[Argument] | None, blocks: Any) -> None:
        if arguments is not None:
            op.arguments["body"], op.regions["body"] = arguments, blocks

    def write(self, op: Any, printer: Printer) -> str:
        if _payload_of(op):
            return ""
        return (
            f"({printer.arguments(op.body.block.arguments)}) {printer.region(op.body, label=False)}"
        )


def _payload_of(op: Any) -> Op | None:
    block: Block = op.body.block
    first, last = block.first, block.terminator
    if not first or first.next is not last or first.regions or len(first.results) != 1:
        return None
    is_plain = list(first.operands) == op.payload_operands and last.operands == first.results
    return first if is_plain and first.operands and Trait.UNREGISTERED not in first.traits else None

"""The directives that the format language has built in: `$part`, `type(...)`, `attr-dict`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from irkit.ir import Attr, Attribute, Block, Body, Op, Trait, Type
from irkit.ir.declaration import ValuePart
from irkit.ir.diagnostics import suggestion
from irkit.ir.registry import find_op
from irkit.ir.types import FunctionType
from irkit.syntax.directives import Directive
from irkit.syntax.reader import Token
from irkit.syntax.spellings import SPELLINGS
from irkit.syntax.statements import ParsedBlock, ParsedOp

if TYPE_CHECKING:
    from irkit.syntax.printer import Printer


class Literal(Directive):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.text, self.rule = text, f'"{text}"' if text.strip() else ""

    def write(self, op: Op, printer: Printer) -> str:
        return self.text


def _repeated(symbol: str, part: ValuePart[Any], is_required: bool) -> str:
    if part.optional:
        return symbol if is_required else f"[{symbol}]"
    if part.variadic:
        return f"list{{{symbol}}}" if is_required else f"optional_list{{{symbol}}}"
    return symbol


def _as_list(parsed: Any) -> Any:
    return parsed if isinstance(parsed, list) else [parsed] if parsed else []


class OperandNames(Directive):
    def __init__(self, part: ValuePart[Any], is_required: bool) -> None:
        super().__init__(part)
        self.part, self.rule = part, _repeated("VALUE", part, is_required)

    def read(self, op: ParsedOp, names: Token | list[Token] | None) -> None:
        op.operands[self.part.name] = _as_list(names)

    def write(self, op: Op, printer: Printer) -> str:
        return printer.values(self.part.values(op))


class Types(Directive):
    def __init__(self, part: ValuePart[Any], is_required: bool) -> None:
        super().__init__(part)
        self.part, self.rule = part, _repeated("type", part, is_required)

    def read(self, op: ParsedOp, types: Type | list[Type] | None) -> None:
        op.types[self.part.name] = _as_list(types)

    def write(self, op: Op, printer: Printer) -> str:
        return printer.types_of(self.part.values(op))


class FunctionalType(Directive):
    rule = "function_type"

    def __init__(self, inputs: Sequence[ValuePart[Any]], results: Sequence[ValuePart[Any]]) -> None:
        super().__init__()
        self.sides = inputs, results

    def read(self, op: ParsedOp, type: FunctionType) -> None:
        for parts, types in zip(self.sides, (type.inputs, type.results), strict=True):
            start, spare = 0, len(types) - sum(not part.variadic for part in parts)
            for part in parts:
                names = op.operands.get(part.name)
                count = len(names) if names is not None else max(spare, 0) if part.variadic else 1
                op.types[part.name] = types[start : start + count]
                start += count
            if start != len(types):
                raise op.error(f"needs {start} types where {type} has {len(types)}")

    def write(self, op: Op, printer: Printer) -> str:
        inputs, results = ([v for part in side for v in part.values(op)] for side in self.sides)
        return printer.signature(inputs, results)


class AttributeValue(Directive):
    def __init__(self, part: Attr[Any], is_qualified: bool = False) -> None:
        super().__init__(part)
        self.part = part
        self.spelling = SPELLINGS["attribute" if is_qualified else part.kind.spelling]
        self.rule = self.spelling.rule

    def read(self, op: ParsedOp, parsed: Any = True) -> None:
        if not self.spelling.to_text:
            op.attributes[self.part.key] = parsed
            return
        value, cases = self.spelling.to_value(parsed), self.part.kind.cases
        if cases and value not in cases:
            hint = suggestion(value, cases) or f"; expected one of {', '.join(cases)}"
            raise op.error(f"has no {self.part.name} '{value}'{hint}")
        op.attributes[self.part.key] = self.part.kind.write(value)

    def write(self, op: Op, printer: Printer) -> str:
        value = self.part.read(op)
        if self.spelling.to_text:
            return self.spelling.to_text(value)
        return printer.attribute(op.attributes.get(self.part.key) or self.part.kind.write(value))


class AttributeDictionary(Directive):
    """The attributes that the rest of the format does not write."""

    writes_dictionary = True

    def __init__(self, keyword: str = "") -> None:
        super().__init__()
        self.prefix = f"{keyword} " if keyword else ""
        words = "".join(f'"{word}" ' for word in keyword.split())
        self.rule = f"[{words}dictionary]"
        self.elided: set[str] = set()

    def read(self, op: ParsedOp, entries: dict[str, Attribute] | None) -> None:
        for key in entries or ():
            if key in op.attributes:
                raise op.error(f"is given attribute '{key}' twice")
        op.attributes.update(entries or ())

    def write(self, op: Op, printer: Printer) -> str:
        if op.attributes.keys() <= self.elided:
            return ""
        shown = {key: value for key, value in op.attributes.items() if key not in self.elided}
        return self.prefix + printer.dictionary(shown)


class RegionBody(Directive):
    rule = "region"

    def __init__(self, part: Body) -> None:
        super().__init__(part)
        self.part = part
        self.shows_arguments = True

    def read(self, op: ParsedOp, blocks: list[ParsedBlock]) -> None:
        implies_block = self.part.terminator or Trait.NO_TERMINATOR in op.cls.traits
        op.regions[self.part.name] = blocks or (
            [ParsedBlock(None, (), [])] if implies_block else []
        )

        if self.part.terminator:
            op.finishers.append(self._terminate)

    def is_present(self, op: Op) -> bool:
        return bool(self.part.read(op).blocks)

    def _terminate(self, op: Op) -> None:
        terminator = find_op(self.part.terminator) if self.part.terminator else None
        for block in self.part.read(op).blocks[-1:]:
            if terminator and not (block.last and Trait.TERMINATOR in block.last.traits):
                bodies = {part.name: Block() for part in terminator.declaration.regions}
                block.insert(terminator.build(**bodies)).location = op.location

    def write(self, op: Op, printer: Printer) -> str:
        region = self.part.read(op)
        last = region.blocks[-1].last if region.blocks else None
        is_implied = (
            last is not None
            and last.name == self.part.terminator
            and not (last.operands or last.attributes or last.regions)
        )
        implies_block = bool(self.part.terminator) or Trait.NO_TERMINATOR in op.traits
        return printer.region(
            region,
            label=self.shows_arguments
            and (not implies_block or any(b.arguments for b in region.blocks[:1])),
            without=last if is_implied else None,
        )


class RegionList(Directive):
    rule = "list{region}"

    def read(self, op: ParsedOp, regions: list[list[ParsedBlock]]) -> None:
        op.regions[self.parts[0].name] = regions

    def write(self, op: Op, printer: Printer) -> str:
        return ", ".join(map(printer.region, self.parts[0].read(op)))


class SuccessorLabel(Directive):
    rule = "BLOCK"

    def read(self, op: ParsedOp, label: Token) -> None:
        op.successors.insert(op.cls.declaration.successors.index(self.parts[0]), label)

    def write(self, op: Op, printer: Printer) -> str:
        return printer.label(self.parts[0].read(op))

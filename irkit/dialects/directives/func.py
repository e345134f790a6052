"""The signature of a function."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from irkit.ir import Attribute, Type
from irkit.ir.attributes import DictionaryAttr
from irkit.ir.types import FunctionType
from irkit.syntax import Directive, ParsedOp, Printer, Token, directive

Entries = dict[str, Attribute] | None


@directive
class Signature(Directive):
    """`(%a: f32 {attributes}) -> (f32 {attributes})`. A function with no body has no names."""

    rule = '"(" optional_list{parameter} ")" ["->" signature_results]'
    helper_rules = (
        'parameter: [VALUE ":"] type optional_dictionary [trailing_location]',
        "signature_result: type optional_dictionary",
        'signature_results: plain_type | "(" optional_list{signature_result} ")"',
    )
    binds = ("body",)
    spells = ("function_type", "arg_attrs", "res_attrs")

    def read(
        self,
        op: ParsedOp,
        parameters: list[tuple[Token | None, Type, Entries, object]],
        results: Type | list[tuple[Type, Entries]] | None,
    ) -> None:
        results = [(results, None)] if isinstance(results, Type) else results or []
        inputs = tuple(type for _, type, _, _ in parameters)
        if names := [name for name, _, _, _ in parameters if name]:
            if len(names) < len(inputs):
                raise op.error("must name all of its arguments, or none")
            op.bind("body", names, inputs)
        op.set(
            function_type=FunctionType(inputs, tuple(type for type, _ in results)),
            arg_attrs=_dictionaries([entries for _, _, entries, _ in parameters]),
            res_attrs=_dictionaries([entries for _, entries in results]),
        )

    def write(self, op: Any, printer: Printer) -> str:
        inputs, results = op.function_type.inputs, op.function_type.results
        parameters = _with_attributes(printer, inputs, op.arg_attrs)
        if op.body.blocks:
            names = map(printer.value, op.body.block.arguments)
            parameters = [f"{name}: {text}" for name, text in zip(names, parameters, strict=False)]
        text = f"({', '.join(parameters)})"
        if len(results) == 1 and not op.res_attrs and not isinstance(results[0], FunctionType):
            return f"{text} -> {results[0]}"
        if results:
            return f"{text} -> ({', '.join(_with_attributes(printer, results, op.res_attrs))})"
        return text


def _dictionaries(entries: Sequence[Entries]) -> tuple[DictionaryAttr, ...]:
    return tuple(DictionaryAttr.of(each or {}) for each in entries) if any(entries) else ()


def _with_attributes(
    printer: Printer, types: Sequence[Type], attributes: Sequence[DictionaryAttr]
) -> list[str]:
    pairs = zip(types, attributes or [DictionaryAttr()] * len(types), strict=True)
    return [f"{type} {printer.attribute(own)}" if own.entries else str(type) for type, own in pairs]

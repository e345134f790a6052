"""The table of a `cf.switch`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from irkit.ir import Block, Type, Value, VectorType
from irkit.ir.elements import DenseAttr
from irkit.ir.types import IntegerType, byte_width
from irkit.syntax import Directive, ParsedOp, Printer, Token, directive
from irkit.syntax.actions.literals import scalar_bits

_Jump = tuple[Token, tuple[list[Token], list[Type]] | None]


@directive
class SwitchTargets(Directive):
    """`[default: ^a, 42: ^b(%x : f32)]`"""

    rule = '"[" "default" ":" jump many{switch_entry} "]"'
    helper_rules = ('jump: BLOCK ["(" typed_values ")"]', 'switch_entry: "," INTEGER ":" jump')
    spells = ("case_values", "case_operand_segments")

    def read(self, op: ParsedOp, default: _Jump, cases: list[tuple[Token, _Jump]]) -> None:
        (type,) = op.types["selector"]
        if not isinstance(type, IntegerType):
            raise op.error(f"expects an integer to switch on, but got {type}")
        op.successors = [default[0], *(label for _, (label, _) in cases)]
        op.operands["default_values"], op.types["default_values"] = default[1] or ([], [])
        groups = [passed or ([], []) for _, (_, passed) in cases]
        op.operands["case_operands"] = [name for names, _ in groups for name in names]
        op.types["case_operands"] = [type for _, types in groups for type in types]
        op.set(case_operand_segments=[len(names) for names, _ in groups])
        if cases:
            numbers = (scalar_bits(number[0], type) for number, _ in cases)
            data = b"".join(number.to_bytes(byte_width(type), "little") for number in numbers)
            op.set(case_values=DenseAttr(VectorType((len(cases),), type), data))

    def write(self, op: Any, printer: Printer) -> str:
        def entry(case: object, target: Block, values: Sequence[Value]) -> str:
            passed = f"({printer.values(values)} : {printer.types_of(values)})" if values else ""
            return f"{case}: {printer.label(target)}{passed}"

        numbers = op.case_values.integers if op.case_values else ()
        cases = zip(numbers, op.case_targets, op.case_groups, strict=True)
        entries = [("default", op.default_target, op.default_values), *cases]
        return f"[{', '.join(entry(*each) for each in entries)}]"

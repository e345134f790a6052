"""The heads of loops."""

from __future__ import annotations

from typing import Any

from irkit.dialects.directives.mixed_lists import Mixed, mixed_text, read_mixed
from irkit.dialects.directives.region_values import Assignments, carried_text, read_carried
from irkit.ir import Type
from irkit.ir.types import FunctionType, index
from irkit.syntax import Directive, ParsedOp, Printer, Token, directive

_BOUNDS = ("lower", "upper", "step")


@directive
class ForCounter(Directive):
    """`%i =`. Its type comes last, with `CounterType`."""

    rule = 'VALUE "="'
    binds = ("body",)

    def read(self, op: ParsedOp, counter: Token) -> None:
        op.bind("body", [counter], [index])

    def write(self, op: Any, printer: Printer) -> str:
        return f"{printer.value(op.body.block.arguments[0])} ="


@directive
class CounterType(Directive):
    rule = '[":" type]'

    def read(self, op: ParsedOp, type: Type | None) -> None:
        counter, *carried = op.arguments["body"]
        op.arguments["body"] = [counter._replace(type=type or index), *carried]
        op.types.update(dict.fromkeys(_BOUNDS, (type or index,)))

    def write(self, op: Any, printer: Printer) -> str:
        return "" if op.lower.type is index else f": {op.lower.type}"


@directive
class ParallelCounters(Directive):
    rule = '"(" values ")"'
    binds = ("body",)

    def read(self, op: ParsedOp, counters: list[Token]) -> None:
        op.bind("body", counters, [index] * len(counters))

    def write(self, op: Any, printer: Printer) -> str:
        return f"({printer.values(op.induction_variables)})"


@directive
class ForallBounds(Directive):
    """`in (sizes)` where all loops count from zero by one, or `= (...) to (...) step (...)`."""

    rule = '("in" | "=" "(" mixed_list ")" "to") "(" mixed_list ")" ["step" "(" mixed_list ")"]'
    spells = ("staticLowerBound", "staticUpperBound", "staticStep")

    def read(self, op: ParsedOp, *lists: Any) -> None:
        if (len(lists) == 2) != (lists[-1] is None):
            raise op.error("takes either 'in (...)' or '= (...) to (...) step (...)'")
        bounds: tuple[Mixed, ...] = lists
        if len(lists) == 2:
            bounds = [0] * len(lists[0]), lists[0], [1] * len(lists[0])
        for name, items in zip(_BOUNDS, bounds, strict=True):
            read_mixed(op, name, f"static_{name}", items)

    def write(self, op: Any, printer: Printer) -> str:
        upper = mixed_text(printer, op.static_upper, op.upper)
        if not any(op.static_lower) and all(step == 1 for step in op.static_step):
            return f"in ({upper})"
        lower = mixed_text(printer, op.static_lower, op.lower)
        return f"= ({lower}) to ({upper}) step ({mixed_text(printer, op.static_step, op.step)})"


@directive
class WhileHead(Directive):
    rule = '["(" optional_list{assignment} ")"] ":" function_type'
    binds = ("before",)

    def read(self, op: ParsedOp, pairs: Assignments | None, type: FunctionType) -> None:
        read_carried(op, "before", pairs or (), type.inputs)
        op.types["outputs"] = type.results

    def write(self, op: Any, printer: Printer) -> str:
        pairs = carried_text(printer, op.before.block.arguments, op.inits)
        return f"({pairs}) " * bool(pairs) + f": {printer.signature(op.inits, op.results)}"


@directive
class SwitchCases(Directive):
    rule = "many{switch_case}"
    helper_rules = ('switch_case: "case" integer region',)

    def read(self, op: ParsedOp, cases: list[tuple[int, Any]]) -> None:
        op.set(cases=[number for number, _ in cases])
        op.regions["case_regions"] = [blocks for _, blocks in cases]

    def write(self, op: Any, printer: Printer) -> str:
        pairs = zip(op.cases, op.case_regions, strict=True)
        return " ".join(f"case {number} {printer.region(region)}" for number, region in pairs)

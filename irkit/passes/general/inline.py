"""Replaces each call with the body of its callee.

    func.func private @twice(%x: i32) -> i32 {
      %y = arith.addi %x, %x : i32                    func.func @main(%a: i32) -> i32 {
      return %y : i32                                   %y = arith.addi %a, %a : i32
    }                                           ->      return %y : i32
    func.func @main(%a: i32) -> i32 {                 }
      %b = call @twice(%a) : (i32) -> i32
      return %b : i32
    }

Kernels, recursive functions and functions of several blocks stay. A private function that is no
longer called is erased.
"""

from collections.abc import Iterator, Mapping

from irkit.dialects import conventions, func
from irkit.ir import Builder, Op, Trait, remark
from irkit.ir.symbols import nearest_table, symbols_of
from irkit.passes.general.symbol_dce import unreachable_symbols
from irkit.rewrite import Pass, count, register_pass


@register_pass("inline")
class Inline(Pass):
    """Replace calls with the bodies of their callees."""

    anchor = "builtin.module"

    # Functions that each call the next one twice would otherwise grow without bound.
    max_ops: int = 1_000_000

    def run(self, root: Op) -> None:
        for table in root.walk():
            if Trait.SYMBOL_TABLE in table.traits:
                self.inline_calls(table)

    def inline_calls(self, table: Op) -> None:
        callees = _call_graph(table)
        recursive = {function for function in callees if function in _reachable(function, callees)}
        symbols, inlined, budget = symbols_of(table), set(), self.max_ops
        for caller in _callees_first(callees):
            for call in caller.walk(func.Call):
                callee = symbols.get(call.callee)
                if callee not in callees or nearest_table(call) is not table:
                    continue
                assert isinstance(callee, func.Func)
                size = len(callee.walk())
                if reason := _obstacle(callee, callee in recursive, size <= budget):
                    remark(f"@{call.callee} is not inlined: {reason}", call.location)
                    continue
                call.replace_with(Builder.before(call).inline(callee.body.block, call.arguments))
                count("inlined calls")
                inlined.add(callee)
                budget -= size
        for function in unreachable_symbols(table, among=inlined):
            function.erase()


def _obstacle(callee: func.Func, is_recursive: bool, fits: bool) -> str | None:
    if conventions.is_kernel(callee):
        return "it is a kernel"
    if is_recursive:
        return "it is recursive"
    if len(callee.body.blocks) != 1:
        return "it has several blocks" if callee.body.blocks else "it has no body"
    if not isinstance(callee.body.block.terminator, func.Return):
        return "it does not end in a return"
    if "no_inline" in callee.attributes:
        return "it is marked no_inline"
    return None if fits else "the module would grow by more than max-ops"


def _call_graph(table: Op) -> dict[Op, list[Op]]:
    functions = {name: op for name, op in symbols_of(table).items() if isinstance(op, func.Func)}
    return {
        function: [functions[c.callee] for c in function.walk(func.Call) if c.callee in functions]
        for function in functions.values()
    }


def _reachable(function: Op, callees: Mapping[Op, list[Op]]) -> set[Op]:
    found, pending = set(), list(callees[function])
    while pending:
        if (callee := pending.pop()) not in found:
            found.add(callee)
            pending += callees[callee]
    return found


def _callees_first(callees: Mapping[Op, list[Op]]) -> Iterator[Op]:
    """Each function after those it calls, so that a body is final by the time it is copied."""
    seen, pending = set(), [(function, False) for function in reversed(list(callees))]
    while pending:
        function, is_ready = pending.pop()
        if is_ready:
            yield function
        elif function not in seen:
            seen.add(function)
            pending += [(function, True), *((callee, False) for callee in callees[function])]

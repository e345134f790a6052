"""Erases the private functions and globals that nothing public needs.

    func.func private @unused() { ... }
    func.func private @helper() { ... }         ->    func.func private @helper() { ... }
    func.func @main() { call @helper() ... }          func.func @main() { call @helper() ... }

A symbol that only unused ones refer to goes too.
"""

from collections.abc import Container

from irkit.ir import Op, Trait
from irkit.ir.attributes import StringAttr, SymbolRefAttr
from irkit.ir.symbols import referenced_symbols, symbols_of
from irkit.rewrite import Pass, count, register_pass


@register_pass("symbol-dce")
class SymbolDCE(Pass):
    """Erase private functions and globals that are not used."""

    anchor = "builtin.module"

    def run(self, root: Op) -> None:
        for table in root.walk():
            if Trait.SYMBOL_TABLE in table.traits:
                for symbol in unreachable_symbols(table, among=set(table.children())):
                    symbol.erase()
                    count("erased symbols")


def unreachable_symbols(table: Op, among: Container[Op]) -> list[Op]:
    """The private symbols `among` some ops that no other op of `table` leads to."""
    unreached = {
        name: op
        for name, op in symbols_of(table).items()
        if op in among and op.attributes.get("sym_visibility") is StringAttr("private")
    }
    candidates = set(unreached.values())
    pending = [op for op in table.children() if op not in candidates]
    named_by_table = (a.name for a in table.attributes.values() if isinstance(a, SymbolRefAttr))
    pending += (unreached.pop(name) for name in named_by_table if name in unreached)
    while pending:
        names = referenced_symbols(pending.pop())
        pending += (unreached.pop(name) for name in names if name in unreached)
    return list(unreached.values())

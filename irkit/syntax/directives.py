"""The elements that formats are made of, and how a dialect adds its own.

    @directive
    class Range(Directive):
        rule = 'VALUE "to" VALUE'

        def read(self, op: ParsedOp, first: Token, last: Token) -> None:
            op.operands["bounds"] = [first, last]

        def write(self, op: Op, printer: Printer) -> str:
            return " to ".join(map(printer.value, op.bounds))

makes `custom<Range>` usable in any format.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from irkit.ir import Attr, Op
from irkit.ir.registry import Table

if TYPE_CHECKING:
    from irkit.syntax.printer import Printer


class Directive:
    """A piece of an op's syntax: how it looks, what it says about the op, and how it prints."""

    rule = ""
    """Its grammar, in Lark's notation, over the rules and terminals of `grammar.lark`."""

    helper_rules: tuple[str, ...] = ()
    """Whole rules that `rule` refers to."""

    binds: tuple[str, ...] = ()
    """The regions whose arguments it writes, so that they need no label."""

    spells: tuple[str, ...] = ()
    """The keys of the attributes that it writes, besides those passed to it."""

    writes_dictionary = False
    """Whether it takes the place of `attr-dict`."""

    read: Callable[..., None]
    """`read(op: ParsedOp, *values)` gets a value for each symbol of `rule` that is not quoted."""

    def __init__(self, *parts: Any) -> None:
        self.parts = parts  # the declared parts named in `custom<Name>($first, $second)`

    def write(self, op: Any, printer: Printer) -> str:
        raise NotImplementedError

    def is_present(self, op: Op) -> bool:
        """As the anchor of an optional group: whether the group is printed."""
        part = self.parts[0]
        return part.key in op.attributes if isinstance(part, Attr) else bool(part.read(op))

    def spelled_keys(self) -> set[str]:
        return {*self.spells, *(part.key for part in self.parts if isinstance(part, Attr))}


class Unspellable(Exception):
    """Raised by `write` when the custom form would lose something. The op then prints generic."""


DirectiveClass = TypeVar("DirectiveClass", bound=type[Directive])

directives: Table[type[Directive]] = Table("directive", "irkit.dialects.directives")


def directive(cls: DirectiveClass) -> DirectiveClass:
    """Register a directive under the name of its class."""
    directives.add(cls.__name__, cls)
    return cls

"""The macros and small functions that a file turns out to need.

Operations on vectors are macros, because GCC and Clang warn about any function that passes a vector
wider than the flags allow. A macro may evaluate an argument twice, so arguments have no effects.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import resources

from irkit.codegen.c.types import CType


@dataclass(frozen=True)
class Macro:
    """A macro whose body is the first of `variants` whose `#if` holds, or else `portable`."""

    parameters: str
    portable: str
    variants: dict[str, str] = field(default_factory=dict)

    def text(self, name: str) -> str:
        head = f"#define {name}({self.parameters})"
        lines = []
        for position, (condition, body) in enumerate(self.variants.items()):
            lines += [f"#{'elif' if position else 'if'} {condition}", f"{head} {body}"]
        default = f"{head} {self.portable}"
        return "\n".join([*lines, "#else", default, "#endif"]) if lines else default


class Definitions:
    """Collects definitions in the order of first use."""

    def __init__(self, register_bytes: int) -> None:
        self.register_bytes = register_bytes
        self.texts: dict[str, str] = {}

    def macro(self, stem: str, type: CType, make: Callable[[], Macro], *arguments: object) -> str:
        """A use of the macro `stem` for a type. `make` is called for the first use only."""
        name = f"{stem}_{type}"
        if name not in self.texts:
            self.texts[name] = make().text(name)
        return f"{name}({', '.join(map(str, arguments))})"

    def function(self, name: str, type: CType, body: str, lhs: str, rhs: str) -> str:
        """A call of a function of the scalars `a` and `b` whose result is `body`."""
        if name not in self.texts:
            head = f"static inline {type} {name}({type} a, {type} b)"
            self.texts[name] = f"{head} {{\n  return {body};\n}}"
        return f"{name}({lhs}, {rhs})"

    def include(self, header: str) -> None:
        if header not in self.texts:
            self.texts[header] = header_text(header)


def header_text(name: str) -> str:
    return resources.files("irkit.codegen.c").joinpath(name).read_text().rstrip()

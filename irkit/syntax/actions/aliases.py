"""`#name` and `!name`: aliases, or else the attributes and types of dialects."""

import re
from typing import Any

from irkit.ir import Attribute, CompileError, Type
from irkit.ir.attributes import OpaqueAttr, TypedAttr
from irkit.ir.diagnostics import suggestion
from irkit.ir.types import OpaqueType
from irkit.syntax.limits import MAX_EXPANSION
from irkit.syntax.reader import Reader, Token, action

_STRING_OR_NAME = re.compile(r'"(?:[^"\\]|\\.)*+"|//.*|[#!][\w$.]++(?!<)')


@action
def define_alias(reader: Reader, token: Token, value: Attribute | Type) -> None:
    name = token[0].rstrip("=").rstrip()
    if "." in name:
        raise CompileError("names with a '.' are reserved for dialects")
    if name in reader.aliases:
        raise CompileError(f"redefinition of alias '{name}'")
    reader.aliases[name] = value


@action
def named_type(reader: Reader, name: Token, angled: str | None) -> Any:
    if angled is None and "." not in name[0]:
        return aliased(reader, name)
    return OpaqueType(name[0][1:], _body(reader, angled))


@action
def named_attribute(reader: Reader, name: Token, angled: str | None, type: Type | None) -> Any:
    if angled is None and "." not in name[0]:
        value = aliased(reader, name)
    else:
        value = OpaqueAttr(name[0][1:], _body(reader, angled))
    return reader.compound(TypedAttr(value, type), (value, type)) if type else value


@action
def aliased(reader: Reader, name: Token) -> Any:
    if name[0] not in reader.aliases:
        hint = suggestion(name[0], reader.aliases)
        raise reader.error(f"undefined alias '{name[0]}'{hint}", name.start())
    return reader.aliases[name[0]]


def _body(reader: Reader, angled: str | None) -> str | None:
    """The text between the brackets, on one line. Aliases are written out, as they are not kept."""
    if angled is None:
        return None
    size = 0

    def expand(found: Token) -> str:
        nonlocal size
        text = "" if found[0].startswith("//") else str(reader.aliases.get(found[0], found[0]))
        size += len(text) - len(found[0])
        if size > MAX_EXPANSION:
            raise CompileError(f"this expands to more than {MAX_EXPANSION} characters")
        return text

    lines = _STRING_OR_NAME.sub(expand, angled[1:-1]).split("\n")
    return " ".join(filter(None, map(str.strip, lines)))

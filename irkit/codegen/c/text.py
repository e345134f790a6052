"""Turning names from a graph, which may hold any character, into harmless C."""

import re
import textwrap

LINE_WIDTH = 100

_NOT_IN_IDENTIFIER = re.compile(r"[^A-Za-z0-9]+")
_NOT_IN_STRING = re.compile(rb'[^ -~]|["\\?]')  # two question marks may start a trigraph
_NOT_IN_COMMENT = re.compile(r"[^ -~]|[*\\]|\?(?=\?)")


def identifier(prefix: str, name: str) -> str:
    """The prefix keeps a name apart from keywords and from the C library."""
    words = _NOT_IN_IDENTIFIER.sub("_", name).strip("_")
    return f"{prefix}_{words.removeprefix(prefix + '_')}"


def string_literal(text: str) -> str:
    data = text.encode(errors="backslashreplace")
    return '"' + _NOT_IN_STRING.sub(lambda match: b"\\%03o" % match[0][0], data).decode() + '"'


def comment(*paragraphs: str) -> list[str]:
    lines = [
        line
        for paragraph in paragraphs
        for line in textwrap.wrap(_NOT_IN_COMMENT.sub("_", paragraph), LINE_WIDTH - 10)
    ]
    return ("/* " + "\n * ".join(lines) + " */").split("\n") if lines else []


def wrapped(line: str) -> str:
    """Break a long statement after its commas."""
    if len(line) <= LINE_WIDTH or '"' in line or "/*" in line:
        return line
    indent = " " * (len(line) - len(line.lstrip()) + 4)
    first, *pieces = line.split(", ")
    lines = [first]
    for piece in pieces:
        if len(lines[-1]) + len(piece) + 3 > LINE_WIDTH:
            lines[-1] += ","
            lines.append(indent + piece)
        else:
            lines[-1] += f", {piece}"
    return "\n".join(lines)

"""The text of IR in colours, as a notebook shows an op."""

import html
import re

from irkit.ir import Op
from irkit.syntax.printer import print_op

TOKENS = {
    "comment": r"//.*| loc\(.*\)$",
    "string": r'"(?:[^"\\]|\\.)*"',
    "value": r"%[\w$.#-]+",
    "symbol": r"[@^#][\w$.-]+",
    "operation": r"\b[a-z]\w*(?:\.\w+)+|\b(?:module|return|call)\b",
    "type": r"\b(?:tensor|memref|vector|complex)<[^<>,]*>?|\b(?:index|b?f\d+|[su]?i\d+)\b",
}
"""What to colour in a line. The HTML report uses these too, so JavaScript must read them alike."""

# Dark enough for a light theme, and light enough for a dark one.
_COLOURS = {
    "comment": "#808894",
    "string": "#2e9460",
    "value": "#b8741a",
    "symbol": "#9d5fe0",
    "operation": "#3b7de8",
    "type": "#1993a5",
}

_TOKEN = re.compile(
    "|".join(f"(?P<{kind}>{text})" for kind, text in TOKENS.items()) + "|[<>&]", re.M
)

# A notebook keeps its output in its file, and a browser has to lay all of it out.
SHOWN_ELEMENTS, SHOWN_LINES = 16, 2000


def to_html(op: Op) -> str:
    lines = print_op(op, elide_larger_than=SHOWN_ELEMENTS).rstrip().split("\n")
    if len(lines) > SHOWN_LINES:
        lines[SHOWN_LINES:] = [f"// {len(lines) - SHOWN_LINES} more lines; print() shows them all"]
    return "<pre>" + _TOKEN.sub(_coloured, "\n".join(lines)) + "</pre>"


def _coloured(token: re.Match[str]) -> str:
    text, kind = html.escape(token[0], quote=False), token.lastgroup
    return f'<span style="color:{_COLOURS[kind]}">{text}</span>' if kind else text

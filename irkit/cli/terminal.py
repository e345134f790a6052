"""Showing diagnostics, in colour if a person is watching."""

import os
import re
import sys

_BOLD, _GREEN, _PLAIN = "\033[1m", "\033[1;32m", "\033[0m"
_COLOURS = {
    "error": "\033[1;31m",
    "warning": "\033[1;35m",
    "remark": "\033[1;34m",
    "note": "\033[1;36m",
}

_HEADLINE = re.compile(rf"(.*?:\d+:\d+: |)({'|'.join(_COLOURS)}):(.*)")


def show(diagnostic: object) -> None:
    text = str(diagnostic)
    print("\n".join(map(_coloured, text.split("\n"))) if _wants_colour() else text, file=sys.stderr)


def _wants_colour() -> bool:
    return (
        sys.stderr.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    )


def _coloured(line: str) -> str:
    if headline := _HEADLINE.fullmatch(line):
        place, severity, message = headline.groups()
        return f"{_BOLD}{place}{_COLOURS[severity]}{severity}:{_PLAIN}{_BOLD}{message}{_PLAIN}"
    return f"{_GREEN}{line}{_PLAIN}" if line.strip() == "^" else line

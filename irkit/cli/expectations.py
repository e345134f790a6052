"""`--verify-diagnostics`: comparing diagnostics with comments like `expected-error {{text}}`."""

import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass

from irkit.ir import CompileError
from irkit.ir.diagnostics import Diagnostic
from irkit.ir.location import FileLocation

_EXPECTATION = re.compile(
    r"expected-(?P<severity>error|warning|remark|note)(?P<regex>-re)? *"
    r"(?:@(?P<place>[+-]\d+|above|below|unknown))? *\{\{(?P<text>.*)\}\}"
)


@dataclass(frozen=True)
class Expectation:
    severity: str
    text: str
    pattern: re.Pattern[str]
    line: int | None  # None for a diagnostic with no place in the file
    comment: FileLocation

    def matches(self, diagnostic: Diagnostic) -> bool:
        position = diagnostic.location.position
        line = position.line if position and position.file == self.comment.file else None
        is_in_place = diagnostic.severity == self.severity and line == self.line
        return is_in_place and self.pattern.search(diagnostic.message) is not None


def read_expectations(text: str, filename: str, first_line: int) -> list[Expectation]:
    source = "\n" * (first_line - 1) + text
    lines = enumerate(text.split("\n"), first_line)
    found = {number: match for number, line in lines if (match := _EXPECTATION.search(line))}
    expectations = []
    for number, match in found.items():
        comment = FileLocation(filename, number, match.start() + 1, source)
        pattern = _pattern(match["text"], bool(match["regex"]), comment)
        line = _target_line(match["place"], number, found)
        expectations.append(Expectation(match["severity"], match["text"], pattern, line, comment))
    return expectations


def _target_line(place: str | None, line: int, comment_lines: Container[int]) -> int | None:
    if place not in ("above", "below"):
        return None if place == "unknown" else line + int(place or 0)
    while line in comment_lines:
        line += 1 if place == "below" else -1
    return line


def _pattern(text: str, has_regexes: bool, comment: FileLocation) -> re.Pattern[str]:
    parts = re.split(r"\{\{(.*?)\}\}", text) if has_regexes else [text]
    try:
        return re.compile(
            "".join(f"(?:{p})" if i % 2 else re.escape(p) for i, p in enumerate(parts))
        )
    except re.error as error:
        raise CompileError(f"invalid regular expression: {error}", comment) from None


def mismatches(
    expectations: Iterable[Expectation], diagnostics: Iterable[Diagnostic]
) -> Iterator[Diagnostic]:
    """An error for each surprise, and for each unmet expectation. Notes need not be expected."""
    expected, met = list(expectations), set()
    for diagnostic in (d for first in diagnostics for d in (first, *first.notes)):
        matching = [expectation for expectation in expected if expectation.matches(diagnostic)]
        met.update(matching)
        if not matching and diagnostic.severity != "note":
            message = f"unexpected {diagnostic.severity}: {diagnostic.message}"
            yield Diagnostic("error", message, diagnostic.location)
    for expectation in expected:
        if expectation not in met:
            message = f'expected {expectation.severity} "{expectation.text}" was not produced'
            yield Diagnostic("error", message, expectation.comment)

"""Reading pipelines such as `builtin.module(func.func(linalg-tile{sizes=4,8}),cse)`."""

import dataclasses
import re
from typing import Any

from irkit.ir import CompileError
from irkit.ir.diagnostics import suggestion
from irkit.ir.location import FileLocation
from irkit.ir.registry import dialects, find_op
from irkit.rewrite.options import options_of
from irkit.rewrite.passes import Nested, Pass, passes

MAX_NESTING = 32

_NAME = re.compile(r"[\w.-]+")
_VALUE = re.compile(r"""\{([^{}]*)\}|"([^"]*)"|'([^']*)'|((?:,\s*(?![\w-]+=)|[^\s{}])*)""")


def parse_pipeline(text: str, root: str = "builtin.module") -> list[Pass]:
    """The passes to run on an op named `root`. The text may name that op around them, or not."""
    reader = _Reader(text)
    parsed = reader.sequence(depth=0)
    if reader.skip_space() < len(text):
        raise reader.error("expected ',' or the end of the pipeline")
    match parsed:
        case [Nested(op_name, inner)] if op_name in (root, "any"):
            return list(inner)
    return parsed


class _Reader:
    def __init__(self, text: str) -> None:
        self.text, self.offset = text, 0

    def error(self, message: str, offset: int | None = None) -> CompileError:
        lines = self.text[: self.offset if offset is None else offset].split("\n")
        place = FileLocation("<pipeline>", len(lines), len(lines[-1]) + 1, self.text)
        return CompileError(message, place)

    def skip_space(self) -> int:
        while self.text[self.offset : self.offset + 1].isspace():
            self.offset += 1
        return self.offset

    def accept(self, symbol: str) -> bool:
        found = self.text.startswith(symbol, self.skip_space())
        self.offset += found
        return found

    def token(self, pattern: re.Pattern[str], description: str) -> re.Match[str]:
        if not (match := pattern.match(self.text, self.offset)):
            raise self.error(f"expected {description}")
        self.offset = match.end()
        return match

    def sequence(self, depth: int) -> list[Pass]:
        if self.text[self.skip_space() :][:1] in ("", ")"):
            return []
        elements = [self.element(depth)]
        while self.accept(","):
            elements.append(self.element(depth))
        return elements

    def element(self, depth: int) -> Pass:
        start = self.skip_space()
        name = self.token(_NAME, "the name of a pass")[0]
        if self.accept("("):
            return self.nested(name, start, depth + 1)
        if not (cls := passes.find(name)):
            raise self.error(f"unknown pass '{name}'{suggestion(name, passes.names())}", start)
        values = self.options(cls) if self.accept("{") else {}
        for field in dataclasses.fields(cls):  # type: ignore[arg-type]
            is_required = field.default is field.default_factory  # both are MISSING
            if is_required and field.name not in values:
                option = field.name.replace("_", "-")
                raise self.error(f"pass '{name}' needs the option '{option}'", start)
        return cls(**values)

    def nested(self, name: str, start: int, depth: int) -> Pass:
        if depth > MAX_NESTING:
            raise self.error(f"the pipeline nests more than {MAX_NESTING} deep", start)
        if name != "any" and not find_op(name):
            dialect = dialects.find(name.partition(".")[0])
            known = ["builtin.module", "func.func", *(dialect.ops if dialect else ())]
            raise self.error(f"unknown op '{name}'{suggestion(name, known)}", start)
        inner = self.sequence(depth)
        if not self.accept(")"):
            raise self.error("expected ',' or ')'")
        return Nested(name, tuple(inner))

    def options(self, cls: type[Pass]) -> dict[str, Any]:
        known, values = options_of(cls), {}
        while not self.accept("}"):
            start = self.offset
            name = self.token(_NAME, "the name of an option or '}'")[0]
            if name not in known:
                hint = suggestion(name, known) or f"; it has {', '.join(known) or 'none'}"
                raise self.error(f"pass '{cls.name}' has no option '{name}'{hint}", start)
            text = self.value() if self.accept("=") else None
            try:
                values[known[name].field] = known[name].parse(text)
            except ValueError as error:
                raise self.error(f"option '{name}' of '{cls.name}' {error}", start) from None
        return values

    def value(self) -> str:
        return next(text for text in self.token(_VALUE, "a value").groups() if text is not None)

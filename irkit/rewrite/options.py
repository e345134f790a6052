"""The options of a pass as text: `sizes=4,8 peel=true` for the fields of its dataclass."""

import dataclasses
import re
import types
import typing
from collections.abc import Sequence
from typing import Any, Literal

from irkit.ir.diagnostics import suggestion

_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_NOUNS = {int: "an integer", float: "a number"}
_PLAIN_TEXT = re.compile(r"[^\s{}\"']+")


@dataclasses.dataclass(frozen=True)
class Option:
    field: str
    type: Any
    default: Any  # dataclasses.MISSING if the option must be given

    @property
    def name(self) -> str:
        return self.field.replace("_", "-")

    @property
    def type_text(self) -> str:
        return _type_text(self.type)

    def parse(self, text: str | None) -> Any:
        """The value for `name=text`, or for a bare `name`. Raises `ValueError`."""
        if text is None and bool not in (self.type, *typing.get_args(self.type)):
            raise ValueError("needs a value")
        return True if text is None else _parse(self.type, text)


def options_of(cls: Any) -> dict[str, Option]:
    hints = typing.get_type_hints(cls)
    options = [Option(f.name, hints[f.name], _default(f)) for f in dataclasses.fields(cls)]
    return {option.name: option for option in options}


def options_text(instance: Any) -> str:
    changed = [
        f"{field.name.replace('_', '-')}={value_text(value)}"
        for field in dataclasses.fields(instance)
        if (value := getattr(instance, field.name)) != _default(field)
    ]
    return f"{{{' '.join(changed)}}}" if changed else ""


def value_text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    text = ",".join(map(value_text, value)) if isinstance(value, tuple | list) else str(value)
    return text if _PLAIN_TEXT.fullmatch(text) else f"{{{text}}}"


def _default(field: dataclasses.Field[Any]) -> Any:
    has_factory = field.default_factory is not dataclasses.MISSING
    return (
        field.default_factory()
        if has_factory and callable(field.default_factory)
        else field.default
    )


def _type_text(type: Any) -> str:
    origin, arguments = typing.get_origin(type), typing.get_args(type)
    if origin is Literal:
        return "|".join(map(str, arguments))
    if origin in (tuple, list, Sequence):
        return f"{_type_text(arguments[0])},..."
    return _type_text(arguments[0]) if arguments else str(type.__name__)


def _parse(type: Any, text: str) -> Any:
    origin, arguments = typing.get_origin(type), typing.get_args(type)
    if origin in (types.UnionType, typing.Union):
        return _parse(arguments[0], text)
    if origin in (tuple, list, Sequence):
        return tuple(_parse(arguments[0], item.strip()) for item in text.split(",") if text)
    if origin is Literal or type is bool:
        choices = _BOOLEANS if type is bool else {str(choice): choice for choice in arguments}
        if text not in choices:
            wanted = "true or false" if type is bool else f"one of {', '.join(choices)}"
            raise ValueError(f"must be {wanted}, but is '{text}'{suggestion(text, choices)}")
        return choices[text]
    try:
        return type(text)
    except ValueError:
        raise ValueError(f"must be {_NOUNS.get(type, type.__name__)}, but is '{text}'") from None

"""Lists of what is registered, for `--list-passes`, `--show-dialects` and `--help`."""

import dataclasses
import sys
from collections.abc import Sequence

from irkit.ir.plugins import load_installed_plugins
from irkit.ir.registry import dialects
from irkit.rewrite.options import Option, options_of, value_text
from irkit.rewrite.passes import passes


def list_passes() -> str:
    load_installed_plugins()
    rows = []
    for name in passes.names():
        cls = passes[name]
        rows.append((f"--{name}", summary(cls)))
        rows += (
            (f"    {o.name}=<{o.type_text}>", default_text(o)) for o in options_of(cls).values()
        )
    return table(rows)


def show_dialects() -> str:
    load_installed_plugins()
    return f"Available Dialects: {','.join(dialects.names())}\n"


def default_text(option: Option) -> str:
    if option.default is dataclasses.MISSING:
        return "required"
    return (
        "optional" if option.default in (None, (), "") else f"default: {value_text(option.default)}"
    )


def summary(thing: object) -> str:
    """The first paragraph of the docstring of a class or function, or else of its module."""
    text = thing.__doc__ or ""
    if not text or text.startswith(f"{getattr(thing, '__name__', '')}("):  # made up by dataclass
        text = sys.modules[thing.__module__].__doc__ or ""
    return " ".join(text.partition("\n\n")[0].split())


def table(rows: Sequence[tuple[str, str]]) -> str:
    return "".join(f"  {left:<36} {right}".rstrip() + "\n" for left, right in rows)

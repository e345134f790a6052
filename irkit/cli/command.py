"""What all the commands share: flags in LLVM's style, and failing without a traceback."""

import argparse
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import NoReturn

from irkit.cli import terminal
from irkit.ir.diagnostics import CompileError, Error, crash, suggestion

_BOOLEANS = {"": True, "true": True, "1": True, "false": False, "0": False}


class Flags(argparse.ArgumentParser):
    """Takes each flag with one dash or two, and a switch also as `--switch=false`."""

    def __init__(self, prog: str, description: str | None) -> None:
        formatter = argparse.RawDescriptionHelpFormatter
        super().__init__(prog, None, description, formatter_class=formatter, allow_abbrev=False)
        self.add_argument("--version", action=_Version, nargs=0, help="print irkit's version")

    def switch(self, name: str, help: str, *, default: bool = False) -> None:
        self.add_argument(name, action="store_true", default=default, help=help)

    def read(self, arguments: Sequence[str] | None) -> argparse.Namespace:
        options, others = self.read_known(arguments)
        if others:
            raise self.unknown(others[0][0])
        return options

    def read_known(
        self, arguments: Sequence[str] | None
    ) -> tuple[argparse.Namespace, list[tuple[str, str]]]:
        """The declared flags, and the name and value of each other flag in the order given."""
        declared, others, switches = [], [], {}
        words = iter(sys.argv[1:] if arguments is None else arguments)
        for word in words:
            name, equals, value = word.lstrip("-").partition("=")
            spelling = f"-{name}" if len(name) == 1 else f"--{name}"
            action = self._option_string_actions.get(spelling)
            if word == "--":
                declared += [word, *words]
            elif word == "-" or not word.startswith("-"):
                declared.append(word)
            elif action is None:
                others.append((name, value))
            elif action.const is True and action.nargs == 0:
                switches[action.dest] = self._boolean(spelling, value)
            elif action.nargs is None:  # joined, so that the value may itself begin with a dash
                declared.append(f"{spelling}={value if equals else self._value(spelling, words)}")
            else:
                declared.append(spelling + equals + value)
        options = self.parse_args(declared)
        vars(options).update(switches)
        return options, others

    def unknown(self, name: str, also_known: Sequence[str] = ()) -> CompileError:
        known = [*self._option_string_actions, *(f"--{other}" for other in also_known)]
        hint = suggestion(f"--{name}", known) or f"; see '{self.prog} --help'"
        return CompileError(f"unknown flag '--{name}'{hint}")

    def error(self, message: str) -> NoReturn:
        hint = f"; see '{self.prog} --help'" if "are required" in message else ""
        raise CompileError(message + hint)

    def _boolean(self, flag: str, text: str) -> bool:
        if text.lower() not in _BOOLEANS:
            self.error(f"{flag} must be true or false, but is '{text}'")
        return _BOOLEANS[text.lower()]

    def _value(self, flag: str, words: Iterator[str]) -> str:
        if (value := next(words, None)) is None:
            self.error(f"{flag} needs a value")
        return value


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"{parser.prog} {version('irkit')}")
        parser.exit()


def run_command(body: Callable[[], int | None]) -> int:
    """Run a command and return its exit status. Whatever goes wrong becomes a diagnostic."""
    try:
        status = body() or 0
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # the reader has seen enough; keep Python from flushing again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        report(error)
        return 1


def report(error: Exception) -> None:
    """Show an error. With IRKIT_TRACEBACK set, also show the Python calls that led to it."""
    if os.environ.get("IRKIT_TRACEBACK"):
        import traceback

        traceback.print_exception(error)
    if isinstance(error, CompileError):
        text = str(error.diagnostic)
    elif isinstance(error, Error):
        text = str(error) if ": error: " in str(error).partition("\n")[0] else f"error: {error}"
    elif isinstance(error, OSError):
        text = f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}"
    else:
        text = str(crash("irkit", error).diagnostic)
    terminal.show(text)

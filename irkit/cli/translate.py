"""Translates between irkit's IR and other formats."""

import sys
from collections.abc import Sequence

from irkit.cli.command import Flags, run_command
from irkit.cli.files import Input, add_file_flags, write_output
from irkit.cli.ir_flags import add_ir_flags, load_plugins
from irkit.cli.listings import summary, table
from irkit.cli.tf_flags import add_tf_flags
from irkit.cli.translations import Request, translations
from irkit.ir import CompileError
from irkit.ir.diagnostics import blaming
from irkit.ir.plugins import credit, load_installed_plugins


class _TranslateFlags(Flags):
    def __init__(self) -> None:
        super().__init__("irkit-translate", __doc__)
        add_file_flags(self)
        add_ir_flags(self)
        add_tf_flags(self)

    def format_help(self) -> str:
        load_installed_plugins()
        rows = [(f"--{name}", summary(translations[name])) for name in translations.names()]
        return f"{super().format_help()}\ntranslations:\n{table(rows)}"


def main(arguments: Sequence[str] | None = None) -> int:
    return run_command(lambda: _translate(arguments))


def _translate(arguments: Sequence[str] | None) -> None:
    flags = _TranslateFlags()
    options, chosen = flags.read_known(arguments)
    load_plugins(options)
    for name, _ in chosen:
        if not translations.find(name):
            raise flags.unknown(name, translations.names())
    if len(chosen) != 1:
        choices = ", ".join(f"--{name}" for name in translations.names())
        raise CompileError(f"give exactly one of {choices}")
    name, _ = chosen[0]
    with blaming(f"translation '{name}'{credit(translations[name])}"):
        write_output(options.output, translations[name](Request(Input(options.input), options)))


if __name__ == "__main__":
    sys.exit(main())

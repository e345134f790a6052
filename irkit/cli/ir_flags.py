"""The flags that say how IR is read and printed, and which plugins are loaded."""

from argparse import Namespace

from irkit import syntax
from irkit.cli.command import Flags
from irkit.ir import Op, verify
from irkit.ir.plugins import Plugin, load_plugin


def add_ir_flags(flags: Flags) -> None:
    flags.switch("--allow-unregistered-dialect", "accept ops of dialects that irkit does not know")
    flags.switch("--mlir-print-op-generic", "print every op in the generic form")
    flags.switch("--mlir-print-debuginfo", "print locations")
    flags.add_argument(
        "--mlir-elide-elementsattrs-if-larger",
        type=int,
        metavar="N",
        help="leave out constants of more than N elements",
    )
    add_plugin_flags(flags)


def add_plugin_flags(flags: Flags) -> None:
    flags.add_argument(
        "--load-pass-plugin",
        "--load-dialect-plugin",
        dest="plugins",
        action="append",
        default=[],
        metavar="PLUGIN",
        help="a Python file, a module, or the name of an 'irkit.plugins' entry point",
    )


def load_plugins(options: Namespace) -> list[Plugin]:
    return [load_plugin(name) for name in options.plugins]


def read_module(text: str, filename: str, options: Namespace, first_line: int = 1) -> Op:
    allowed = options.allow_unregistered_dialect
    module: Op = syntax.parse_module(
        text, filename, allow_unregistered=allowed, first_line=first_line
    )
    verify(module)
    return module


def printed(op: Op, options: Namespace, *, generic: bool = False, upstream: bool = False) -> str:
    return syntax.print_op(
        op,
        generic=generic or options.mlir_print_op_generic,
        debug_info=options.mlir_print_debuginfo,
        elide_larger_than=options.mlir_elide_elementsattrs_if_larger,
        upstream=upstream,
    )

"""MLIR's text: reading it, printing it, and giving ops a syntax of their own."""

from irkit.syntax import actions as _actions  # noqa: F401 (importing them registers them)
from irkit.syntax.directives import Directive, Unspellable, directive
from irkit.syntax.parser import parse_module
from irkit.syntax.printer import Printer, print_op, to_upstream
from irkit.syntax.reader import Token
from irkit.syntax.statements import ParsedOp

__all__ = [
    "Directive",
    "ParsedOp",
    "Printer",
    "Token",
    "Unspellable",
    "directive",
    "parse_module",
    "print_op",
    "to_upstream",
]

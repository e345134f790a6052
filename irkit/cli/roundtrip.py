"""`--verify-roundtrip`: IR must survive being printed and parsed, in both of its forms."""

import itertools

from irkit.ir import CompileError, Op, verify
from irkit.ir.diagnostics import Diagnostic
from irkit.syntax import parse_module, print_op


def verify_roundtrip(module: Op, allow_unregistered: bool) -> None:
    expected = print_op(module, generic=True)
    for form, text in (("custom", print_op(module)), ("generic", expected)):
        problem = f"the {form} form of the IR does not parse back"
        try:
            copy = parse_module(text, f"<{form} form>", allow_unregistered=allow_unregistered)
            verify(copy)
        except CompileError as error:
            cause = Diagnostic("note", error.diagnostic.message, error.diagnostic.location)
            raise CompileError(problem, module.location, [cause]) from error
        lines = expected.split("\n"), print_op(copy, generic=True).split("\n")
        for before, after in itertools.zip_longest(*lines, fillvalue=""):
            if before != after:
                notes = [Diagnostic("note", f"was: {before.strip()[:400]}")]
                notes.append(Diagnostic("note", f"is:  {after.strip()[:400]}"))
                raise CompileError(f"{problem} to the same IR", module.location, notes)

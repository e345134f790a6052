"""Crash reproducers: the input of a failed pipeline with that pipeline, in MLIR's format."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from irkit import syntax
from irkit.cli.files import write_output
from irkit.ir import CompileError, Op
from irkit.ir.attributes import quoted
from irkit.ir.diagnostics import Diagnostic
from irkit.rewrite import Instrumentation, Nested, Pass, PassManager

_PIPELINE = re.compile(r'mlir_reproducer:\s*\{[^"]*?pipeline:\s*"((?:[^"\\]|\\.)*)"')
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|.)")


def recorded_pipeline(text: str, filename: str) -> str:
    if not (match := _PIPELINE.search(text)):
        raise CompileError(f"'{filename}' is not a reproducer: it records no pipeline")
    escaped = match[1].encode()
    return _ESCAPE.sub(
        lambda m: bytes.fromhex(m[1].decode()) if m[1][1:] else m[1], escaped
    ).decode()


@contextmanager
def reproducing(path: str, module: Op, pipeline: str) -> Iterator[None]:
    """If the `with` block fails, write the module as it was before, and say so in the error."""
    original = module.clone()
    try:
        yield
    except CompileError as error:
        resource = f"mlir_reproducer: {{\n      pipeline: {quoted(pipeline)}\n    }}"
        trailer = f"\n{{-#\n  external_resources: {{\n    {resource}\n  }}\n#-}}\n"
        write_output(path, syntax.print_op(original, debug_info=True) + trailer)
        found, note = error.diagnostic, Diagnostic("note", f"reproducer written to '{path}'")
        raise CompileError(found.message, found.location, (*found.notes, note)) from error


class LocalReproducer(Instrumentation):
    """Records only the pass that fails, with the IR that it was given."""

    def __init__(self, path: str) -> None:
        self.path = path

    @contextmanager
    def around(self, pass_: Pass, root: Op) -> Iterator[None]:
        *inner, module = root, *root.ancestors()
        for op in inner:
            pass_ = Nested(op.name, [pass_])
        with reproducing(self.path, module, str(PassManager([pass_]))):
            yield

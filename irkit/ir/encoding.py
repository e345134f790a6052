"""The text in a file's bytes, however an editor or a shell has saved it."""

import codecs

from irkit.ir.diagnostics import CompileError

_BYTECODE_MAGIC = b"ML\xefR"


def decoded(data: bytes) -> str:
    """UTF-8, or UTF-16 with its mark, which is what `>` writes in Windows PowerShell."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    return data.decode("utf-8-sig", "surrogateescape")


def ir_text(data: bytes, file_name: str) -> str:
    if data.startswith(_BYTECODE_MAGIC):
        raise CompileError(f"'{file_name}' is MLIR bytecode; print it with mlir-opt first")
    return decoded(data)

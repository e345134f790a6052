"""The input and the output of a command, each a file or a standard stream."""

import os
import stat
import sys
from dataclasses import dataclass

from irkit.cli.command import Flags
from irkit.ir import CompileError

STANDARD_STREAM = "-"


def add_file_flags(flags: Flags) -> None:
    flags.add_argument("input", nargs="?", default=STANDARD_STREAM, help="default: standard input")
    flags.add_argument(
        "-o",
        dest="output",
        default=STANDARD_STREAM,
        metavar="FILE",
        help="default: standard output",
    )


@dataclass(frozen=True)
class Input:
    path: str

    @property
    def name(self) -> str:
        return "<stdin>" if self.path == STANDARD_STREAM else self.path

    def read_bytes(self) -> bytes:
        try:
            if self.path == STANDARD_STREAM:
                return sys.stdin.buffer.read()
            with open(self.path, "rb") as file:
                return file.read()
        except OSError as error:
            raise CompileError(f"cannot read '{self.name}': {error.strerror}") from error

    def read_text(self) -> str:
        data = self.read_bytes()
        if data.startswith(b"ML\xefR"):
            raise CompileError(f"'{self.name}' is MLIR bytecode; print it with mlir-opt first")
        return data.decode("utf-8-sig", "surrogateescape")


def write_output(path: str, content: str | bytes) -> None:
    data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
    if path == STANDARD_STREAM:
        sys.stdout.flush()
        remaining = memoryview(data)
        while remaining:  # an unbuffered stream may take only a part
            remaining = remaining[sys.stdout.buffer.write(remaining) :]
        return
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # a device or a pipe
            with open(path, "wb") as stream:
                stream.write(data)
        else:
            _replace(os.path.realpath(path), data)
    except OSError as error:
        raise CompileError(f"cannot write '{path}': {error.strerror}") from error


def _replace(path: str, data: bytes) -> None:
    """Readers see the old file or the whole new one, never a part."""
    draft = os.path.join(os.path.dirname(path), f".irkit-{os.urandom(6).hex()}")
    try:
        with open(draft, "xb") as file:
            file.write(data)
        if os.path.exists(path):
            os.chmod(draft, stat.S_IMODE(os.stat(path).st_mode))
        os.replace(draft, path)
    finally:
        if os.path.exists(draft):
            os.unlink(draft)

"""`Compiled.save`, `irkit.load` and pickling."""

import os
from pathlib import Path

import numpy as np

from irkit.api.compiled import Compiled
from irkit.api.records import Unsavable, record_of, restored
from irkit.ir import CompileError
from irkit.ir.hashing import IS_XXH3
from irkit.runtime.archive import VERSION, ArchiveReader, ArchiveWriter, version_of
from irkit.runtime.checked_files import (
    DamagedError,
    read_aligned,
    with_checksum,
    without_checksum,
    write_checked,
)
from irkit.runtime.memory import Array, Bytes, pack


def save(compiled: Compiled, path: str | os.PathLike[str]) -> None:
    _require_checksums()
    try:
        write_checked(Path(path), archive_of(compiled))
    except OSError as error:
        raise CompileError(f"cannot write '{path}': {error.strerror}") from None


def load(path: str | os.PathLike[str]) -> Compiled:
    """Read what `Compiled.save` wrote. That runs code from the file, so it must be trusted."""
    try:
        contents = read_aligned(Path(path))
    except OSError as error:
        raise CompileError(f"cannot read '{path}': {error.strerror}") from None
    return _checked(contents, f"'{path}'")


def to_bytes(compiled: Compiled) -> bytes:
    _require_checksums()
    return b"".join(with_checksum(archive_of(compiled)))


def from_bytes(data: bytes) -> Compiled:
    """Pickles refer to this function by its name and module."""
    (contents,) = pack([np.frombuffer(data, np.uint8)])
    return _checked(contents, "the pickle")


def archive_of(compiled: Compiled) -> list[Bytes]:
    archive = ArchiveWriter()
    try:
        return archive.finish(record_of(compiled, archive))
    except Unsavable as reason:
        raise CompileError(f"this function cannot be saved or pickled: {reason}") from None


def from_archive(contents: Array) -> Compiled:
    archive = ArchiveReader(contents)
    return restored(archive.description, archive)


def _checked(contents: Array, name: str) -> Compiled:
    if (version := version_of(contents)) is None:
        raise CompileError(f"{name} is not a function that irkit has saved")
    if version > VERSION:
        raise CompileError(f"{name} has format version {version}; this irkit reads up to {VERSION}")
    _require_checksums()
    try:
        return from_archive(without_checksum(contents))
    except DamagedError as error:
        raise CompileError(f"{name} is damaged or cut short: {error}") from None


def _require_checksums() -> None:
    """The cache may use any hash, but files that travel have the one that the format names."""
    if not IS_XXH3:
        raise CompileError("saving and loading need xxhash; install it with: pip install xxhash")

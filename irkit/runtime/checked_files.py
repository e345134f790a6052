"""Files that end in a checksum that shows any later damage."""

import os
from collections.abc import Sequence
from pathlib import Path

from irkit.files.writing import write_whole
from irkit.ir.hashing import HASH_BYTES, hasher
from irkit.runtime.memory import Allocation, Array, Bytes


class DamagedError(Exception):
    """Some bytes are not those that were written."""


def with_checksum(pieces: Sequence[Bytes]) -> list[Bytes]:
    checksum = hasher()
    for piece in pieces:
        checksum.update(piece)
    return [*pieces, checksum.digest()]


def without_checksum(contents: Array) -> Array:
    body, checksum = contents[:-HASH_BYTES], contents[-HASH_BYTES:]
    if hasher(body.data).digest() != checksum.tobytes():
        raise DamagedError("its checksum does not match")
    return body


def read_aligned(path: Path) -> Array:
    """A file in memory of the kind that weights are kept in, so that they can stay there."""
    with open(path, "rb") as file:
        contents = Allocation(os.fstat(file.fileno()).st_size).bytes
        return contents[: file.readinto(contents.data)]


def read_checked(path: Path) -> Array:
    return without_checksum(read_aligned(path))


def write_checked(path: Path, pieces: Sequence[Bytes], mode: int = 0o666) -> None:
    write_whole(path, with_checksum(pieces), mode)

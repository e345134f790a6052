"""Files that appear whole or not at all, and end in a checksum that shows any later damage."""

import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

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


def write_whole(path: Path, pieces: Sequence[Bytes], mode: int = 0o666) -> None:
    """Readers see the old file or all of the new one. `mode` is for a file that is new."""
    if path.exists() and not path.is_file():  # a device or a pipe, which must stay one
        with open(path, "wb") as stream:
            stream.writelines(pieces)
        return
    path = Path(os.path.realpath(path))
    draft = path.with_name(f".irkit-{os.urandom(6).hex()}")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.writelines(pieces)
        with suppress(FileNotFoundError):
            draft.chmod(stat.S_IMODE(path.stat().st_mode))
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)

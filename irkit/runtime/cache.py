"""The folder of libraries that earlier runs have built.

An entry appears all at once, by a rename, and ends in a checksum, so processes need no lock to
share the folder and a damaged file is rebuilt. Loading an entry runs it, so a folder that other
users can write to is not used.
"""

import hashlib
import os
import stat
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

MAX_BYTES = 512 * 2**20

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def cache_key(*ingredients: str) -> str:
    return hashlib.sha256("\0".join(ingredients).encode(errors="surrogateescape")).hexdigest()


def default_folder() -> Path:
    if chosen := os.environ.get("IRKIT_CACHE_DIR"):
        return Path(chosen)
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser(usual), "irkit")


class Cache:
    def __init__(self, root: Path, max_bytes: int = MAX_BYTES) -> None:
        # The root may be shared with other programs, or be readable by all. This part is ours.
        self.folder = root.absolute() / "libraries"
        self.max_bytes = max_bytes

    def find(self, key: str) -> Path | None:
        path = self.folder / f"{key}.so"
        try:
            self._check_private()
            contents = path.read_bytes()
        except OSError:
            return None
        if _checksum(contents[:-_CHECKSUM_BYTES]) != contents[-_CHECKSUM_BYTES:]:
            return None
        with suppress(OSError):
            path.touch()  # for eviction
        return path

    def store(self, key: str, library: bytes) -> Path:
        """Add an entry, or raise `OSError` and leave nothing behind."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._check_private()
        self._evict(room=len(library))
        path = self.folder / f"{key}.so"
        descriptor, draft = tempfile.mkstemp(dir=self.folder, suffix=".part")
        try:
            with open(descriptor, "wb") as file:
                file.write(library + _checksum(library))
            os.replace(draft, path)
        finally:
            Path(draft).unlink(missing_ok=True)
        return path

    def _check_private(self) -> None:
        status = self.folder.stat()
        if status.st_uid != os.getuid() or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
            raise PermissionError("other users can write to it")

    def _evict(self, room: int) -> None:
        """Remove the files that have gone unused for longest. Others may be doing the same."""
        entries = []
        for path in self.folder.iterdir():
            with suppress(FileNotFoundError):
                entries.append((path.stat(), path))
        for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
            room += status.st_size
            if room > self.max_bytes:
                path.unlink(missing_ok=True)


def _checksum(contents: bytes) -> bytes:
    return hashlib.sha256(contents).digest()

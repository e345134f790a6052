"""Keeping executables in the cache, under a hash of all that went into them."""

import functools
import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeGuard

import numpy as np

import irkit
from irkit.api.executables.base import Executable, Loader
from irkit.api.executables.kinds import MACHINE_CODE_KINDS
from irkit.api.extensions import is_extended
from irkit.api.options import GPU_TARGETS, Options
from irkit.files.cache import Cache, cache_key
from irkit.files.hashing import hasher
from irkit.runtime.loading import PLATFORM
from irkit.runtime.mapping import contents_of
from irkit.runtime.toolchain import Compiler
from irkit.targets.host import host_features, host_target

_CHUNK_BYTES = 2**18  # stays in the L2 cache between being read and being hashed


def key_for(model: object, options: Options, target: str = "cpu") -> str | None:
    """The key of a model, given something whose `repr` stands for it. None if it has none."""
    is_watched = options.dump_directory is not None or options.instrumentations
    if model is None or not options.cache or options.autotune or is_watched:
        return None
    if (tools := _tools(target, options)) is None:
        return None
    schedules = digest_of_files([Path(options.schedules)] if options.schedules else [])
    if (version := _version_in_use()) is None or schedules is None:
        return None
    code = version, np.__version__  # which folds constants
    machine = PLATFORM, host_target(), sorted(host_features()), tools
    return cache_key(model, replace(options, device=None), schedules, code, machine)


def _tools(target: str, options: Options) -> object:
    """What builds a target's machine code, and for which GPU. None if it has no such code."""
    if target not in GPU_TARGETS:
        return Compiler.find().identity if target == "cpu" else None
    from irkit.runtime.cuda.toolchain import find_tools

    compiler, architecture = find_tools(options.gpu, options.device, is_emulated=target != "cuda")
    return target, compiler.identity, architecture


def find(key: str | None, device: int | None = None) -> Executable | None:
    """Looking for extensions takes up to a tenth of a second, so a miss does not ask."""
    functions = Cache("functions")
    if not key or not os.path.exists(functions.path_of(key)) or is_extended():
        return None
    contents = functions.find(key, contents_of)
    return None if contents is None else Loader(contents, MACHINE_CODE_KINDS, None, device).load()


def may_keep(key: str | None, key_now: Callable[[], str | None]) -> TypeGuard[str]:
    """Once the passes have run: whether a key covers all that went into their result."""
    is_unchanged = key is not None and key == key_now() and _version() == _version_in_use()
    return is_unchanged and not is_extended()


def keep(key: str, executable: Executable) -> None:
    """It must be machine code."""
    Cache("functions").store(key, executable.archived())


def digest_of_files(paths: Sequence[Path]) -> list[tuple[str, str]] | None:
    """None unless all can be read, and read again."""
    if not all(map(os.path.isfile, paths)):
        return None
    try:
        return [(path.name, _digest_of_file(path)) for path in paths]
    except OSError:
        return None


def _digest_of_file(path: Path) -> str:
    total = hasher()
    with open(path, "rb", buffering=0) as file:
        while chunk := file.read(_CHUNK_BYTES):
            total.update(chunk)
    return total.hexdigest()


def _version() -> str | None:
    """As for Python's own caches, the size and time of each of irkit's files.

    None if one has changed since irkit was imported, as the code that runs may be older.
    """
    try:
        statuses = [(path, os.stat(path)) for path in _files_under(irkit.__path__[0])]
    except OSError:
        return None
    now = time.time_ns()
    if any(irkit.IMPORTED_AT <= each.st_ctime_ns <= now for _, each in statuses):
        return None
    return cache_key(sorted((path, each.st_size, each.st_mtime_ns) for path, each in statuses))


_version_in_use = functools.cache(_version)


def _files_under(root: str) -> Iterator[str]:
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = (name for name in subfolders if name != "__pycache__")
        yield from (os.path.join(folder, name) for name in names)

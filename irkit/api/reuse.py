"""Keeping whole compiled functions in the cache, under a hash of all that went into them."""

import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from irkit.api.compiled import Compiled
from irkit.api.options import Options
from irkit.api.state import Stateful
from irkit.ir.hashing import hasher
from irkit.ir.plugins import loaded_plugins
from irkit.ir.registry import dialects
from irkit.passes.host import host_features, host_target
from irkit.rewrite.passes import passes
from irkit.runtime import NativeFunction
from irkit.runtime.cache import Cache, cache_key
from irkit.runtime.loading import PLATFORM
from irkit.runtime.toolchain import Compiler

_CHUNK_BYTES = 2**18  # stays in the L2 cache between being read and being hashed


def key_for(model: object, options: Options) -> str | None:
    """The key of a model, given something whose `repr` stands for it. None if it has none."""
    is_watched = options.dump_directory is not None or options.instrumentations
    if not options.cache or options.autotune or is_watched:
        return None
    schedules = digest_of_files([Path(options.schedules)] if options.schedules else [])
    code = [_version_of(name) for name in sorted({"irkit", *_extensions()})]
    if None in code or schedules is None:
        return None
    flags = replace(options, plugins=[os.fspath(plugin) for plugin in options.plugins])
    machine = PLATFORM, host_target(), sorted(host_features()), Compiler.find().identity
    return cache_key(model, flags, schedules, code, machine)


def find(key: str | None) -> Compiled | None:
    from irkit.api.saving import from_archive

    contents = Cache("functions").find(key) if key else None
    return None if contents is None else from_archive(contents)


def keep(key: str | None, compiled: Compiled) -> None:
    from irkit.api.saving import archive_of

    if key:
        Cache("functions").store(key, archive_of(compiled))


def is_machine_code(compiled: Compiled) -> bool:
    """Whether nothing is left to compile, and nothing is left to TensorFlow."""
    runner = compiled.runner
    inner = runner.compiled.runner if isinstance(runner, Stateful) else runner
    return isinstance(inner, NativeFunction)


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
    return str(total.hexdigest())


def _extensions() -> Iterator[str]:
    """The packages that have added to irkit, as plugins or by registering something directly."""
    modules = [plugin.module for plugin in loaded_plugins()]
    modules += (each.__module__ for each in passes.loaded())
    for dialect in dialects.loaded():
        modules += (op.__module__ for op in list(dialect.ops.values()))
        modules += (pattern.rewrite.__module__ for pattern in dialect.canonicalizations)
    return (module.partition(".")[0] for module in modules)


@cache  # what counts is the code that this process has loaded, not later edits
def _version_of(name: str) -> str | None:
    """As for Python's own caches, the size and time of each file. None for code that has none."""
    module = sys.modules.get(name)
    files = [path for folder in getattr(module, "__path__", ()) for path in _files_under(folder)]
    try:
        statuses = [(path, os.stat(path)) for path in files or [getattr(module, "__file__", "")]]
    except (OSError, TypeError):
        return None
    return cache_key(sorted((path, each.st_size, each.st_mtime_ns) for path, each in statuses))


def _files_under(root: str) -> Iterator[str]:
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = (name for name in subfolders if name != "__pycache__")
        yield from (os.path.join(folder, name) for name in names)

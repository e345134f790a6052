"""From C text to a library loaded into this process."""

import ctypes
import os
import platform
import tempfile
import warnings
from pathlib import Path

from irkit.codegen import CSource
from irkit.ir import CompileError
from irkit.passes.host import host_isas
from irkit.runtime.cache import Cache, cache_key, default_folder
from irkit.runtime.toolchain import OPENMP, Compiler, flags_for, has_openmp

_OMP_PAUSE_SOFT = 1

_guarded_runtimes: set[int | None] = set()


def load_library(source: CSource) -> ctypes.CDLL:
    """Build the source, unless the cache has it, and load it."""
    if (isa := source.target.isa) not in host_isas():
        choices = ", ".join(host_isas())
        raise CompileError(f"this machine cannot run code for '{isa}', only for {choices}")
    compiler, cache, flags = Compiler.find(), Cache(default_folder()), flags_for(isa)

    def key_for(*flags: str) -> str:
        return cache_key(source.text, compiler.identity, platform.machine(), *flags)

    # An entry that was built with OpenMP saves us from probing for it.
    if source.uses_threads and (cache.find(key_for(*flags, OPENMP)) or has_openmp(compiler)):
        flags += (OPENMP,)
    key = key_for(*flags)
    if path := cache.find(key):
        return _open(path)
    library = compiler.build(source.text, flags)
    try:
        return _open(cache.store(key, library))
    except OSError as error:
        warnings.warn(f"not caching in {cache.folder}: {error}", RuntimeWarning, stacklevel=1)
    try:
        with tempfile.TemporaryDirectory(prefix="irkit-") as folder:
            return _open(Cache(Path(folder)).store(key, library))
    except OSError as error:
        raise CompileError(f"cannot write the compiled code: {error}") from None


def _open(path: Path) -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(str(path))
    except OSError as error:
        raise CompileError(f"cannot load the compiled code: {error}") from None
    _guard_against_fork(library)
    return library


def _guard_against_fork(library: ctypes.CDLL) -> None:
    """A forked child would wait for ever for OpenMP threads that only its parent has."""
    if pause := getattr(library, "omp_pause_resource_all", None):
        address = ctypes.cast(pause, ctypes.c_void_p).value
        if address not in _guarded_runtimes:
            _guarded_runtimes.add(address)
            os.register_at_fork(before=lambda: pause(_OMP_PAUSE_SOFT))

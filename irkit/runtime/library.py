"""From C text to a library loaded into this process."""

import ctypes
import platform
import tempfile
import warnings
from pathlib import Path

from irkit.codegen import CSource
from irkit.ir import CompileError
from irkit.passes.host import host_isas
from irkit.runtime.cache import Cache, cache_key, default_folder
from irkit.runtime.openmp import brief_spinning, guard_against_fork
from irkit.runtime.toolchain import OPENMP, Compiler, flags_for, has_openmp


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
        with brief_spinning():
            library = ctypes.CDLL(str(path))
    except OSError as error:
        raise CompileError(f"cannot load the compiled code: {error}") from None
    guard_against_fork(library)
    return library

"""From C text to a library loaded into this process."""

import ctypes
import platform
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from irkit.codegen import CSource
from irkit.ir import CompileError
from irkit.passes.host import REQUIRED_FEATURES, host_features, host_isas
from irkit.runtime.cache import Cache, cache_key
from irkit.runtime.openmp import brief_spinning, guard_against_fork
from irkit.runtime.toolchain import OPENMP, Compiler, flags_for, has_openmp

PLATFORM = f"{sys.platform}-{platform.machine()}"


@dataclass(frozen=True)
class MachineCode:
    """The contents of a shared library, and what a machine must be to run it."""

    contents: bytes = field(repr=False)
    platform: str
    features: frozenset[str]  # of the CPU

    def why_not_runnable(self) -> str | None:
        if self.platform != PLATFORM:
            return f"it was built for {self.platform}, and this is {PLATFORM}"
        if missing := self.features - host_features():
            return f"this CPU lacks {', '.join(sorted(missing))}"
        return None


@dataclass(frozen=True)
class Library:
    symbols: ctypes.CDLL
    code: MachineCode


def load_library(source: CSource) -> Library:
    """Build the source for its target, unless the cache has it, and load it."""
    if (isa := source.target.isa) not in host_isas():
        choices = ", ".join(host_isas())
        raise CompileError(f"this machine cannot run code for '{isa}', only for {choices}")
    return _build(source, isa)


def reload_library(source: CSource, code: MachineCode) -> Library:
    """Load code that may come from another machine, or else build its source again for this one."""
    if not (problem := code.why_not_runnable()):
        try:
            return Library(_open_copy(code.contents), code)
        except CompileError as error:  # as when it needs a newer C library
            problem = error.diagnostic.message
    isa = source.target.isa
    try:
        return _build(source, isa if isa in host_isas() else host_isas()[0])
    except CompileError as error:
        reason = error.diagnostic.message
        raise CompileError(f"the function must be built again ({problem}), but {reason}") from None


def _build(source: CSource, isa: str) -> Library:
    compiler, flags = Compiler.find(), flags_for(isa)
    # Flags of the user's own, such as -march=native, may allow anything that this CPU has.
    features = host_features() if compiler.command[1:] else frozenset(REQUIRED_FEATURES[isa])
    ingredients = cache_key(source.text, compiler.identity, PLATFORM, sorted(features))
    # An entry that was built with OpenMP saves us from probing for it.
    threaded = Cache("libraries").path_of(cache_key(ingredients, *flags, OPENMP))
    if source.uses_threads and (threaded.is_file() or has_openmp(compiler)):
        flags += (OPENMP,)
    key = cache_key(ingredients, *flags)
    symbols, contents = cached_library(key, lambda: compiler.build(source.text, flags))
    return Library(symbols, MachineCode(contents, PLATFORM, features))


def cached_library(key: str, build: Callable[[], bytes]) -> tuple[ctypes.CDLL, bytes]:
    """A loaded library and its contents, which `build` makes unless the cache has them."""
    libraries = Cache("libraries")
    found = libraries.find(key)
    contents = build() if found is None else found.tobytes()
    if found is not None or libraries.store(key, [contents]):
        with suppress(CompileError):  # another process may have evicted it by now
            return _open(libraries.path_of(key)), contents
    return _open_copy(contents), contents


@cache  # a library is never unloaded, so a function that is loaded again must share it
def _open_copy(contents: bytes) -> ctypes.CDLL:
    try:
        with tempfile.TemporaryDirectory(prefix="irkit-") as folder:
            path = Path(folder, f"{cache_key(contents)}.so")
            path.write_bytes(contents)
            return _open(path)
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

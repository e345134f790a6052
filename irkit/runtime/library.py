"""From C text to a library loaded into this process."""

import ctypes
from dataclasses import dataclass, field

from irkit.codegen import CSource
from irkit.ir import CompileError
from irkit.passes.host import REQUIRED_FEATURES, host_features, host_isas, usable_cores
from irkit.runtime.cache import cache_key
from irkit.runtime.loading import PLATFORM, cached_library, open_copy
from irkit.runtime.threads import Threading, start_pool, threading_for
from irkit.runtime.toolchain import Compiler, flags_for


@dataclass(frozen=True)
class MachineCode:
    """The contents of a shared library, and what a machine must be to run it."""

    contents: bytes = field(repr=False)
    thread_pool: bytes = field(repr=False)  # another library, which this one needs, or empty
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
            if code.thread_pool:
                start_pool(code.thread_pool)
            return Library(open_copy(code.contents), code)
        except CompileError as error:  # as when it needs a newer C library
            problem = error.diagnostic.message
    isa = source.target.isa
    try:
        return _build(source, isa if isa in host_isas() else host_isas()[0])
    except CompileError as error:
        reason = error.diagnostic.message
        raise CompileError(f"the function must be built again ({problem}), but {reason}") from None


def _build(source: CSource, isa: str) -> Library:
    compiler = Compiler.find()
    threading = threading_for(compiler) if source.uses_threads else Threading()
    if threading.pool:
        start_pool(threading.pool)
    flags = *flags_for(isa), *threading.flags
    # Flags of the user's own, such as -march=native, may allow anything that this CPU has.
    features = host_features() if compiler.command[1:] else frozenset(REQUIRED_FEATURES[isa])
    key = cache_key(source.text, compiler.identity, PLATFORM, sorted(features), flags)
    symbols, contents = cached_library(key, lambda: compiler.build(_files(source), flags))
    return Library(symbols, MachineCode(contents, threading.pool, PLATFORM, features))


def _files(source: CSource) -> list[str]:
    return source.pieces.files(usable_cores()) if source.pieces else [source.text]

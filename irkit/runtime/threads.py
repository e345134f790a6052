"""The threads of compiled code: the pool of `threads.c` where that builds, and else OpenMP's."""

import ctypes
import os
from dataclasses import dataclass
from functools import cache
from importlib import resources

from irkit.ir import CompileError
from irkit.passes.host import usable_cores
from irkit.runtime.cache import cache_key
from irkit.runtime.loading import PLATFORM, cached_library, open_copy
from irkit.runtime.openmp import SPIN_COUNT
from irkit.runtime.toolchain import OPENMP, Compiler, flags_for, has_openmp

_REPLACED = ("GOMP_parallel", "omp_get_thread_num", "omp_get_num_threads")

_POOL_FLAGS = (OPENMP, "-DIRKIT_POOL", "-Wl,--as-needed", *(f"-Wl,--wrap={f}" for f in _REPLACED))


@dataclass(frozen=True)
class Threading:
    flags: tuple[str, ...] = ()
    pool: bytes = b""  # the library that `start_pool` must be given before the code is loaded


@cache
def threading_for(compiler: Compiler) -> Threading:
    text = resources.files("irkit.runtime").joinpath("threads.c").read_text()
    flags = *flags_for("generic"), *_POOL_FLAGS
    try:
        key = cache_key(text, compiler.identity, PLATFORM, flags)
        _, pool = cached_library(key, lambda: compiler.build(text, flags))
    except CompileError:
        return Threading((OPENMP,) if has_openmp(compiler) else ())
    return Threading(_POOL_FLAGS, pool)


@cache
def start_pool(library: bytes) -> None:
    """All compiled code in the process shares the first pool that is started."""
    pool = open_copy(library, ctypes.RTLD_GLOBAL)
    is_passive = os.environ.get("OMP_WAIT_POLICY", "").lower() == "passive"
    ctypes.c_int.in_dll(pool, "irkit_cores").value = usable_cores()
    ctypes.c_int.in_dll(pool, "irkit_spins").value = 0 if is_passive else SPIN_COUNT

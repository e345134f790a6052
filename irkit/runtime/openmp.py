"""Living with the OpenMP runtime that a compiled library brings into the process."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager

# When other programs take a core, two of our threads may share one. Each then spins, at every
# barrier, on the time of the thread that it waits for. GCC's 300,000 spins last milliseconds; this
# many still outlast the waits between kernels.
SPIN_COUNT = 20_000

_OMP_PAUSE_SOFT = 1

_guarded_runtimes: set[int | None] = set()


@contextmanager
def brief_spinning() -> Iterator[None]:
    """GCC's runtime reads its settings once, as it is loaded. The user's own come first."""
    if "GOMP_SPINCOUNT" in os.environ or "OMP_WAIT_POLICY" in os.environ:
        yield
        return
    os.environ["GOMP_SPINCOUNT"] = str(SPIN_COUNT)
    try:
        yield
    finally:
        os.environ.pop("GOMP_SPINCOUNT", None)


def guard_against_fork(library: ctypes.CDLL) -> None:
    """A forked child would wait for ever for OpenMP threads that only its parent has."""
    if pause := getattr(library, "omp_pause_resource_all", None):
        address = ctypes.cast(pause, ctypes.c_void_p).value
        if address not in _guarded_runtimes:
            _guarded_runtimes.add(address)
            os.register_at_fork(before=lambda: pause(_OMP_PAUSE_SOFT))

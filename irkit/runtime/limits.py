"""Measuring how fast this machine can compute and read. A profile holds kernels to that."""

import ctypes
import time
from collections.abc import Callable
from functools import cache

from irkit.codegen import CSource
from irkit.codegen.c.definitions import header_text
from irkit.passes.target import Target
from irkit.runtime.library import load_library
from irkit.runtime.memory import Allocation

# Enough independent chains to hide the latency of a multiply-add, and few enough for 16 registers.
_CHAINS = 12

_FLOAT_BYTES = 4

_PROBES = """
#pragma GCC optimize("fp-contract=fast")
#pragma clang fp contract(fast)
typedef float floats __attribute__((vector_size(VECTOR_BYTES)));
typedef int words __attribute__((vector_size(VECTOR_BYTES)));

floats totals[THREADS]; /* exported, so that the arithmetic has to be done */

void compute(long steps, float factor) {
  PARALLEL_FOR(1, THREADS, THREADS)
  for (int thread = 0; thread < THREADS; thread++) {
    floats sums[CHAINS];
#pragma GCC unroll 16
    for (int i = 0; i < CHAINS; i++) sums[i] = (floats){0} + (float)i;
    for (long step = 0; step < steps; step++)
#pragma GCC unroll 16
      for (int i = 0; i < CHAINS; i++) sums[i] = sums[i] * factor + 0.25f;
#pragma GCC unroll 16
    for (int i = 1; i < CHAINS; i++) sums[0] += sums[i];
    totals[thread] = sums[0];
  }
}

void read_memory(long steps, const words *memory, long count) {
  PARALLEL_FOR(1, THREADS, THREADS)
  for (int thread = 0; thread < THREADS; thread++) {
    const long share = count / THREADS / 4;
    const volatile words *part = memory + 4 * share * thread;
    for (long step = 0; step < steps; step++)
      for (long i = 0; i < share; i++)
        (void)part[i], (void)part[i + share], (void)part[i + 2 * share], (void)part[i + 3 * share];
  }
}
"""

# The best of several short runs is the one that other programs disturbed least.
_RUNS, _RUN_SECONDS = 7, 0.002

# Below this, starting the loop is most of its time. Above it, every size is beyond the caches.
_MIN_READ_BYTES, _MAX_READ_BYTES = 2**14, 2**28


class Limits:
    """The limits of all the threads of a target together. Each is measured when first asked for."""

    def __init__(self, target: Target) -> None:
        self._vector_bytes = max(target.vector_bytes, _FLOAT_BYTES)  # a target may have no vectors
        sizes = {"VECTOR_BYTES": self._vector_bytes, "THREADS": target.threads, "CHAINS": _CHAINS}
        text = "".join(f"#define {name} {size}\n" for name, size in sizes.items())
        text += f"#include <stdint.h>\n{header_text('parallel.h')}{_PROBES}"
        self._bandwidths: dict[int, float] = {}
        self._library = load_library(CSource(text, target, {}, (), target.threads > 1)).symbols
        seconds = _step_seconds(lambda steps: self._library.compute(steps, ctypes.c_float(0.5)))
        lanes = self._vector_bytes // _FLOAT_BYTES
        self.operations_per_second = 2 * _CHAINS * lanes * target.threads / seconds
        """In float32, counting a fused multiply-add as two."""

    def bytes_per_second(self, working_set: int) -> float:
        """Of reading so many bytes again and again, from whichever cache they fit."""
        size = min(1 << max(working_set, _MIN_READ_BYTES).bit_length() - 1, _MAX_READ_BYTES)
        if size not in self._bandwidths:
            memory = Allocation(size)
            memory.bytes.fill(1)  # pages that were never written are all the same page
            where = (
                ctypes.c_void_p(memory.address),
                ctypes.c_long(size // self._vector_bytes),
            )
            seconds = _step_seconds(lambda steps: self._library.read_memory(steps, *where))
            self._bandwidths[size] = size / seconds
        return self._bandwidths[size]


@cache
def limits_of(target: Target) -> Limits:
    return Limits(target)


def _step_seconds(run: Callable[[ctypes.c_long], object]) -> float:
    def seconds(steps: int) -> float:
        start = time.perf_counter()
        run(ctypes.c_long(steps))
        return time.perf_counter() - start

    steps = 1
    while min(seconds(steps), seconds(steps)) < _RUN_SECONDS:
        steps *= 4
    return min(seconds(steps) for _ in range(_RUNS)) / steps

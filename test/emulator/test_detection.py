"""The emulator finds the mistakes in `programs/mistakes.cu`, and says where they are."""

import ctypes
import re
from pathlib import Path

import numpy as np
import pytest

from irkit.runtime.emulator import Emulator


@pytest.fixture(scope="module")
def library(build):
    return ctypes.CDLL(build("mistakes.cu", "-fPIC", "-shared"))


@pytest.fixture
def emulator(library):
    emulator = Emulator(library)
    yield emulator
    emulator.clear_fault()


def run(emulator, kernel):
    """The error, if any, and the floats that the kernel was given."""
    function, data = emulator.library[f"run_{kernel}"], np.zeros(4096, np.float32)
    function.restype = ctypes.c_char_p
    error = function(ctypes.c_void_p(data.ctypes.data))
    return error and error.decode(), data


MISTAKES = {
    "past_the_end": "out of range: it reads 4 bytes at offset 16384 of an allocation",
    "before_the_start": "out of range: it writes 4 bytes at offset -4 of",
    "far_away": "out of range: it atomically updates 4 bytes at offset 8589934592 of",
    "misaligned": "misaligned: it reads 16 bytes at an address that is 8 past a multiple of 16",
    "host_memory": "which is not memory of the device",
    "after_free": "memory that is not allocated",
    "into_the_next_buffer": r"at offset \d+ of `first`, which has 128 bytes",
    "buffer_too_large": "the 20480 bytes of `data` are not all in one live allocation",
    "past_a_shared_array": "at offset 252 of `tile`, which has 252 bytes",
    "past_dynamic_shared_memory": "of `bytes`, which has 256 bytes",
    "too_much_shared_memory": "49152 bytes of static and 256 of dynamic shared memory",
    "barrier_for_some": r"divergent __syncthreads: thread \(40, 0, 0\) has ended",
    "two_barriers": r"divergent __syncthreads: thread \(32, 0, 0\) waits at __syncthreads in line",
    "shuffle_for_some": r"divergent __shfl_xor_sync: thread \(16, 0, 0\) waits at __syncthreads",
    "shuffle_from_ended_lane": r"it reads from thread \(16, 0, 0\), which has ended",
    "lane_outside_mask": "the mask 0xffff of __shfl_sync lacks the calling lane",
    "unequal_masks": "divergent __syncwarp: .* with another mask",
    "product_for_some": "divergent mma: lane 7 takes no part",
    "read_after_write": "race: .* offset 0 of `tile`",
    "write_after_read": "race: .* offset 0 of `tile`",
    "unequal_writes": "race: it writes offset 0 of `tile`, which thread .* writes in line",
    "syncwarp_between_warps": "race: .* with no barrier in between",
    "part_of_a_wide_write": "race: .* of `tile`",
    "atomic_and_read": "race: .*atomically updates",
    "copy_not_waited_for": "race: it reads .* has waited for its copy",
    "copy_without_barrier": "race: it reads offset 0 of `tile`",
}


@pytest.mark.parametrize("kernel", MISTAKES)
def test_a_mistake_is_found_in_either_order(emulator, kernel):
    expected = f"kernel {kernel}, .*{MISTAKES[kernel]}"
    assert re.match(expected, run(emulator, kernel)[0] or "")
    emulator.clear_fault()
    with emulator.in_reverse():
        assert re.match(expected, run(emulator, kernel)[0] or "")


def test_a_fault_names_its_place_and_sticks(emulator):
    lines = (Path(__file__).with_name("programs") / "mistakes.cu").read_text().splitlines()
    line = next(n for n, text in enumerate(lines, 1) if "(past_the_end)" in text)
    error, _ = run(emulator, "past_the_end")
    assert error.startswith(f"kernel past_the_end, line {line}, block (1, 0, 0), thread (63, 0, 0)")
    assert run(emulator, "last_writer")[0] == error
    emulator.clear_fault()
    assert run(emulator, "last_writer")[0] is None


@pytest.mark.parametrize("kernel", ["allowed_accesses", "harmless_sharing"])
def test_what_cuda_allows_passes(emulator, kernel):
    assert run(emulator, kernel)[0] is None


def test_fresh_memory_is_poison(emulator):
    """The first 128 floats come from shared memory, which the first block leaves full of ones."""
    error, data = run(emulator, "fresh_shared_memory")
    assert error is None and np.isnan(data).all()


def test_reverse_order_shows_a_race_in_global_memory(emulator):
    assert run(emulator, "last_writer")[1][0] == 127
    with emulator.in_reverse():
        assert run(emulator, "last_writer")[1][0] == 0


def test_wrong_copies_are_refused(library):
    library.wrong_copy.restype = ctypes.c_char_p
    assert [library.wrong_copy(which).decode() for which in range(4)] == [
        "the source is not on the host",
        "the 16384 bytes of the source are not all in one live allocation",
        "the source and the destination overlap",
        "the destination is not on the device",
    ]


def costs(emulator, kernel):
    with emulator.recording() as accesses:
        assert run(emulator, kernel)[0] is None
    assert {each.kernel for each in accesses} == {kernel}
    return accesses


def test_sectors_are_counted(emulator):
    accesses = costs(emulator, "global_patterns")
    assert [each.transactions / each.requests for each in accesses] == [4, 5, 32, 1, 16]
    assert [each.efficiency for each in accesses] == [1, 0.8, 0.125, 1, 1]
    assert [each.bytes for each in accesses] == [512, 512, 512, 16, 6144]
    assert [each.is_write for each in accesses] == [False] * 4 + [True]


def test_bank_conflicts_are_counted(emulator):
    accesses = costs(emulator, "shared_patterns")
    assert [1 / each.efficiency for each in accesses] == [32, 1, 1, 1, 2]
    assert all(each.is_shared for each in accesses)

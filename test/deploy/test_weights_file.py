"""The format of NAME.weights. `version1.weights` was written once, and must always be read."""

import ctypes
import struct
from pathlib import Path

import pytest
from exported import STRICT, shell

from irkit.deploy import weights_file
from irkit.deploy.model import support_text
from irkit.ir import TensorType
from irkit.ir.elements import DenseAttr
from irkit.ir.types import f32, i8
from irkit.runtime.memory import Allocation

SAMPLE = Path(__file__).with_name("version1.weights").read_bytes()
FINGERPRINT = b"0123456789abcdef" * 2
ARRAYS = [
    DenseAttr(TensorType((3,), f32), struct.pack("<3f", 1, -2, 0.5)),
    DenseAttr(TensorType((5, 13), i8), bytes(range(65))),
]


@pytest.fixture(scope="module")
def problem_of(tmp_path_factory):
    """What the reader in C says against a file."""
    folder = tmp_path_factory.mktemp("reader")
    (folder / "reader.c").write_text(f"""
        #include <stddef.h>
        #include <stdint.h>
        #include <string.h>
        #define IRKIT_NO_HEAP
        {support_text("weights_file.h")}
        const char *problem(const void *file, size_t bytes) {{
          return problem_of_file(file, bytes, {len(SAMPLE)}, "{FINGERPRINT.decode()}");
        }}""")
    shell(f"cc {STRICT} -fPIC -shared reader.c -o reader.so", folder)
    reader = ctypes.CDLL(folder / "reader.so").problem
    reader.argtypes, reader.restype = (ctypes.c_void_p, ctypes.c_size_t), ctypes.c_char_p

    def read(data, offset=0):
        memory = Allocation(len(data) + offset)
        ctypes.memmove(memory.address + offset, bytes(data), len(data))
        return reader(memory.address + offset, len(data))

    return read


def test_version_1_is_written_and_read(problem_of):
    assert weights_file.contents(ARRAYS, FINGERPRINT) == SAMPLE
    assert weights_file.offsets(ARRAYS) == [64, 128, 256]
    assert problem_of(SAMPLE) is None


def test_every_flipped_bit_and_every_other_length_is_noticed(problem_of):
    for bit in range(8 * len(SAMPLE)):
        damaged = bytearray(SAMPLE)
        damaged[bit // 8] ^= 1 << bit % 8
        assert problem_of(damaged), bit
    assert all(problem_of(SAMPLE[:length]) for length in range(len(SAMPLE)))
    assert problem_of(SAMPLE + b"\0")


def test_the_reason_is_given(problem_of):
    assert b"not a file of weights" in problem_of(bytes(len(SAMPLE)))
    assert b"another version" in problem_of(SAMPLE[:8] + b"\2" + SAMPLE[9:])
    assert b"another model" in problem_of(weights_file.contents(ARRAYS, b"f" * 32))
    assert b"wrong size" in problem_of(SAMPLE[:-1])
    assert b"checksum" in problem_of(SAMPLE[:-1] + b"\1")
    assert b"not aligned" in problem_of(SAMPLE, offset=4)

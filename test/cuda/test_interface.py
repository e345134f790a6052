"""The CUDA file as a C++ program uses it, with the weights in it."""

import os
import subprocess

from cuda_code import PROGRAMS, program

from irkit.codegen.cuda import emit_cuda
from irkit.runtime.emulator import COMPILER_FLAGS


def test_calls_with_host_and_device_arrays(tmp_path, need):
    need("c++")
    (tmp_path / "model.cu").write_text(emit_cuda(program("row_sums")).text)
    warnings = ["-Wall", "-Werror", "-Wno-unknown-pragmas"]
    compiler, user = os.environ.get("CXX", "c++"), tmp_path / "user"
    command = [compiler, *COMPILER_FLAGS, *warnings, f"-I{tmp_path}", PROGRAMS / "user.cu"]
    subprocess.run([*command, "-o", user], check=True)
    assert subprocess.run(
        [user], check=True, capture_output=True, text=True
    ).stdout.splitlines() == [
        "256 1024 -384",
        "inputs[0] must be f32[3, 256]",
        "256 1024 -384",
        "an array on the device must be aligned to 16 bytes",
    ]

"""Building hand-written CUDA against the emulator."""

import shutil
import subprocess
from pathlib import Path

import pytest

from irkit.runtime.emulator import COMPILER_FLAGS


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    def build(program, *flags, compiler="c++"):
        command = shutil.which(compiler) or pytest.skip("there is no C++ compiler")
        source = Path(__file__).with_name("programs") / program
        output = tmp_path_factory.mktemp("emulator") / source.stem
        strict = "-Wall", "-Wextra", "-Werror"
        subprocess.run(
            [command, *flags, *strict, *COMPILER_FLAGS, source, "-o", output], check=True
        )
        return output

    return build

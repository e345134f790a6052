"""The emulator does what CUDA defines. `programs/semantics.cu` also runs on a GPU."""

import subprocess


def assert_passes(program):
    done = subprocess.run([program], capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.returncode) == ("0 failures\n", 0)


def test_with_the_system_compiler(build):
    assert_passes(build("semantics.cu"))


def test_with_clang_and_portable_fibers(build, clang):
    assert_passes(
        build("semantics.cu", "-DIRKIT_PORTABLE_FIBERS", "--driver-mode=g++", compiler=clang)
    )

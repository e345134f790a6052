"""What irkit-compile writes, as the programs that use it see it."""

import ctypes
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from exported import (
    NETWORK_INPUT,
    PROGRAMS,
    STRICT,
    assert_example_is_right,
    export,
    network,
    shell,
)

CHECKER = Path(__file__).parents[2] / "tools" / "check_export.py"


@pytest.fixture
def two_models(tmp_path):
    shutil.copy(Path(__file__).with_name("two_models.cpp"), tmp_path)

    def export_both(*flags):
        export("counter", tmp_path / "counter", "--name=counter", *flags)
        export(
            "positives", tmp_path / "positives", "--name=positives", "--weights=embedded", *flags
        )

    return export_both


def test_two_static_libraries_serve_the_threads_of_a_cpp_program(two_models, tmp_path, need):
    need("g++")
    two_models("--emit=static", "--threads=1")
    libraries = "counter/libcounter.a positives/libpositives.a"
    flags = f"{STRICT} -pedantic -fsanitize=address -pthread"
    shell(f"g++ {flags} two_models.cpp {libraries} && ./a.out", tmp_path)
    writable = [
        line for line in shell(f"nm {libraries}", tmp_path).splitlines() if " b " in line.lower()
    ]
    assert writable == []


def test_cmake_builds_a_library_alone_and_as_a_part_of_a_project(two_models, tmp_path, need):
    need("cmake", "g++")
    two_models("--threads=2")
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.18)
        project(user CXX)
        add_subdirectory(counter)
        add_subdirectory(positives)
        add_executable(user two_models.cpp)
        target_link_libraries(user counter::counter positives::positives pthread)""")
    shell("cmake -B whole && cmake --build whole && whole/user", tmp_path)
    shell("cmake -S counter -B alone && cmake --build alone", tmp_path)
    assert shell("alone/counter_example --calls=2", tmp_path) == "doubled: 42 84 126 168\n"


def test_a_shared_library_loads_by_itself(tmp_path):
    export("counter", tmp_path, "--emit=shared", "--weights=embedded")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["libmodel.so", "model.h"]
    state = (ctypes.c_float * 8)()
    ctypes.CDLL(tmp_path / "libmodel.so").model_reset(state)
    assert state[:4] == [1, 2, 3, 4]


@pytest.mark.parametrize("cpu", ["host", "plain"])
def test_odd_names_stay_text_and_every_kind_of_element_passes(tmp_path, cpu):
    export("odd_names", tmp_path, f"--cpu={cpu}")
    shell(f"make CFLAGS='{STRICT}{' -pedantic' * (cpu == 'plain')}'", tmp_path)
    inputs = [np.float16([1.5, -3]), np.complex64([1j, 2]), np.array(True), np.uint8([7, 255])]
    assert_example_is_right(PROGRAMS / "odd_names.mlir", tmp_path, [*inputs, np.zeros((0, 2))])
    assert '"); abort(); // %n%s ??/: 0+0j 0+0j\n' in shell("./model_example", tmp_path)


def test_the_example_refuses_arrays_that_do_not_fit(tmp_path):
    shell("make CFLAGS=-fsanitize=address", export("positives", tmp_path))
    np.save(tmp_path / "whole.npy", good := np.ones((2, 3), np.float32))
    for name, array in {
        "type": good.astype(">f4"),
        "shape": good[:, :2],
        "order": good.T.copy().T,
    }.items():
        np.save(tmp_path / f"{name}.npy", array)
    (tmp_path / "short.npy").write_bytes((tmp_path / "whole.npy").read_bytes()[:-1])
    for name in "type.npy", "shape.npy", "order.npy", "short.npy", "missing.npy", "Makefile", ".":
        done = subprocess.run(["./model_example", name], cwd=tmp_path, capture_output=True)
        assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)
        assert done.stderr.startswith(f"error: {name}: ".encode())


def test_weights_of_a_retrained_model_fit_the_old_code_and_others_do_not(tmp_path):
    old = export(network(tmp_path, seed=0), tmp_path / "old", "--cpu=generic")
    export(retrained := network(tmp_path, seed=1), tmp_path / "new", "--cpu=generic")
    export(retrained, tmp_path / "repacked", "--cpu=avx2")
    shell("make CFLAGS=-O0", old)
    command = "./model_example --weights=../new/model.weights"
    assert_example_is_right(retrained, old, [NETWORK_INPUT], command)
    refusal = shell("! ./model_example --weights=../repacked/model.weights 2>&1", old)
    assert "written for another model, or for another build" in refusal


@pytest.mark.parametrize(("program", "builds"), [("counter", "gcc,plain"), ("positives", "clang")])
def test_the_checker_passes_models_under_valgrind(program, builds, clang, need):
    need("valgrind")
    flags = [PROGRAMS / f"{program}.mlir", f"--builds={builds}", f"--clang={clang}"]
    done = subprocess.run([sys.executable, CHECKER, *flags], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert [line.split(",")[0] for line in done.stdout.splitlines()] == [
        f"{build}: ok" for build in builds.split(",")
    ]


def test_the_checker_fails_a_model_that_is_too_large():
    flags = [PROGRAMS / "counter.mlir", "--builds=plain", "--max-bytes=100"]
    done = subprocess.run([sys.executable, CHECKER, *flags], capture_output=True, text=True)
    assert (done.returncode, done.stdout[-9:]) == (1, "TOO MANY\n")

"""A second compilation finds the first in the cache, unless anything that matters has changed."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from small_models import COUNTER, NOISE, SUM, WEIGHTS, X, dense, dense_text

import irkit
from irkit.api import cache, targets
from irkit.frontend.registry import Source
from irkit.targets.host import host_target


@pytest.fixture(autouse=True)
def functions(cached_functions):
    return cached_functions


@pytest.fixture
def stages(monkeypatch):
    """A log of the modules that are read and lowered."""
    log = []

    def logged(name, function):
        def call(*arguments, **keywords):
            result = function(*arguments, **keywords)
            log.append(name)
            return result

        return call

    monkeypatch.setattr(Source, "load", logged("read", Source.load))
    monkeypatch.setattr(targets, "lower_to_c", logged("lowered", targets.lower_to_c))
    return log


def test_an_equal_module_is_not_lowered_again(stages):
    first, second = irkit.compile(dense()), irkit.compile(dense())
    assert stages == ["read", "lowered", "read"] and second.source == first.source
    np.testing.assert_array_equal(second(X), X @ WEIGHTS)


def test_a_file_is_not_even_read_again(stages, tmp_path, functions):
    path = tmp_path / "dense.mlir"
    for weights in WEIGHTS, WEIGHTS, -WEIGHTS:
        path.write_text(dense_text(weights))
        np.testing.assert_array_equal(irkit.compile(path)(X), X @ weights)
    assert stages == ["read", "lowered"] * 2
    assert len(list(functions.iterdir())) == 2


def test_a_file_that_changes_during_the_compile_is_not_kept(tmp_path, monkeypatch):
    path, load = tmp_path / "dense.mlir", Source.load
    path.write_text(dense_text())

    def load_rewritten(*arguments, **keywords):
        path.write_text(dense_text(-WEIGHTS))
        return load(*arguments, **keywords)

    with monkeypatch.context() as patch:
        patch.setattr(Source, "load", load_rewritten)
        irkit.compile(path)
    path.write_text(dense_text())
    np.testing.assert_array_equal(irkit.compile(path)(X), X @ WEIGHTS)


def test_one_changed_weight_or_name_is_another_model():
    irkit.compile(dense())
    changed = WEIGHTS.copy()
    changed[9, 3] += 1
    np.testing.assert_array_equal(irkit.compile(dense(changed))(X), X @ changed)
    assert "renamed" in irkit.compile(dense(node="renamed")).source


def test_options_the_machine_and_the_compiler_are_in_the_key(monkeypatch):
    options = [irkit.Options(), irkit.Options(fast_math=True), irkit.Options(cpu="generic")]
    keys = [cache.key_for("model", each) for each in options]
    monkeypatch.setattr(cache, "host_target", lambda: replace(host_target(), threads=99))
    keys.append(cache.key_for("model", options[0]))
    monkeypatch.setenv("CC", "cc -O1")
    keys.append(cache.key_for("model", options[0]))
    assert len(set(keys)) == 5


def test_what_steers_the_compiler_is_in_the_key(monkeypatch, tmp_path):
    monkeypatch.setenv("CC", f"cc @{tmp_path}/flags")
    keys = []
    for flags in "-O1", "-Ofast":
        (tmp_path / "flags").write_text(flags)
        keys += [cache.key_for("model", irkit.Options()) for _ in range(2)]
    monkeypatch.setenv("CPATH", str(tmp_path))
    assert keys[0] == keys[1] != keys[2] != cache.key_for("model", irkit.Options())


def test_nothing_is_kept_once_irkit_has_changed_under_a_process(monkeypatch, functions):
    assert cache.key_for("model", irkit.Options())
    monkeypatch.setattr(irkit, "IMPORTED_AT", 0)
    np.testing.assert_array_equal(irkit.compile(dense())(X), X @ WEIGHTS)
    assert not functions.exists()


@pytest.mark.parametrize("name", ["cache", "dump_directory"])
def test_some_options_have_the_passes_run(stages, tmp_path, name):
    options = irkit.Options(**{name: tmp_path / "stages" if name == "dump_directory" else False})
    for _ in range(2):
        irkit.compile(dense(), options=options)
    assert stages.count("lowered") == 2


def test_state_starts_afresh(tmp_path):
    (tmp_path / "counter.mlir").write_text(COUNTER)
    (tmp_path / "noise.mlir").write_text(NOISE.replace("SEED", "0"))
    for _ in range(2):
        assert irkit.compile(tmp_path / "counter.mlir")([1, 1], [1, 1]).tolist() == [1, 101]
    assert len({irkit.compile(tmp_path / "noise.mlir")().tobytes() for _ in range(3)}) == 3


def test_what_is_compiled_at_the_call_is_kept_too(stages, tmp_path):
    (tmp_path / "sum.mlir").write_text(SUM)
    for _ in range(2):
        np.testing.assert_array_equal(irkit.compile(tmp_path / "sum.mlir")(X, 1), X.sum(1))
    assert stages.count("lowered") == 1


@pytest.mark.parametrize("kept", [0, 1000, -1])
def test_a_damaged_function_is_compiled_again(stages, functions, kept):
    irkit.compile(dense())
    (entry,) = functions.iterdir()
    entry.write_bytes(entry.read_bytes()[:kept])
    for _ in range(2):
        np.testing.assert_array_equal(irkit.compile(dense())(X), X @ WEIGHTS)
    assert stages.count("lowered") == 2


def test_a_file_of_ir_is_found_without_being_parsed(tmp_path):
    (tmp_path / "dense.mlir").write_text(dense_text())
    script = f"""
import sys
import irkit
for target in "interpreter", "cpu", "cpu":
    compiled = irkit.compile("dense.mlir", target=target)
    print(compiled({X.tolist()}).sum())
    if target == "cpu":
        sys.modules["irkit.syntax"] = None  # so the next has to come from the cache
"""
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert list(map(float, done.stdout.split())) == [(X @ WEIGHTS).sum()] * 3

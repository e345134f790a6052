"""A quick seeded run of `tools/fuzz.py`, and that it notices and survives what goes wrong."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

TOOLS = Path(__file__).parents[2] / "tools"


def fuzz(directory, *flags, **environment):
    command = [sys.executable, TOOLS / "fuzz.py", "-o", directory, *flags]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_mutated_texts(tmp_path):
    finished = fuzz(tmp_path, "--kinds", "text", "--count", "15")
    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert " passed" in finished.stdout


def test_random_graphs(tmp_path):
    pytest.importorskip("tensorflow")
    cases = ["graphdef:0", "op:0", "cpu:0", "cpu:1", "cuda-emulator:0"]
    finished = fuzz(tmp_path, "--case", *cases)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert all(f"{case} passed" in finished.stdout for case in cases)


def test_a_hang_is_saved_with_its_command(tmp_path):
    finished = fuzz(tmp_path, "--kinds", "text", "--count", "1", "--patience", "0.000001")
    assert finished.returncode == 1
    assert (
        (tmp_path / "text-0" / "report.txt").read_text().startswith("tools/fuzz.py --case text:0")
    )


def test_a_run_goes_on_after_a_crash(monkeypatch):
    monkeypatch.syspath_prepend(TOOLS)
    from fuzzing.cases import Case
    from fuzzing.worker import Worker

    case = Case("text", 0)
    with Worker(patience=60) as worker:
        before = worker.run(case)
        os.kill(worker.process.pid, signal.SIGSEGV)
        assert worker.run(case).failure == signal.strsignal(signal.SIGSEGV)
        assert worker.run(case).details == before.details

"""The benchmark runs and draws, and refuses a wrong result. Nothing here judges a time."""

import importlib
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

pytest.importorskip("tensorflow")


@pytest.fixture
def benchmark(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "tools")
    monkeypatch.setenv("IRKIT_CACHE_DIR", "replaced by the benchmark, and restored afterwards")
    module = importlib.import_module("benchmark")
    monkeypatch.setattr(module, "ROUNDS", 1)
    return module


def test_a_table_and_a_chart(benchmark, monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(sys, "argv", ["", "small_mlp", "--chart", str(tmp_path / "speed.svg")])
    benchmark.main()
    assert capsys.readouterr().out.count("| `small_mlp` |") == 2
    assert "small_mlp" in ElementTree.parse(tmp_path / "speed.svg").getroot().itertext()


def test_every_ablation_gives_the_right_result(benchmark, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["", "small_mlp", "--ablate"])
    benchmark.main()
    assert capsys.readouterr().out.count("x |") == len(benchmark.engines.ABLATIONS)


def test_a_wrong_result_ends_it(benchmark):
    with pytest.raises(ValueError, match="a result is wrong"):
        benchmark.measure("small_mlp", {"irkit": lambda *_: lambda: np.zeros((1, 10))})

"""Diagnostics are in colour on a terminal, and only there."""

import re
import sys

import pytest

from irkit.cli import opt


@pytest.fixture
def error(tmp_path, capsys, monkeypatch):
    source = tmp_path / "bad.mlir"
    source.write_text("func.func @f() { nonsense }")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)

    def error(*, on_terminal):
        monkeypatch.setattr(sys.stderr, "isatty", lambda: on_terminal)
        assert opt.main([str(source)]) == 1
        return capsys.readouterr().err

    return error


def test_colours_are_all_that_a_terminal_adds(error):
    coloured = error(on_terminal=True)
    assert "\033[1;31merror:" in coloured
    assert re.sub("\033.*?m", "", coloured) == error(on_terminal=False)


def test_no_color_is_honoured(error, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\033" not in error(on_terminal=True)

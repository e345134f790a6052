"""The documentation of the tools says what they do."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r'^```(\w+)(?: title="(.*?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
PAGES = sorted(
    page.name for page in (ROOT / "docs").glob("*.md") if "```console" in page.read_text()
)


@pytest.mark.parametrize("page", PAGES)
def test_commands_print_what_is_shown(page, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    shown, actual = [], []
    for language, file_name, text in BLOCK.findall((ROOT / "docs" / page).read_text()):
        if file_name:
            (tmp_path / file_name).write_text(text)
        for exchange in re.split(r"(?m)^\$ ", text)[1:] if language == "console" else ():
            command, _, output = exchange.partition("\n")
            finished = subprocess.run(
                f"({command}) 2>&1", shell=True, cwd=tmp_path, capture_output=True, text=True
            )
            shown.append((command, output, int("error:" in output)))
            actual.append((command, finished.stdout, finished.returncode))
    assert shown
    assert actual == shown


def test_the_reference_is_current(tmp_path):
    subprocess.run([sys.executable, ROOT / "tools" / "generate_reference.py", tmp_path], check=True)
    fresh, kept = (
        {page.name: page.read_text() for page in folder.iterdir()}
        for folder in (tmp_path, ROOT / "docs" / "reference")
    )
    stale = sorted(name for name in {*fresh, *kept} if fresh.get(name) != kept.get(name))
    assert not stale, "run `make reference`"

import os

import pytest

from irkit.passes.host import host_isas


@pytest.fixture
def compile_strictly(request, monkeypatch):
    """Choose the compiler for a test. Warnings are errors, so each build checks for them."""

    def choose(compiler: str, isa: str = "generic", flags: str = "") -> None:
        if isa not in host_isas():
            pytest.xfail(f"this machine cannot run {isa}")
        path = request.getfixturevalue("clang") if compiler == "clang" else system
        monkeypatch.setenv("CC", f"{path} -Wall -Wextra -Werror {flags}")

    system = os.environ.get("CC", "cc")
    return choose

"""Every built-in pass is run by a lit test, under each of its names."""

import re
import shlex
from pathlib import Path

from irkit.rewrite.passes import passes

LIT = Path(__file__).parents[1] / "lit"


def commands_in(text):
    """The words of each command of the RUN lines."""
    script = "\n".join(re.findall(r"RUN:(.*)", text)).replace("\\\n", " ")
    for line in script.splitlines():
        yield from map(shlex.split, re.split(r"\s(?:\||&&)\s", line))


def names_run_by(text):
    """The flags and the pipeline entries of the `irkit-opt` commands that have to succeed."""
    names = set()
    for words in commands_in(text):
        if words[:1] != ["irkit-opt"]:
            continue
        for word, following in zip(words, [*words[1:], ""], strict=True):
            flag, _, value = word.partition("=")
            if flag in ("-p", "--pass-pipeline"):
                names.update(re.findall(r"[\w.-]+", re.sub(r"\{.*?\}", "", value or following)))
            elif flag.startswith("--"):
                names.add(flag.removeprefix("--"))
    return names


def test_every_pass_is_run_by_a_lit_test():
    files = [path for path in LIT.rglob("*") if path.suffix in (".mlir", ".test")]
    tests = [path for path in files if "Inputs" not in path.parts]
    tested = {name for path in tests for name in names_run_by(path.read_text())}
    built_in = {name for name in passes.names() if passes[name].__module__.startswith("irkit.")}
    assert sorted(built_in - tested) == []


def test_a_pass_that_is_only_mentioned_does_not_count():
    text = """
        // --inline is not run.
        // RUN: irkit-opt %s --lower-to-c='fast-math' \\
        // RUN:   -p 'linalg-tile{peel},sccp' | mlir-opt --cse
        // RUN: not irkit-opt %s --loop-tile='sizes=0'
    """
    assert names_run_by(text) == {"lower-to-c", "linalg-tile", "sccp"}

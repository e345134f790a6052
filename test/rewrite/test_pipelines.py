"""Reading pipelines, and the order in which the pass manager runs them."""

from typing import Literal

import pytest

import irkit
from irkit.ir.symbols import symbol_name
from irkit.rewrite import (
    Analysis,
    Instrumentation,
    Nested,
    Pass,
    PassManager,
    Pipeline,
    Placement,
    parse_pipeline,
    run_pipeline,
)
from irkit.rewrite.passes import passes
from irkit.syntax import parse_module


class Options(Pass):
    name = "options"
    tile_sizes: tuple[int, ...] = ()
    peel: bool = False
    scale: float | None = None
    mode: Literal["fast", "exact"] = "exact"
    label: str = ""

    def run(self, root):
        pass


class PerFunction(Options):
    name, anchor = "per-function", "func.func"


class Recipe(Pipeline):
    name = "recipe"

    def passes(self):
        return [Options(peel=True), Nested("func.func", parse_pipeline("cse,canonicalize"))]


class Recorder(Instrumentation):
    def __init__(self):
        self.runs = []

    def after(self, pass_, root):
        self.runs.append(f"{pass_.name} {symbol_name(root) or 'module'}")


@pytest.fixture(autouse=True)
def _registered(monkeypatch):
    for cls in (Options, PerFunction, Recipe):
        monkeypatch.setitem(passes._entries, cls.name, cls)


@pytest.fixture
def module():
    return parse_module("func.func @a() { return } func.func @b() { return }")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("options{}", Options()),
        ("options{tile-sizes=4,8 peel}", Options(tile_sizes=(4, 8), peel=True)),
        ("options{ tile-sizes={4, 8} peel=0 }", Options(tile_sizes=(4, 8))),
        ("options{scale=0.5 mode=fast}", Options(scale=0.5, mode="fast")),
        ("builtin.module( options{label='a b'} )", Options(label="a b")),
    ],
)
def test_options_are_typed_and_print_back(text, expected):
    assert parse_pipeline(text) == [expected]
    assert parse_pipeline(str(expected)) == [expected]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("options{pel}", "1:9: error: pass 'options' has no option 'pel'; did you mean 'peel'"),
        ("options{tile-sizes=4,x}", "must be an integer, but is 'x'"),
        ("options{mode=fats}", "did you mean 'fast'"),
        ("options{scale}", "needs a value"),
        ("options{peel", "expected the name of an option or '}'"),
        ("func.fun(cse)", "did you mean 'func.func'"),
        ("func.func(cse", "expected ',' or '\\)'"),
        ("cse,", "expected the name of a pass"),
        ("cse cse", "1:5: error: expected ','"),
        ("any(" * 2000, "nests more than"),
    ],
    ids=lambda text: text[:20],
)
def test_mistakes_are_located(text, message):
    with pytest.raises(irkit.CompileError, match=message):
        parse_pipeline(text)


def test_named_pipelines_are_flattened_and_nested_ones_go_function_by_function(module):
    recorder = Recorder()
    run_pipeline(module, "recipe,per-function", instrumentations=[recorder])
    assert ", ".join(recorder.runs) == (
        "options module, cse a, canonicalize a, cse b, canonicalize b, "
        "per-function a, per-function b"
    )


def test_a_placement_applies_within_its_pipeline_only():
    placements = [Placement("options", after="cse", within="recipe")]
    assert str(PassManager(parse_pipeline("cse,recipe"), placements=placements)) == (
        "builtin.module(cse,options{peel=true},func.func(cse,options,canonicalize))"
    )
    assert str(PassManager(parse_pipeline("cse"), placements=placements)) == "builtin.module(cse)"


def test_a_placement_must_find_its_neighbour():
    with pytest.raises(irkit.CompileError, match="did you mean 'cse'"):
        PassManager([Recipe()], placements=[Placement("options", after="csee", within="recipe")])


def test_an_analysis_lasts_while_passes_preserve_it(module):
    computed = []
    analysis = Analysis(computed.append)

    class Changes(Pass):
        def run(self, root):
            analysis(root)

    class Preserves(Changes):
        preserves = (analysis,)

    PassManager([Preserves(), Changes(), Preserves(), Preserves()]).run(module)
    assert len(computed) == 2

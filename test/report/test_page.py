"""The HTML report, as a browser shows it."""

import random

import pytest
from external_tools import find_chromium
from playwright.sync_api import expect, sync_playwright

from irkit.cli import compile, opt, run

HOSTILE = "</script><img src=x onerror=alert(1)>"

# The two products are equal layers, so they share a kernel.
MODEL = f"""
!matrix = tensor<64x64xf32>
func.func @main(%x: !matrix, %w: !matrix) -> !matrix {{
  %0 = "tf.MatMul"(%x, %w) : (!matrix, !matrix) -> !matrix loc("first")
  %1 = "tf.Relu"(%0) : (!matrix) -> !matrix loc("{HOSTILE}")
  %2 = "tf.MatMul"(%1, %w) : (!matrix, !matrix) -> !matrix loc("second")
  %3 = "tf.Relu"(%2) : (!matrix) -> !matrix loc("relu")
  %4 = "tf.Softmax"(%3) : (!matrix) -> !matrix loc("softmax")
  return %4 : !matrix
}}
"""


@pytest.fixture(scope="module")
def browser():
    path = find_chromium() or pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "model.mlir"
    path.write_text(MODEL)
    return path


@pytest.fixture(scope="module")
def report(model):
    path = model.with_name("run.html")
    assert run.main([str(model), f"--html-report={path}", "--profile"]) == 0
    return path


@pytest.fixture
def show(browser):
    """Opens a report. Nothing may go wrong in it, and it may ask for no other file."""
    page, problems = browser.new_page(), []
    page.on("pageerror", problems.append)
    page.on("dialog", problems.append)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or problems.append(request))

    def show(path):
        page.goto(path.as_uri())
        page.wait_for_selector("#tabs button")
        return page

    yield show
    page.close()
    assert problems == []


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def chosen_text(page):
    return "\n".join(page.locator(".row.chosen").all_text_contents())


def test_the_graph_shows_fused_kernels_and_names_stay_text(show, report):
    page = show(report)
    expect(page.locator("g.kernel")).to_have_count(3)
    assert page.locator("g.kernel").first.locator(".link title").all_text_contents() == [
        "first",
        HOSTILE,
    ]
    for tab in page.locator("#tabs button").all_text_contents():
        press(page, tab)
        expect(page.locator("img")).to_have_count(0)


def test_a_click_leads_from_a_node_to_its_lines_at_every_level(show, report):
    page = show(report)
    page.locator(".link", has_text="second").click()
    expect(page.locator(".row.chosen")).to_have_count(1)
    assert "%2 = " in chosen_text(page)
    press(page, "convert-tf-to-linalg")
    assert "arith.mulf" in chosen_text(page)
    assert "math.exp" not in chosen_text(page)
    press(page, "linalg-vectorize")
    assert "func.func private @kernel_" in chosen_text(page)
    press(page, "Code")
    assert "static void kernel_" in chosen_text(page)
    assert "kernel_softmax" not in chosen_text(page)


def test_the_changes_of_a_pass(show, report):
    page = show(report)
    press(page, "Passes")
    press(page, "convert-tf-to-linalg")
    expect(page.locator(".row.added")).to_have_count(0)
    page.check("#diff")
    expect(page.locator(".row.removed", has_text="tf.MatMul").first).to_be_visible()
    expect(page.locator(".row.added", has_text="linalg.generic").first).to_be_visible()
    expect(page.locator(".row .operation").first).to_be_visible()


def test_a_diff_holds_both_sides_in_order(show, report):
    page, rng = show(report), random.Random(0)
    for _ in range(50):
        sides = [rng.choices("abcdefgh", k=rng.randrange(12)) for _ in range(2)]
        rows = page.evaluate("s => diffRows(...s.map(t => t.map(text => ({text}))))", sides)
        for side, left_out in zip(sides, ("added", "removed"), strict=True):
            assert [row["text"] for row in rows if row.get("change") != left_out] == side


def test_memory_and_profile(show, report):
    page = show(report)
    press(page, "Memory")
    expect(page.locator("rect.tenant").first).to_be_visible()
    expect(page.locator("td", has_text="memref<64x64xf32>")).to_have_count(2)
    press(page, "Profile")
    expect(page.locator("tr")).to_have_count(3)


def test_remarks_and_a_failed_pass(show, tmp_path):
    source, path = tmp_path / "bad.mlir", tmp_path / "opt.html"
    source.write_text("""
      func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
        %0 = linalg.abs {irkit.schedule = {lanez = 4}} ins(%x : tensor<4xf32>)
            outs(%x : tensor<4xf32>) -> tensor<4xf32>
        return %0 : tensor<4xf32>
      }""")
    passes = "--convert-linalg-to-loops", "--linalg-tile"
    assert opt.main([str(source), *passes, f"--html-report={path}"]) == 1
    page = show(path)
    expect(page.locator(".stages .failed")).to_have_text("linalg-tile (failed)")
    press(page, "Remarks")
    expect(page.locator("td", has_text="bufferize first")).to_be_visible()


def test_an_export_has_a_report_too(show, model, tmp_path):
    path = tmp_path / "compile.html"
    assert compile.main([str(model), "-o", str(tmp_path / "out"), f"--html-report={path}"]) == 0
    tabs = show(path).locator("#tabs button").all_text_contents()
    assert {"Graph", "Passes", "Code", "Memory"} <= set(tabs)
    assert "Profile" not in tabs

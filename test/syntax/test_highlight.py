"""Ops in notebooks."""

import html
import re

from irkit.syntax import highlight, parse_module


def test_the_colours_leave_the_text_as_it_is():
    module = parse_module('func.func private @f(tensor<?xf32>) attributes {note = "<b>&amp;"}')
    shown = module._repr_html_()
    assert re.search(r'<span style="color:#\w+">func.func</span>', shown)
    assert "<b>" not in shown
    assert html.unescape(re.sub("<[^>]*>", "", shown)) == str(module)


def test_a_long_module_is_cut_short():
    count = highlight.SHOWN_LINES
    module = parse_module("\n".join(f"func.func private @f{i}()" for i in range(count)))
    assert "// 2 more lines" in module._repr_html_()

"""Counting the ops of each name."""

from collections import Counter

from irkit.cli.translations import Request, register_translation
from irkit.ir import Op
from irkit.rewrite import Analysis


@Analysis
def census(root: Op) -> Counter[str]:
    return Counter(op.name for op in root.walk())


@register_translation("mlir-to-census")
def print_census(request: Request) -> str:
    """IR to a list of how often each op occurs."""
    return "".join(f"{n} {name}\n" for name, n in census(request.module()).most_common())

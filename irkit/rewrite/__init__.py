"""Changing IR: patterns, the drivers that apply them, passes and the pass manager."""

from irkit.rewrite.drivers import apply_greedily, apply_once
from irkit.rewrite.passes import Pass, register_pass
from irkit.rewrite.patterns import Pattern, Rewriter, pattern

__all__ = [
    "Pass",
    "Pattern",
    "Rewriter",
    "apply_greedily",
    "apply_once",
    "pattern",
    "register_pass",
]

"""Changing IR: patterns, the drivers that apply them, passes and the pass manager."""

from irkit.rewrite.analyses import Analysis
from irkit.rewrite.drivers import apply_greedily, apply_once
from irkit.rewrite.manager import Instrumentation, PassManager, run_pipeline
from irkit.rewrite.passes import Nested, Pass, Pipeline, register_pass
from irkit.rewrite.patterns import Pattern, Rewriter, pattern
from irkit.rewrite.pipeline_text import parse_pipeline as parse_pipeline
from irkit.rewrite.placement import Placement
from irkit.rewrite.statistics import count

__all__ = [
    "Analysis",
    "Instrumentation",
    "Nested",
    "Pass",
    "PassManager",
    "Pattern",
    "Pipeline",
    "Placement",
    "Rewriter",
    "apply_greedily",
    "apply_once",
    "count",
    "pattern",
    "register_pass",
    "run_pipeline",
]

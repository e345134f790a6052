"""Structured ops: a box of loops, a map from the loops to each operand, and a scalar body."""

from irkit.dialects.linalg.combiners import COMBINERS, Combiner, Reduction, find_reduction
from irkit.dialects.linalg.named import Copy, Fill, Matmul, copy, fill
from irkit.dialects.linalg.structured import (
    PARALLEL,
    REDUCTION,
    Generic,
    Index,
    Structured,
    Yield,
    dialect,
    generic,
)

__all__ = [
    "COMBINERS",
    "PARALLEL",
    "REDUCTION",
    "Combiner",
    "Copy",
    "Fill",
    "Generic",
    "Index",
    "Matmul",
    "Reduction",
    "Structured",
    "Yield",
    "copy",
    "dialect",
    "fill",
    "find_reduction",
    "generic",
]

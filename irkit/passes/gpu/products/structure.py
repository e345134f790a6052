"""Seeing a linalg op as a batch of matrix products.

The rows, the columns and the depth may each stand for several loops. That makes a convolution an
implicit GEMM: its rows are the pixels, and its depth is the window times the channels.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

from irkit.dialects import arith, linalg
from irkit.ir import Type, Value
from irkit.ir.types import FloatType
from irkit.passes.linalg.analyses.extents import extents_assumed
from irkit.passes.linalg.analyses.strides import depends_on


@dataclass(frozen=True)
class Matrices:
    op: linalg.Structured
    left: int  # the input that has the rows
    right: int  # the one that has the columns, along which the results lie in memory
    batch: tuple[int, ...]  # loops of the op, like the following
    rows: tuple[int, ...]
    columns: tuple[int, ...]
    depth: tuple[int, ...]

    @property
    def factor_type(self) -> Type:
        return self.op.element_types[self.left]

    @property
    def total_type(self) -> Type:
        return self.op.element_types[-1]

    @property
    def assumed_sizes(self) -> list[int]:
        """The batch, the rows, the columns and the depth to plan for."""
        extents = extents_assumed(self.op)
        groups = self.batch, self.rows, self.columns, self.depth
        return [math.prod(extents[loop] for loop in loops) for loops in groups]


def as_matrices(op: linalg.Structured) -> Matrices | None:
    """The structure of `op`, if it sums floating-point products of the elements of two inputs."""
    reduction = linalg.find_reduction(op) if len(op.outputs) == 1 else None
    order = op.output_maps[0].positions if reduction else None
    if not reduction or not reduction.factors or not order or not op.reduction_loops:
        return None
    left, right = (_input_behind(op, factor) for factor in reduction.factors)
    if left is None or right is None or op.element_types[left] is not op.element_types[right]:
        return None

    def only_in(one: int, other: int) -> tuple[int, ...]:
        return tuple(i for i in order if depends_on(op, one, i) and not depends_on(op, other, i))

    if order[-1] in only_in(left, right):
        left, right = right, left
    rows, columns = only_in(left, right), only_in(right, left)
    if not rows or not columns or not isinstance(op.element_types[left], FloatType):
        return None
    batch = tuple(loop for loop in order if loop not in rows + columns)
    return Matrices(op, left, right, batch, rows, columns, tuple(op.reduction_loops))


def _input_behind(op: linalg.Structured, factor: Value) -> int | None:
    element = widened.source if (widened := factor.defined_by(arith.ExtF)) else factor
    is_input = element.owner is op.body.block and element.index < len(op.inputs)
    return element.index if is_input else None

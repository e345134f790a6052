"""Applying the matrices: to the filter in NumPy, and to vectors of channels in straight code."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from irkit.dialects import arith, vector
from irkit.dialects.math import Fma
from irkit.ir import TensorType, Value, VectorType
from irkit.ir.affine import ceildiv
from irkit.ir.elements import ElementsAttr, elements
from irkit.ir.types import f32
from irkit.passes.linalg.vectors.lanes import LaneBuilder
from irkit.passes.winograd.plan import Plan

Grid = dict[tuple[int, ...], Value]
"""A value at each place of a tile, in row-major order."""


@dataclass(frozen=True)
class FilterLayout:
    """The transformed filter, in the order in which the tasks read it."""

    source: TensorType
    order: tuple[int, ...]  # the axes of the source that are the windows, channels and features
    plan: Plan

    @property
    def type(self) -> TensorType:
        channels, features = (self.source.shape[axis] for axis in self.order[-2:])
        plan, blocks = self.plan, ceildiv(features, self.plan.features)
        return self.source.with_shape([blocks, plan.points, plan.panels, channels, plan.panel])

    def apply(self, weights: ElementsAttr) -> ElementsAttr:
        blocks, points, panels, channels, panel = self.type.shape
        taps = weights.array.reshape(self.source.shape).transpose(self.order)
        taps = taps.reshape(-1, *taps.shape[-2:])
        taps = np.pad(taps, [(0, 0), (0, 0), (0, blocks * panels * panel - taps.shape[-1])])
        taps = taps.reshape(-1, channels, blocks, panels, panel).transpose(2, 0, 3, 1, 4)
        matrix = functools.reduce(np.kron, (each.filter for each in self.plan.transforms))
        transformed = np.empty(self.type.shape, np.float32)
        for source, block in zip(taps, transformed, strict=True):
            block.reshape(points, -1)[...] = matrix @ source.reshape(len(source), -1)
        return elements(transformed, self.type)


def places(sizes: Sequence[int]) -> list[tuple[int, ...]]:
    return list(itertools.product(*map(range, sizes)))


def transformed(code: LaneBuilder, grid: Grid, matrices: Sequence[NDArray[Any]]) -> Grid:
    """Multiply by one matrix along each axis."""
    sizes = [matrix.shape[1] for matrix in matrices]
    for axis, matrix in reversed(list(enumerate(matrices))):
        sizes[axis], old, grid = 1, grid, {}
        for at in places(sizes):
            line = [old[*at[:axis], i, *at[axis + 1 :]] for i in range(matrix.shape[1])]
            for i, row in enumerate(matrix.tolist()):
                grid[*at[:axis], i, *at[axis + 1 :]] = _weighted_sum(code, row, line)
        sizes[axis] = len(matrix)
    return dict(sorted(grid.items()))


def _weighted_sum(code: LaneBuilder, weights: Sequence[float], values: Sequence[Value]) -> Value:
    b, type = code.b, values[0].type
    terms = [(weight, value) for weight, value in zip(weights, values, strict=True) if weight]
    (weight, total), *others = sorted(terms, key=lambda term: term[0] != 1)

    def factor(weight: float) -> Value:
        lanes = type.shape[0] if isinstance(type, VectorType) else 1
        return code.spread(code.constant(weight, f32), lanes)

    if weight != 1:
        total = b.value(arith.MulF, factor(weight), total)
    for weight, value in others:
        if abs(weight) == 1:
            total = b.value(arith.AddF if weight > 0 else arith.SubF, total, value)
        else:
            fma = vector.Fma if isinstance(type, VectorType) else Fma
            total = b.value(fma, factor(weight), value, total)
    return total

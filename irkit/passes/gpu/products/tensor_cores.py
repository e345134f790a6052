"""Multiplying float16 or bfloat16 on the tensor cores, each warp on a tile of results.

The layouts of the fragments are those of `mma.m16n8k16` in the PTX manual.
"""

import itertools
from collections.abc import Sequence
from typing import TypeVar

from irkit.dialects import affine, arith, gpu, nvgpu, vector
from irkit.dialects.gpu.device import WARP
from irkit.dialects.vector.lanes import ExtractStridedSlice
from irkit.ir import Builder, Expr, MemRefType, Value, VectorType
from irkit.passes.gpu.products.cores import STAGES, Core, Place, Tile
from irkit.passes.gpu.products.staging import Staging
from irkit.passes.gpu.threads.unrolled import Values, unrolled
from irkit.passes.linalg.vectors.lanes import LANE, LaneBuilder

T = TypeVar("T")

SHAPE = ROWS, COLUMNS, DEPTH = 16, 8, 16  # of one instruction

SIDE = 8  # of the square matrices that `ldmatrix` reads, four at a time


class TensorCoreTiles(Core):
    """Tiles lie in shared memory as they do in global memory, since `ldmatrix` can transpose."""

    lanes = 2

    def buffer_type(self, operand: Staging) -> MemRefType:
        lines, length = _in_memory_order(operand, operand.side.size, operand.steps)
        # With 16 more bytes in each, the eight lines of a matrix start in different banks.
        return gpu.memory.shared_type([STAGES, lines, length + SIDE], operand.element)

    def store(self, b: Builder, tile: Tile, at: Place, value: Value) -> None:
        operand, buffer = tile
        line, offset = _in_memory_order(operand, at.across, at.deep)
        LaneBuilder(b, {}).write(value, buffer, [at.stage, line, offset + LANE], operand.lanes)

    def zeros(self, b: Builder) -> list[Value]:
        rows, columns = self.schedule.part
        zero = arith.constant(b, 0, VectorType((2, 2), self.total_type))
        return [zero] * (rows // ROWS * (columns // COLUMNS))

    def multiply(
        self, b: Builder, thread: Expr, tiles: Sequence[Tile], stage: Expr, totals: Values
    ) -> Values:
        (rows, columns), (first_row, first_column) = self.schedule.part, self._corner(thread)
        # The four matrices of a load follow each other down the rows of the left operand, and
        # down the depth of the right one.
        fast, slow = thread // SIDE % 2 * SIDE, thread // (2 * SIDE) % 2 * SIDE

        def one_step(b: Builder, step: Expr, totals: Values) -> Values:
            deep = step * DEPTH
            left = [
                _load(b, tiles[0], thread, Place(stage, first_row + row + fast, deep + slow))
                for row in range(0, rows, ROWS)
            ]
            pairs = [
                _load(b, tiles[1], thread, Place(stage, first_column + column + slow, deep + fast))
                for column in range(0, columns, 2 * COLUMNS)
            ]
            right = [_half(b, pair, first) for pair in pairs for first in (0, 2)]
            return [
                b.value(nvgpu.MultiplyAdd, *factors, total, shape=SHAPE, result=total.type)
                for factors, total in zip(itertools.product(left, right), totals, strict=True)
            ]

        return unrolled(b, self.schedule.tile[2] // DEPTH, totals, one_step)

    def results(self, b: Builder, totals: Values) -> Values:
        type = VectorType((self.lanes,), self.total_type)
        return [
            b.value(vector.Extract, total, static_position=[half], result=type)
            for total in totals
            for half in (0, 1)
        ]

    def place(self, thread: Expr, number: Expr) -> tuple[Expr, Expr]:
        (row, column), in_row = self._corner(thread), self.schedule.part[1] // COLUMNS
        fragment, half, lane = number // 2, number % 2, thread % WARP
        row += fragment // in_row * ROWS + half * SIDE + lane // 4
        return row, column + fragment % in_row * COLUMNS + lane % 4 * self.lanes

    def _corner(self, thread: Expr) -> tuple[Expr, Expr]:
        """The first row and column of the warp."""
        (rows, columns), warp = self.schedule.part, thread // WARP
        in_row = self.schedule.tile[1] // columns
        return warp // in_row * rows, warp % in_row * columns


def _in_memory_order(operand: Staging, across: T, deep: T) -> tuple[T, T]:
    return (across, deep) if operand.along_depth else (deep, across)


def _load(b: Builder, tile: Tile, thread: Expr, at: Place) -> Value:
    """Four matrices. `at` is the corner of that of which this thread names one line."""
    operand, buffer = tile
    line, offset = _in_memory_order(operand, at.across, at.deep)
    return b.value(
        nvgpu.LoadMatrix,
        buffer,
        affine.materialize_all(b, [at.stage, line + thread % SIDE, offset]),
        transpose=not operand.along_depth,
        tiles=4,
        result=VectorType((4, 2), operand.element),
    )


def _half(b: Builder, matrices: Value, first: int) -> Value:
    type = matrices.shaped_type.with_shape((2, 2))
    box = {"offsets": [first], "sizes": [2], "strides": [1]}
    return b.value(ExtractStridedSlice, matrices, **box, result=type)

"""Multiplying with fused multiply-adds, each thread on a small tile of results in its registers."""

import itertools
from collections.abc import Sequence

from irkit.dialects import arith, gpu, vector
from irkit.dialects.gpu.device import WARP
from irkit.ir import Builder, Expr, MemRefType, Type, Value, VectorType
from irkit.ir.types import byte_width, with_element
from irkit.passes.gpu.products.cores import STAGES, Core, Place, Tile
from irkit.passes.gpu.products.staging import Staging
from irkit.passes.gpu.schedules.attribute import Product
from irkit.passes.gpu.target import ACCESS_BYTES
from irkit.passes.gpu.threads.teams import lanes_of
from irkit.passes.gpu.threads.unrolled import Values, unrolled
from irkit.passes.linalg.vectors.lanes import LANE, LaneBuilder

# Eight threads read 128 bytes, which is all the banks of shared memory once.
WARP_COLUMNS = 8


class RegisterTiles(Core):
    """A thread's rows and columns come in runs of one vector. Those of other threads lie between
    them, so that a warp reads shared memory and writes its results without gaps."""

    def __init__(self, schedule: Product, total_type: Type) -> None:
        super().__init__(schedule, total_type)
        self.lanes = min(ACCESS_BYTES // byte_width(total_type), *schedule.part)
        self._runs = [size // self.lanes for size in schedule.part]
        self._threads = [schedule.tile[side] // schedule.part[side] for side in (0, 1)]

    def buffer_type(self, operand: Staging) -> MemRefType:
        # An operand that is transposed on its way would store a whole column into one bank.
        width = operand.side.size + (self.lanes if operand.along_depth else 0)
        return gpu.memory.shared_type([STAGES, operand.steps, width], self.total_type)

    def store(self, b: Builder, tile: Tile, at: Place, value: Value) -> None:
        (operand, buffer), code = tile, LaneBuilder(b, {})
        if operand.element is not self.total_type:
            value = b.value(arith.ExtF, value, result=with_element(value.type, self.total_type))
        if not operand.along_depth:
            code.write(value, buffer, [at.stage, at.deep, at.across + LANE], operand.lanes)
            return
        for lane, element in enumerate(lanes_of(b, value)):
            code.write(element, buffer, [at.stage, at.deep + lane, at.across], 1)

    def zeros(self, b: Builder) -> list[Value]:
        zero = arith.constant(b, 0, VectorType((self.lanes,), self.total_type))
        return [zero] * (self.schedule.part[0] * self._runs[1])

    def multiply(
        self, b: Builder, thread: Expr, tiles: Sequence[Tile], stage: Expr, totals: Values
    ) -> Values:
        def one_term(b: Builder, deep: Expr, totals: Values) -> Values:
            code = LaneBuilder(b, {})

            def runs_of(side: int) -> list[Value]:
                starts = (self._start(thread, side, run) for run in range(self._runs[side]))
                buffer = tiles[side].buffer
                return [code.read(buffer, [stage, deep, at + LANE], self.lanes) for at in starts]

            left, right = runs_of(0), runs_of(1)
            rows = [code.spread(row, self.lanes) for run in left for row in lanes_of(b, run)]
            pairs = zip(itertools.product(rows, right), totals, strict=True)
            return [b.value(vector.Fma, *factors, total) for factors, total in pairs]

        return unrolled(b, self.schedule.tile[2], totals, one_term)

    def results(self, b: Builder, totals: Values) -> Values:
        return totals

    def place(self, thread: Expr, number: Expr) -> tuple[Expr, Expr]:
        row, run = number // self._runs[1], number % self._runs[1]
        first_row = self._start(thread, 0, row // self.lanes)
        return first_row + row % self.lanes, self._start(thread, 1, run)

    def _start(self, thread: Expr, side: int, run: Expr) -> Expr:
        """Where one of a thread's runs of rows (side 0) or columns (side 1) starts."""
        rows, columns = self._threads
        warp_columns = max(min(WARP_COLUMNS, columns), WARP // rows)
        warp, lane, warps_in_row = thread // WARP, thread % WARP, columns // warp_columns
        row = warp // warps_in_row * (WARP // warp_columns) + lane // warp_columns
        column = warp % warps_in_row * warp_columns + lane % warp_columns
        return (run * self._threads[side] + (row, column)[side]) * self.lanes

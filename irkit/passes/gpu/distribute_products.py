"""`gpu-distribute-products`: compute matrix products and convolutions tile by tile, a block each.

    linalg.matmul {irkit.gpu_schedule = {kind = "product", tile = [128, 128, 8], part = [8, 8]}}

with the fill before it and the epilogue after it becomes

    gpu.launch workgroup(%left: memref<2x8x132xf32>, %right: memref<2x8x128xf32>) {
      // carry the first tiles into stage 0
      %totals = loop.for %step {
        // load the next tiles into registers
        // multiply the tiles in stage %step mod 2
        // store the registers into the other stage
        gpu.barrier
      }
      // take the totals through the epilogue, and write them
    }

One barrier a step is enough, since no thread writes the stage that others are reading.
"""

from irkit.dialects import affine, gpu, linalg, loop, memref
from irkit.dialects.conditions import all_of, is_less
from irkit.ir import Builder, Expr, MemRefType, Op, Value, remark
from irkit.ir.affine import variable
from irkit.ir.types import HALVES, byte_size, f32
from irkit.passes.gpu.products.cores import STAGES, Core, Place, Tile
from irkit.passes.gpu.products.register_tiles import RegisterTiles
from irkit.passes.gpu.products.staging import Side, Staging
from irkit.passes.gpu.products.structure import Matrices, as_matrices
from irkit.passes.gpu.products.tensor_cores import TensorCoreTiles
from irkit.passes.gpu.schedules.attribute import Product, TensorCores, gpu_schedule_of
from irkit.passes.gpu.schedules.chains import Chain, why_not_chained
from irkit.passes.gpu.target import MAX_STATIC_SHARED_BYTES, gpu_of
from irkit.passes.gpu.threads.axes import Axis
from irkit.passes.gpu.threads.rows import Lanes, Row
from irkit.passes.gpu.threads.unrolled import Values, unrolled
from irkit.passes.linalg.analyses.extents import extents_of
from irkit.passes.linalg.vectors.lanes import LANE, LaneBuilder
from irkit.rewrite import Pass, register_pass


class _Kernel:
    """The launch for one product. `self.b` builds what each of its threads runs."""

    def __init__(self, chain: Chain, matrices: Matrices, schedule: Product) -> None:
        self.chain = chain
        op, b = matrices.op, chain.builder()
        kind = TensorCoreTiles if isinstance(schedule, TensorCores) else RegisterTiles
        self.core: Core = kind(schedule, matrices.total_type)
        extents = extents_of(b, op)
        batch, rows, columns, self.depth = (
            Axis.of(b, loops, extents)
            for loops in (matrices.batch, matrices.rows, matrices.columns, matrices.depth)
        )

        height, width, self.step = schedule.tile
        grid = Axis.of(b, range(3), [batch.size, rows.steps(height), columns.steps(width)])
        self.launch, self.b = gpu.launch(b, [grid.size], [schedule.threads])
        self.thread = variable(self.launch.thread_ids[0])
        block = grid.point(variable(self.launch.block_ids[0]))
        self.batch = batch.point(block[0])
        self.rows = Side(rows, block[1] * height, height)
        self.columns = Side(columns, block[2] * width, width)

        self.tiles: list[Tile] = []
        for position, side in ((matrices.left, self.rows), (matrices.right, self.columns)):
            operand = Staging(op, position, side, self.depth, schedule)
            buffer = self.launch.add_shared_buffer(self.core.buffer_type(operand))
            self.tiles.append(Tile(operand, buffer))
        size = sum(byte_size(tile.buffer.shaped_type) for tile in self.tiles)
        if size > MAX_STATIC_SHARED_BYTES:
            raise op.error(f"has a tile that needs {size} bytes, more than shared memory has")

    def build(self) -> None:
        b = self.b
        steps = self.depth.steps(self.step)
        first = b if isinstance(steps, int) else loop.when(b, is_less(b, 0, steps))
        self._store(first, 0, self._load(first, 0))

        def multiply(b: Builder, step: Expr, totals: Values) -> Values:
            return self.core.multiply(b, self.thread, self.tiles, step % STAGES, totals)

        def overlapped(b: Builder, step: Expr, totals: Values) -> Values:
            # The last step loads its own tiles again: a branch would cost more than that does.
            loaded = self._load(b, affine.minimum(b, step + 1, steps - 1))
            totals = multiply(b, step, totals)
            self._store(b, (step + 1) % STAGES, loaded)
            return totals

        body = multiply if steps == 1 else overlapped
        self._finish(self.core.results(b, loop.for_(b, (0, steps, 1), self.core.zeros(b), body)))

    def _load(self, b: Builder, step: Expr) -> list[list[Value]]:
        return [each.load(b, self.thread, self.batch, step * self.step) for each, _ in self.tiles]

    def _store(self, b: Builder, stage: Expr, loaded: list[list[Value]]) -> None:
        for tile, values in zip(self.tiles, loaded, strict=True):
            for place, value in zip(tile.operand.places(self.thread), values, strict=True):
                self.core.store(b, tile, Place(stage, *place), value)
        b.op(gpu.device.Barrier)

    def _finish(self, results: Values) -> None:
        """The results pass through an array, so that the IR has the epilogue only once."""
        core, columns, code = self.core, self.columns.axis, LaneBuilder(self.b, {})
        type = MemRefType((len(results) * core.lanes,), core.total_type)
        array = self.b.value(memref.Alloca, result=type)
        for number, result in enumerate(results):
            code.write(result, array, [number * core.lanes + LANE], core.lanes)
        lanes = core.lanes if self.chain.can_vectorize(columns.loops[-1]) else 1
        while columns.extents[-1] % lanes != 0:
            lanes //= 2

        def finish_one(b: Builder, number: Expr, _: Values) -> Values:
            pieces = core.lanes // lanes
            row, column = core.place(self.thread, number // pieces)
            total = LaneBuilder(b, {}).read(array, [number * lanes + LANE], lanes)
            self._write(b, (row, column + number % pieces * lanes), total, lanes)
            return ()

        unrolled(self.b, type.size // lanes, (), finish_one)

    def _write(self, b: Builder, place: tuple[Expr, Expr], total: Value, lanes: int) -> None:
        point, within = dict(self.batch), []
        for side, offset in zip((self.rows, self.columns), place, strict=True):
            point |= side.axis.point(side.start + offset)
            within.append(side.axis.holds(b, side.start + offset, side.size))
        b = loop.when(b, all_of(b, *within))
        row = Row(b, self.chain, point, Lanes(self.columns.axis.loops[-1], lanes))
        for member in self.chain.members:
            if member.op is self.chain.reduction:
                row.add_totals(b, member.op, [total])
            else:
                row.apply(b, member)
        row.write_back(b)


def _why_not(op: linalg.Structured, schedule: Product) -> str | None:
    if not (matrices := as_matrices(op)):
        return "it is not a product of matrices"
    if isinstance(schedule, TensorCores):
        if matrices.factor_type not in HALVES or matrices.total_type is not f32:
            return "tensor cores multiply f16 or bf16 into f32"
        if not gpu_of(op).has_nvgpu:
            return f"{gpu_of(op).architecture} does not have these tensor cores"
    return why_not_chained(op)


@register_pass("gpu-distribute-products")
class DistributeProducts(Pass):
    """Make a GPU launch of each op that is scheduled as a product or for the tensor cores."""

    def run(self, root: Op) -> None:
        for op in root.walk(linalg.Structured):
            if not op.parent or not isinstance(schedule := gpu_schedule_of(op), Product):
                continue
            if reason := _why_not(op, schedule):
                remark(f"not distributed: {reason}", op.location)
            elif matrices := as_matrices(op):
                chain = Chain(op, with_sweeps=False)
                _Kernel(chain, matrices, schedule).build()
                chain.erase()

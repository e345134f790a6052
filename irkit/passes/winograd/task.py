"""The code of one task: a box of tiles goes through all three steps while it is in the cache."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from irkit.dialects import affine, arith, linalg, loop, shapes, tensor
from irkit.dialects.views import Slice
from irkit.ir import Builder, Expr, Value
from irkit.ir.affine import ceildiv, dims
from irkit.ir.types import f32, row_major_strides
from irkit.passes.linalg.analyses.extents import extents_of, multiple_of, peeled
from irkit.passes.linalg.rebuilding.restructure import Access, generic_over
from irkit.passes.linalg.tiling.tiles import TileBuilder, box_of, slice_of
from irkit.passes.linalg.vectors.lanes import LANE, LaneBuilder
from irkit.passes.schedule.attribute import REGISTER, Level, Schedule
from irkit.passes.schedule.recipes import schedule_elementwise
from irkit.passes.target import Target
from irkit.passes.winograd.convolution import IMAGE, Convolution
from irkit.passes.winograd.plan import Plan
from irkit.passes.winograd.transforms import places, transformed

# The channels of a tile are followed by this many unused ones, a cache line, so that the vectors
# which one transform writes do not all fall into the same sets of the cache.
SPACING = 16

Place = tuple[Expr, ...]


class Task:
    """Computes the results from `start` on, which gives a place and then a feature."""

    def __init__(
        self, b: Builder, convolution: Convolution, plan: Plan, target: Target, start: Place
    ) -> None:
        self.b, self.convolution, self.plan, self.target = b, convolution, plan, target
        self.start, self.ends = start, shapes.sizes_of(b, convolution.op.results[0])
        self.tile = (*(transform.tile for transform in plan.transforms), plan.features)
        self.sizes = [transform.size for transform in plan.transforms]
        self.box = Slice.of(start, self._within(b, start, task_steps(plan)))

    def build(self, weights: Value, epilogue: linalg.Structured, output: Value) -> Value:
        """Returns `output`, which is the task's box of the whole, with the results in it."""
        plan, b = self.plan, self.b
        blank = tensor.empty(b, [plan.tiles, plan.points, self.convolution.channels + SPACING], f32)
        inputs = _nest(b, plan.box, blank, partial(self._transform_input, self._image()))
        products = self._multiply(inputs, weights)

        def finish(b: Builder, number: Place, output: Value) -> Value:
            results = self._transform_output(b, products, number)
            return self._apply_epilogue(b, epilogue, results, number, output)

        return _nest(b, list(map(ceildiv, self.box.sizes[:-1], self.tile)), output, finish)

    def _within(self, b: Builder, start: Place, sizes: Sequence[int]) -> list[Expr]:
        """The sizes of a box, cut off at the end of the result."""
        return [
            size if multiple_of(end) % size == 0 else affine.minimum(b, size, end - at)
            for at, size, end in zip(start, sizes, self.ends, strict=True)
        ]

    def _row(self, number: Place) -> Expr:
        strides = row_major_strides(self.plan.box)
        return sum(at * stride for at, stride in zip(number, strides, strict=True))

    def _image(self) -> Value:
        """The part under the task's results. If the whole is still to be padded, only this is."""
        b, op, image = self.b, self.convolution.op, self.convolution.image
        loops = [axis.loop for axis in self.convolution.axes]
        spans = dict(zip(loops, zip(self.start, self.box.sizes, strict=True), strict=False))
        box = box_of(b, image, op.maps[IMAGE], spans, extents_of(b, op))
        if (pad := image.defined_by(tensor.Pad)) and pad.padding_value:
            return TileBuilder(b).padded(pad, box, self.target.lanes(f32))
        return slice_of(b, image, box)

    def _positions(self, b: Builder, axis: int, number: Expr) -> list[Expr]:
        """Where a tile reads. Past the image any value will do, as its results are dropped."""
        transform, size = self.plan.transforms[axis], self.box.sizes[axis]
        positions = [number * transform.tile + offset for offset in range(transform.size)]
        if size == task_steps(self.plan)[axis]:
            return positions
        return [affine.minimum(b, at, size + transform.taps - 2) for at in positions]

    def _transform_input(self, image: Value, b: Builder, number: Place, inputs: Value) -> Value:
        convolution, row = self.convolution, self._row(number)
        positions = [self._positions(b, axis, at) for axis, at in enumerate(number)]
        matrices = [transform.input for transform in self.plan.transforms]

        def step(code: LaneBuilder, channel: Expr, lanes: int, inputs: Value) -> Value:
            grid = {}
            for at in places(self.sizes):
                place = tuple(along[i] for along, i in zip(positions, at, strict=True))
                indices = convolution.image_indices(place, channel)
                grid[at] = code.read(image, indices, lanes)
            for point, value in enumerate(transformed(code, grid, matrices).values()):
                inputs = code.write(value, inputs, [row, point, channel], lanes)
            return inputs

        return self._in_vectors(b, convolution.channels, inputs, step)

    def _multiply(self, inputs: Value, weights: Value) -> Value:
        """One product of matrices for each point: tiles by channels, times channels by features."""
        b, plan = self.b, self.plan
        point, panel, row, feature, channel = dims(5)
        used = Slice.of([0] * 3, [plan.tiles, plan.points, self.convolution.channels])
        block = Slice.of([self.start[-1] // plan.features, *[0] * 4], [1, *weights.shape[1:]])
        factors = [
            Access(slice_of(b, inputs, used), (row, point, channel)),
            Access(slice_of(b, weights, block), (0, point, panel, channel, feature)),
        ]
        blank = tensor.empty(b, [plan.points, plan.panels, plan.tiles, plan.panel], f32)
        zeros = linalg.fill(b, arith.constant(b, 0, f32), blank)
        op = generic_over(
            b,
            factors,
            [Access(zeros, (point, panel, row, feature))],
            [*[linalg.PARALLEL] * 4, linalg.REDUCTION],
            lambda b, x: [b.value(arith.AddF, x[2], b.value(arith.MulF, x[0], x[1]))],
        )
        registers = Level(REGISTER, (1, 1, plan.rows, 0, 0))
        Schedule((registers,), lanes=self.target.lanes(f32), lane_loop=3).attach(op)
        return op.results[0]

    def _transform_output(self, b: Builder, products: Value, number: Place) -> Value:
        plan, row = self.plan, self._row(number)
        matrices = [transform.output for transform in plan.transforms]

        def of_panel(b: Builder, panel: Place, results: Value) -> Value:
            def step(code: LaneBuilder, feature: Expr, lanes: int, results: Value) -> Value:
                grid = {
                    at: code.read(products, [point, *panel, row, feature], lanes)
                    for point, at in enumerate(places(self.sizes))
                }
                column = panel[0] * plan.panel + feature
                for at, value in transformed(code, grid, matrices).items():
                    results = code.write(value, results, [*at, column], lanes)
                return results

            return self._in_vectors(b, plan.panel, results, step)

        return _nest(b, [plan.panels], tensor.empty(b, self.tile, f32), of_panel)

    def _apply_epilogue(
        self, b: Builder, epilogue: linalg.Structured, results: Value, number: Place, output: Value
    ) -> Value:
        offsets = [at * size for at, size in zip((*number, 0), self.tile, strict=True)]
        start = tuple(first + at for first, at in zip(self.start, offsets, strict=True))
        sizes = self._within(b, start, self.tile)
        box, spans = Slice.of(offsets, sizes), dict(enumerate(zip(start, sizes, strict=True)))
        valid = slice_of(b, results, Slice.of([0] * len(sizes), sizes))
        tile = TileBuilder(b).tile(epilogue, spans, [slice_of(b, output, box)])
        tile.set_operand(epilogue.inputs.index(self.convolution.op.results[0]), valid)
        schedule_elementwise(tile, self.target, 1).attach(tile)
        return tensor.insert_slice(b, tile.results[0], output, box)

    def _in_vectors(
        self,
        b: Builder,
        count: int,
        dest: Value,
        step: Callable[[LaneBuilder, Expr, int, Value], Value],
    ) -> Value:
        for run in peeled(count, self.target.lanes(f32)):

            def body(
                b: Builder, at: Expr, carried: Sequence[Value], lanes: int = run.size
            ) -> list[Value]:
                return [step(LaneBuilder(b, {}), at + LANE, lanes, carried[0])]

            (dest,) = loop.for_(b, run.bounds, [dest], body)
        return dest


def task_steps(plan: Plan) -> list[int]:
    """The size of a task along each axis of the result."""
    tiles = (transform.tile for transform in plan.transforms)
    return [*map(math.prod, zip(plan.box, tiles, strict=True)), plan.features]


def _nest(
    b: Builder,
    counts: Sequence[Expr],
    dest: Value,
    body: Callable[[Builder, Place, Value], Value],
    outer: Place = (),
) -> Value:
    """Loops over a box, which pass one tensor along."""
    if not counts:
        return body(b, outer, dest)

    def inner(b: Builder, at: Expr, carried: Sequence[Value]) -> list[Value]:
        return [_nest(b, counts[1:], carried[0], body, (*outer, at))]

    return loop.for_(b, (0, counts[0], 1), [dest], inner)[0]

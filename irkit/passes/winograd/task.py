"""The ops of one task: a box of tiles goes through all three steps while it is in the cache."""

import itertools
from collections.abc import Callable, Sequence
from functools import partial, reduce

from irkit.analysis.extents import extents_of
from irkit.analysis.footprints import box_of
from irkit.analysis.operands import Access
from irkit.dialects import affine, arith, conventions, linalg, loop, shapes, tensor
from irkit.dialects.views import Slice
from irkit.ir import Block, Builder, Expr, Value
from irkit.ir.affine import ceildiv, dims
from irkit.ir.attributes import to_attribute
from irkit.ir.types import f32, row_major_strides
from irkit.passes.winograd import guard
from irkit.passes.winograd.convolution import FILTER, IMAGE, Convolution
from irkit.passes.winograd.plan import Plan
from irkit.passes.winograd.separable import transformed
from irkit.passes.winograd.tiles import TileRow
from irkit.transforms.loops import nest, tile_size
from irkit.transforms.restructure import generic_over
from irkit.transforms.tiling.tiles import TileBuilder, slice_of

# The channels of a tile are followed by this many unused ones, a cache line, so that the vectors
# which one transform writes do not all fall into the same sets of the cache.
SPACING = 16

# The last transform magnifies the rounding errors of the products, which grow with the length of
# their sums. So those are added up in blocks of this many.
SUMMED_CHANNELS = 32

Place = tuple[Expr, ...]


class Task:
    """Computes the results from `start` on, which gives a place and then a feature."""

    def __init__(self, b: Builder, convolution: Convolution, plan: Plan, start: Place) -> None:
        self.b, self.convolution, self.plan = b, convolution, plan
        self.start, self.ends = start, shapes.sizes_of(b, convolution.op.results[0])
        self.box = Slice.of(start, self._within(b, start, plan.steps))
        axes = zip(plan.tile[:-1], plan.steps, start, self.ends, strict=False)
        self.rows = [TileRow.of(b, *axis) for axis in axes]

    def build(
        self, weights: Value, gains: Value, epilogue: linalg.Structured, output: Value
    ) -> Value:
        """Returns `output`, which is the task's box of the whole, with the results in it."""
        plan, b, image = self.plan, self.b, self._image()
        windows = guard.window_magnitudes(b, self.convolution, image, gains)
        blank = tensor.empty(b, [plan.tiles, *plan.sizes, self.convolution.channels + SPACING], f32)
        inputs = _nest(b, plan.box, blank, partial(self._transform_input, image))
        products = self._multiply(inputs, weights)

        def finish(b: Builder, number: Place, output: Value) -> Value:
            offsets = self._offsets(b, number)
            blank, arms = tensor.empty(b, plan.tile, f32), (b.inside(Block()), b.inside(Block()))
            arms[0].op(loop.Yield, [self._transform_output(arms[0], products, number, blank)])
            arms[1].op(loop.Yield, [self._convolve_directly(arms[1], image, offsets, blank)])
            is_even = self._is_even(b, windows, offsets)
            (results,) = loop.if_(b, is_even, arms[0].block, arms[1].block)
            return self._apply_epilogue(b, epilogue, results, number, offsets, output)

        return _nest(b, list(map(ceildiv, self.box.sizes[:-1], plan.tile)), output, finish)

    def _within(self, b: Builder, start: Place, sizes: Sequence[int]) -> list[Expr]:
        """The sizes of a box, cut off at the end of the result."""
        return [tile_size(b, *axis) for axis in zip(sizes, start, self.ends, strict=True)]

    def _row(self, number: Place) -> Expr:
        strides = row_major_strides(self.plan.box)
        return sum(at * stride for at, stride in zip(number, strides, strict=True))

    def _offsets(self, b: Builder, number: Place) -> list[Expr]:
        """Where a tile starts in the task's part of the image."""
        return [*(row.offset(b, at) for row, at in zip(self.rows, number, strict=True)), 0]

    def _under(
        self,
        b: Builder,
        operand: Value,
        position: int,
        start: Sequence[Expr],
        sizes: Sequence[Expr],
    ) -> Slice:
        """The box of an input that a box of results reads."""
        op, spans = self.convolution.op, zip(start, sizes, strict=True)
        loops = dict(zip(self.convolution.result_loops, spans, strict=True))
        return box_of(b, operand, op.maps[position], loops, extents_of(b, op))

    def _image(self) -> Value:
        """The part under the task's tiles. If the whole is still to be padded, only this is."""
        b, rows, image = self.b, self.rows, self.convolution.image
        start, sizes = [*(row.origin for row in rows), 0], [*(row.span for row in rows), 1]
        box = self._under(b, image, IMAGE, start, sizes)
        low: Sequence[Expr] = [0] * len(image.shape)
        high = self.convolution.image_indices(tuple(row.margin for row in rows), 0)
        margin = arith.constant(b, 0, f32)
        if (pad := image.defined_by(tensor.Pad)) and pad.padding_value:
            image, margin, low = (
                pad.source,
                pad.padding_value,
                affine.mixed(pad.static_low, pad.low),
            )
            high = tuple(map(sum, zip(high, affine.mixed(pad.static_high, pad.high), strict=True)))
        padded = tensor.pad(b, image, low, high, margin)
        fused = filter(None, [padded.defined_by(tensor.Pad)])
        return TileBuilder(b, list(fused)).part(padded, box)

    def _is_even(self, b: Builder, windows: Value, offsets: Sequence[Expr]) -> Value:
        """A window in the margin may be as small as it likes, since its result is dropped."""
        runs = [
            [at + i for i in range(row.tile)] for row, at in zip(self.rows, offsets, strict=False)
        ]
        valid = [
            [row.inside(b, at) for at in run] for row, run in zip(self.rows, runs, strict=True)
        ]

        def extreme(combine: type[arith.IntegerBinary], row: int, runs: list[list[Expr]]) -> Value:
            axes: list[list[Expr]] = [[row], *runs]
            indices = ([affine.materialize(b, at) for at in axis] for axis in axes)
            reads = (b.value(tensor.Extract, windows, at) for at in itertools.product(*indices))
            return reduce(partial(b.value, combine), reads)

        smallest = extreme(arith.MinSI, windows.shape[0] - 1, valid)
        return guard.is_even(b, extreme(arith.MaxSI, 0, runs), smallest)

    def _convolve_directly(
        self, b: Builder, image: Value, at: Sequence[Expr], results: Value
    ) -> Value:
        op, filter = self.convolution.op, self.convolution.filter
        sizes = *self.plan.tile[:-1], self.box.sizes[-1]
        box = Slice.of([0] * len(sizes), sizes)
        zeros = linalg.fill(b, 0, slice_of(b, results, box))
        operands = [
            slice_of(b, image, self._under(b, image, IMAGE, at, sizes)),
            slice_of(b, filter, self._under(b, filter, FILTER, self.start, sizes)),
        ]
        tile = linalg.generic(
            b, operands, [zeros], op.maps, op.iterators, lambda b, x: b.inline(op.body.block, x)
        )
        return tensor.insert_slice(b, tile.results[0], results, box)

    def _transform_input(self, image: Value, b: Builder, number: Place, inputs: Value) -> Value:
        convolution, plan = self.convolution, self.plan
        tile = slice_of(b, image, self._under(b, image, IMAGE, self._offsets(b, number), plan.tile))
        sizes = 1, *plan.sizes, convolution.channels
        box = Slice.of([self._row(number), *[0] * len(sizes[1:])], sizes)

        def read(at: Sequence[Expr]) -> Access:
            return Access(tile, convolution.image_indices(tuple(at[-len(sizes) + 1 : -1]), at[-1]))

        matrices = [transform.input for transform in plan.transforms]
        result = transformed(b, read, matrices, slice_of(b, inputs, box))
        return tensor.insert_slice(b, result, inputs, box)

    def _multiply(self, inputs: Value, weights: Value) -> Value:
        """One matmul for each point: tiles by channels, times channels by features."""
        b, plan = self.b, self.plan
        *point, panel, row, feature, channel = dims(len(plan.sizes) + 4)
        used = plan.tiles, *plan.sizes, self.convolution.channels
        _, *rest = weights.shape
        block = Slice.of([self.start[-1] // plan.features, *[0] * len(rest)], [1, *rest])
        factors = [
            Access(slice_of(b, inputs, Slice.of([0] * len(used), used)), (row, *point, channel)),
            Access(slice_of(b, weights, block), (0, *point, panel, channel, feature)),
        ]
        blank = tensor.empty(b, [*plan.sizes, plan.panels, plan.tiles, plan.panel], f32)
        zeros = linalg.fill(b, 0, blank)
        op = generic_over(
            b,
            factors,
            [Access(zeros, (*point, panel, row, feature))],
            [*[linalg.PARALLEL] * len(blank.shape), linalg.REDUCTION],
            lambda b, x: [b.value(arith.AddF, x[2], b.value(arith.MulF, x[0], x[1]))],
        )
        op.attributes[conventions.MAX_CHAIN] = to_attribute(SUMMED_CHANNELS)
        return op.results[0]

    def _transform_output(self, b: Builder, products: Value, number: Place, blank: Value) -> Value:
        plan, origin = self.plan, [0] * len(number)
        matrices = [transform.output for transform in plan.transforms]

        def of_panel(b: Builder, panel: Place, results: Value) -> Value:
            start, sizes = (*origin, *panel, self._row(number), 0), (*plan.sizes, 1, 1, plan.panel)
            tile = slice_of(b, products, Slice.of(start, sizes))
            box = Slice.of([*origin, panel[0] * plan.panel], [*plan.tile[:-1], plan.panel])

            def read(at: Sequence[Expr]) -> Access:
                return Access(tile, (*at[:-1], 0, 0, at[-1]))

            result = transformed(b, read, matrices, slice_of(b, results, box))
            return tensor.insert_slice(b, result, results, box)

        return _nest(b, [plan.panels], blank, of_panel)

    def _apply_epilogue(
        self,
        b: Builder,
        epilogue: linalg.Structured,
        results: Value,
        number: Place,
        offsets: Sequence[Expr],
        output: Value,
    ) -> Value:
        unmoved = [at * size for at, size in zip((*number, 0), self.plan.tile, strict=True)]
        start = tuple(first + at for first, at in zip(self.start, unmoved, strict=True))
        sizes = self._within(b, start, self.plan.tile)
        box, spans = Slice.of(unmoved, sizes), dict(enumerate(zip(start, sizes, strict=True)))
        moves = (
            at - row.origin - by for at, row, by in zip(start, self.rows, offsets, strict=False)
        )
        valid = slice_of(b, results, Slice.of([*moves, 0], sizes))
        tile = TileBuilder(b).tile(epilogue, spans, [slice_of(b, output, box)])
        tile.set_operand(epilogue.inputs.index(self.convolution.op.results[0]), valid)
        return tensor.insert_slice(b, tile.results[0], output, box)


def _nest(
    b: Builder, counts: Sequence[Expr], dest: Value, body: Callable[[Builder, Place, Value], Value]
) -> Value:
    """Loops over a box, which pass one tensor along."""
    ranges = [(0, count, 1) for count in counts]
    return nest(b, ranges, [dest], lambda b, at, x: [body(b, (*map(affine.expr_of, at),), *x)])[0]

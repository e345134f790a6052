"""Choosing the register tile of a reduction, by counting the cycles that each candidate takes."""

import itertools
import math
from collections.abc import Collection
from dataclasses import dataclass

from irkit.dialects import linalg
from irkit.ir import DYNAMIC, Expr
from irkit.ir.affine import Dim, ceildiv, coefficient, dims_in
from irkit.ir.types import byte_width, row_major_strides
from irkit.passes.linalg.analyses.extents import ASSUMED_EXTENT, extents_assumed
from irkit.passes.linalg.analyses.strides import depends_on, read_inputs
from irkit.passes.target import CACHE_LINE_BYTES, Target

# What cores since about 2015 have in common.
UPDATES_PER_CYCLE = 2
LOADS_PER_CYCLE = 2
UPDATE_LATENCY = 4.5  # 4, and a margin: just enough totals to cover it never quite do
LOOP_CYCLES = 0.5

# Loads hide behind arithmetic only in part, the more so as wide ones often come from the L2 cache.
SCALAR_LOAD_CYCLES, VECTOR_LOAD_CYCLES = 0.1, 0.25

# A tile that uses only a part of each cache line may find it gone when it comes back for the rest.
PARTIAL_LINE_CYCLES = 0.5

# The largest register tile that is tried. The limits keep the search and the unrolled code short.
MAX_ROWS, MAX_VECTORS, MAX_DOT_COLUMNS = 14, 8, 5

# Addresses this far apart share a set of the L1 cache, which holds this many lines or more.
L1_WAY_BYTES, L1_WAYS = 4096, 8

# A window this short is unrolled, so that neighbouring results share their reads of the input.
MAX_UNROLLED_WINDOW = 7


@dataclass(frozen=True)
class Tile:
    """The size along every loop. Along a reduction loop, it is what one iteration covers."""

    sizes: tuple[int, ...]
    cycles: float  # for the whole op


class _Model:
    def __init__(self, op: linalg.Structured, lane_loop: int, lanes: int) -> None:
        self.lane_loop, self.lanes, self.extents = lane_loop, lanes, extents_assumed(op)
        self.reductions = op.reduction_loops
        self.outputs = len(op.outputs)
        self.work = max(len(op.children()) - 2, 1)  # a multiply and its add count as one
        inputs = [(op.maps[i].results, depends_on(op, i, lane_loop)) for i in read_inputs(op)]
        self.vector_inputs = [indices for indices, is_vector in inputs if is_vector]
        self.scalar_inputs = [indices for indices, is_vector in inputs if not is_vector]
        # Whether each row reads vectors of its own, and how many lanes then use up a cache line.
        self.streams = any(len(dims_in(at)) > 1 for each in self.vector_inputs for at in each)
        per_line = CACHE_LINE_BYTES // byte_width(op.outputs[0].shaped_type.element)
        self.line = min(per_line, self.extents[lane_loop])

    def _counts(self, sizes: tuple[int, ...]) -> list[int]:
        return [ceildiv(s, self.lanes) if i == self.lane_loop else s for i, s in enumerate(sizes)]

    def _accumulators(self, counts: list[int]) -> int:
        in_sequence = (i for i in self.reductions if i != self.lane_loop)
        return self.outputs * math.prod(counts) // math.prod(counts[i] for i in in_sequence)

    def registers(self, sizes: tuple[int, ...]) -> int:
        """Accumulators, the vectors that are read once and used again, and one for the rest."""
        counts = self._counts(sizes)
        if (taps := math.prod(counts[i] for i in self.reductions if i != self.lane_loop)) > 1:
            # A window is taken one vector of the image at a time, with the weights of all its taps.
            return self._accumulators(counts) + taps * (len(self.vector_inputs) - 1) + 1
        # Each row is done with its own vectors before the next begins.
        outer = next((i for i, n in enumerate(counts) if n > 1 and i != self.lane_loop), None)
        reads = (_distinct(at, counts) for at in self.vector_inputs if outer not in dims_in(*at))
        return self._accumulators(counts) + sum(n for n in reads if n < math.prod(counts)) + 1

    def _iteration_cycles(self, sizes: tuple[int, ...]) -> float:
        counts = self._counts(sizes)
        updates = math.prod(counts)
        vectors = sum(_distinct(indices, counts) for indices in self.vector_inputs)
        scalars = sum(_distinct(indices, counts) for indices in self.scalar_inputs)
        bound = max(
            updates * self.work / UPDATES_PER_CYCLE,
            (vectors + scalars) / LOADS_PER_CYCLE,
            updates * self.outputs / self._accumulators(counts) * UPDATE_LATENCY,
        )
        if self.streams and sizes[self.lane_loop] < self.line:
            bound += vectors * PARTIAL_LINE_CYCLES
        return bound + vectors * VECTOR_LOAD_CYCLES + scalars * SCALAR_LOAD_CYCLES + LOOP_CYCLES

    def cycles(self, sizes: tuple[int, ...]) -> float:
        """For the whole op: full tiles and remainders, each as often as it occurs."""
        pieces = [
            [piece for piece in ((size, extent // size), (extent % size, 1)) if all(piece)]
            for size, extent in zip(sizes, self.extents, strict=True)
        ]
        total = sum(
            self._iteration_cycles(tuple(size for size, _ in each)) * math.prod(n for _, n in each)
            for each in itertools.product(*pieces)
        )
        if self.lane_loop in self.reductions:  # the slots of each result have to be added up
            results = math.prod(e for i, e in enumerate(self.extents) if i not in self.reductions)
            total += results * self._counts(sizes)[self.lane_loop]
        return total


def _distinct(indices: tuple[Expr, ...], counts: list[int]) -> int:
    """How many different places an operand is read at, over a box of the loops."""
    total = 1
    for index in indices:
        loops = dims_in(index)
        span = sum(abs(coefficient(index, Dim(i))) * (counts[i] - 1) for i in loops) + 1
        total *= min(span, math.prod(counts[i] for i in loops))
    return total


def choose_register_tile(
    op: linalg.Structured, lane_loop: int, lanes: int, target: Target, fixed_loops: Collection[int]
) -> Tile:
    """The cheapest tile of some rows, each of some vectors. No rows lie along `fixed_loops`."""
    model, extents = _Model(op, lane_loop, lanes), extents_assumed(op)
    widths = {min(n * lanes, extents[lane_loop]) for n in range(1, MAX_VECTORS + 1)}
    row_loops = [i for i in op.parallel_loops if i != lane_loop and i not in fixed_loops]
    heights = [each for i in reversed(row_loops) for each in _row_choices(op, i, lane_loop)]
    if lane_loop in op.reduction_loops and len(model.vector_inputs) > 1 and row_loops:
        heights += _rectangles(op, row_loops[-1], heights)
    first, *others = (
        tuple((chosen | {lane_loop: width}).get(i, 1) for i in range(len(extents)))
        for chosen, width in itertools.product([{}, *heights], sorted(widths))
    )
    fitting = (sizes for sizes in others if model.registers(sizes) <= target.registers)
    tiles = (Tile(sizes, model.cycles(sizes)) for sizes in (first, *fitting))
    return min(tiles, key=lambda tile: tile.cycles)


def _rectangles(
    op: linalg.Structured, column_loop: int, heights: list[dict[int, int]]
) -> list[dict[int, int]]:
    """Dot products of several rows with several columns, which share their reads."""
    if all(depends_on(op, position, column_loop) for position in read_inputs(op)):
        return []
    counts = range(2, min(extents_assumed(op)[column_loop], MAX_DOT_COLUMNS) + 1)
    rows = [height for height in heights if len(height) == 1 and column_loop not in height]
    return [height | {column_loop: count} for height in rows for count in counts]


def _row_choices(op: linalg.Structured, row_loop: int, lane_loop: int) -> list[dict[int, int]]:
    extents = extents_assumed(op)
    most = min(extents[row_loop], L1_WAYS if _rows_collide(op, row_loop) else MAX_ROWS)
    windows = [
        {loop: extents[loop]}
        for position in read_inputs(op)
        if depends_on(op, position, lane_loop)
        for index in op.maps[position].results
        for loop in sorted(dims_in(index) & set(op.reduction_loops) - {lane_loop})
        if row_loop in dims_in(index) and extents[loop] <= MAX_UNROLLED_WINDOW
    ]
    return [{row_loop: rows} | window for rows in range(2, most + 1) for window in ({}, *windows)]


def _rows_collide(op: linalg.Structured, row_loop: int) -> bool:
    inputs = (position for position in read_inputs(op) if depends_on(op, position, row_loop))
    return any(step_bytes(op, position, row_loop) % L1_WAY_BYTES == 0 for position in inputs)


def step_bytes(op: linalg.Structured, position: int, loop: int) -> int:
    """How far an operand moves in memory with each step of a loop, if it is dense."""
    type, indices = op.operands[position].shaped_type, op.maps[position].results
    shape = [ASSUMED_EXTENT if size == DYNAMIC else size for size in type.shape]
    pairs = zip(indices, row_major_strides(shape), strict=True)
    step = sum(coefficient(index, Dim(loop)) * stride for index, stride in pairs)
    return step * byte_width(type.element)

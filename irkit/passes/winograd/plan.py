"""Choosing the tiles and the tasks of a Winograd convolution, by counting cycles.

Larger tiles save more multiplications, but overhang small images and make the weights larger.
Larger tasks read the weights less often, but their transformed tiles leave the cache.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

from irkit.ir.affine import ceildiv
from irkit.ir.types import byte_width, f32
from irkit.passes.linalg.analyses.extents import extents_assumed
from irkit.passes.schedule.registers import UPDATE_LATENCY, UPDATES_PER_CYCLE, VECTOR_LOAD_CYCLES
from irkit.passes.schedule.tasks import even_sizes, rounds
from irkit.passes.target import Target
from irkit.passes.winograd.convolution import Convolution
from irkit.passes.winograd.matrices import Transform

# Errors multiply from axis to axis. This is what F(4x4, 3x3) has.
MAX_POINTS = 36

# By then the weights are read seldom enough not to matter.
MAX_TILES_PER_TASK = 128

# For each vector of transformed inputs or of products: its load, its arithmetic and its store.
TRANSFORM_CYCLES = 4

# What one core gets of bytes in a cycle. The weights of a whole model seldom fit any cache.
MEMORY_BANDWIDTH, LAST_CACHE_BANDWIDTH = 4, 16

# What all cores together get from memory.
SHARED_MEMORY_BANDWIDTH = 24

# Prefetching hides all but this share of the time that the weights take to arrive.
EXPOSED_SHARE = 0.25

# The share of the L2 cache that the transformed tiles can count on.
TILE_SHARE = 0.75

# The share of the peak that a direct convolution reaches, with its remainders and late threads.
DIRECT_EFFICIENCY = 0.8

# The results are less accurate, so a small gain is not worth it.
MIN_SPEEDUP = 1.2

# Nor is the code, which takes as long to compile as several plain kernels, for less work than this.
MIN_DIRECT_CYCLES = 100_000


@dataclass(frozen=True)
class Plan:
    transforms: tuple[Transform, ...]
    box: tuple[int, ...]  # the tiles of a task along each axis
    panels: int  # of features, in a task
    panel: int  # the features of a register tile
    rows: int  # the tiles of a register tile

    @property
    def points(self) -> int:
        """The number of products of matrices."""
        return math.prod(transform.size for transform in self.transforms)

    @property
    def tiles(self) -> int:
        return math.prod(self.box)

    @property
    def features(self) -> int:
        return self.panels * self.panel


class Planner:
    def __init__(self, convolution: Convolution, target: Target) -> None:
        self.convolution, self.target, self.lanes = convolution, target, target.lanes(f32)
        extents = extents_assumed(convolution.op)
        self.extents = [extents[axis.loop] for axis in convolution.axes]
        # The widest panels that leave registers for six rows, unless there are fewer features.
        self.vectors = min(target.registers // 8, ceildiv(convolution.features, self.lanes))
        self.all_panels = ceildiv(convolution.features, self.vectors * self.lanes)
        self.bandwidth = min(MEMORY_BANDWIDTH, SHARED_MEMORY_BANDWIDTH / target.threads)

    def best(self, tile: int = 0) -> Plan | None:
        """The fastest plan, among those with the given size of tile if there is one."""
        return min(self._plans(tile), key=self._cycles, default=None)

    def is_worthwhile(self, plan: Plan) -> bool:
        convolution, threads = self.convolution, self.target.threads
        taps = math.prod(axis.taps for axis in convolution.axes)
        # With few features, the lanes would run along the channels.
        few, many = sorted([convolution.channels, convolution.features])
        vectors = taps * few * ceildiv(many, self.lanes)
        arithmetic = math.prod(self.extents) * vectors / UPDATES_PER_CYCLE
        loading = vectors * self.target.vector_bytes / self.bandwidth
        direct = _overlapped(arithmetic / DIRECT_EFFICIENCY / threads, loading / threads)
        return arithmetic >= MIN_DIRECT_CYCLES and direct >= MIN_SPEEDUP * self._cycles(plan)

    def _plans(self, tile: int) -> Iterator[Plan]:
        choices = [
            [
                each
                for each in Transform.choices(axis.taps)
                if axis.taps == 1 or tile in (0, each.tile)
            ]
            for axis in self.convolution.axes
        ]
        for transforms in itertools.product(*choices):
            if math.prod(transform.size for transform in transforms) > MAX_POINTS:
                continue
            for box in _boxes(self._tile_counts(transforms)):
                rows = self._rows(math.prod(box))
                for panels in even_sizes(self.all_panels):
                    yield Plan(transforms, box, panels, self.vectors * self.lanes, rows)

    def _tile_counts(self, transforms: tuple[Transform, ...]) -> list[int]:
        return [ceildiv(n, each.tile) for n, each in zip(self.extents, transforms, strict=True)]

    def _rows(self, tiles: int) -> int:
        most = (self.target.registers - self.vectors - 1) // self.vectors
        return min(range(1, min(most, tiles) + 1), key=lambda rows: self._sweep(tiles, rows))

    def _sweep(self, tiles: int, rows: int) -> float:
        """The cycles for one channel of one panel, over all the tiles of a task."""

        def step(rows: int) -> float:
            arithmetic = max(rows * self.vectors / UPDATES_PER_CYCLE, UPDATE_LATENCY)
            return arithmetic + self.vectors * VECTOR_LOAD_CYCLES if rows else 0

        return tiles // rows * step(rows) + step(tiles % rows)

    def _cycles(self, plan: Plan) -> float:
        """Those of the busiest thread."""
        channels, cache = self.convolution.channels, self.target.l2_bytes
        boxes = math.prod(map(ceildiv, self._tile_counts(plan.transforms), plan.box))
        tasks = rounds(boxes * ceildiv(self.all_panels, plan.panels), self.target.threads)

        products = plan.points * channels * plan.panels * self._sweep(plan.tiles, plan.rows)
        vectors = ceildiv(channels, self.lanes) + plan.panels * self.vectors
        transformed = plan.points * plan.tiles * vectors
        tile_bytes = transformed * self.target.vector_bytes
        spilling = 2 * tile_bytes / LAST_CACHE_BANDWIDTH if tile_bytes > cache * TILE_SHARE else 0

        weight_bytes = plan.points * channels * plan.features * byte_width(f32)
        stay_in_cache = weight_bytes + tile_bytes <= cache * TILE_SHARE
        first = _overlapped(products, weight_bytes / self.bandwidth)
        later = _overlapped(products, 0 if stay_in_cache else weight_bytes / LAST_CACHE_BANDWIDTH)
        firsts = max(tasks / boxes, 1)
        rest = transformed * TRANSFORM_CYCLES + spilling
        return float(firsts * first + (tasks - firsts) * later + tasks * rest)


def _overlapped(arithmetic: float, loading: float) -> float:
    return max(arithmetic, loading) + EXPOSED_SHARE * min(arithmetic, loading)


def _boxes(counts: list[int]) -> Iterator[tuple[int, ...]]:
    """Runs of neighbouring tiles: part of a row, some whole rows, some whole images."""
    for axis, count in enumerate(counts):
        for size in even_sizes(count):
            box = (*[1] * axis, size, *counts[axis + 1 :])
            if math.prod(box) <= MAX_TILES_PER_TASK:
                yield box

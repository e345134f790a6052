"""Deciding whether a window makes its image itself, one band of rows at a time.

The image of a depthwise convolution is often many times larger than what it is computed from, and
that of any convolution is copied to give it a border. A task that makes just the rows under its own
results finds them in its cache. The few rows that two bands share are computed for both.
"""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass

from irkit.dialects import linalg, tensor
from irkit.ir import DYNAMIC, Op
from irkit.ir.affine import Dim, ceildiv, coefficient, dim, dims_in
from irkit.ir.types import byte_width
from irkit.passes.kernels.grouping import Group, group_ending_in, private_producer
from irkit.passes.linalg.analyses.extents import extents_assumed
from irkit.passes.linalg.analyses.strides import bytes_touched, read_inputs
from irkit.passes.linalg.tiling.tiles import why_not_tileable
from irkit.passes.linalg.vectorize import why_not_unrollable
from irkit.passes.schedule.attribute import SCHEDULE
from irkit.passes.schedule.registers import UPDATES_PER_CYCLE
from irkit.passes.schedule.tasks import even_sizes, rounds
from irkit.passes.target import Target
from irkit.passes.winograd.convolution import Convolution

# The shares of the L2 cache for a band, and for the weights, which each band reads anew.
BAND_SHARE, WEIGHT_SHARE = 0.7, 0.5

# An image that takes no more than this share of the L2 caches of all threads stays in them anyway.
MIN_IMAGE_SHARE = 0.75

# What it costs to write a byte to the last cache and read it back, in cycles.
ROUND_TRIP_CYCLES = 0.125


@dataclass(frozen=True)
class Band:
    """The loops of `window` are those of the batch, that of the rows, others, and the channels."""

    group: Group
    window: linalg.Structured
    row_loop: int
    pad: tensor.Pad | None
    source: Group | None  # what makes the image, before it is padded

    @property
    def ops(self) -> list[Op]:
        return [
            *self.group.ops,
            *filter(None, [self.pad]),
            *(self.source.ops if self.source else ()),
        ]

    def sizes(self, target: Target, threads: int, granule: int) -> dict[int, int]:
        """Those of a task along the loops that it cuts. Channels come in multiples of `granule`."""
        extents, last = extents_assumed(self.window), self.window.parallel_loops[-1]
        channels = extents[last] if self.keeps_channels else self.window.inputs[0].shape[-1]
        widths = [n * granule for n in even_sizes(ceildiv(channels, granule))]

        def cost(choice: tuple[int, int]) -> tuple[float, float]:
            rows, width = choice[0], min(choice[1], channels)
            size = self._rows_read(rows) * self._row_bytes * width / channels
            tasks = ceildiv(extents[self.row_loop], rows) * ceildiv(channels, width)
            turns = rounds(math.prod(extents[: self.row_loop]) * tasks, threads)
            # Each further block of channels reads the small input of the source once more.
            rereading = granule / width / 4
            return max(size - target.l2_bytes * BAND_SHARE, 0), turns * size * (1 + rereading)

        heights = even_sizes(extents[self.row_loop])
        choices = itertools.product(heights, widths if self.keeps_channels else widths[-1:])
        rows, width = min(choices, key=cost)
        sizes = dict.fromkeys(range(self.row_loop), 1) | {self.row_loop: rows}
        return sizes | {last: width} if width < channels else sizes

    def pays(self, target: Target) -> bool:
        image = bytes_touched(self.window, 0)
        if image <= target.l2_bytes * target.threads * MIN_IMAGE_SHARE:
            return False
        products = [
            op for op in self.ops if isinstance(op, linalg.Structured) and op.reduction_loops
        ]
        weights = sum(bytes_touched(op, i) for op in products for i in read_inputs(op)[1:])
        if weights > target.l2_bytes * WEIGHT_SHARE:
            return False
        element = self.window.inputs[0].shaped_type.element
        rows = self.sizes(target, target.threads, 2 * target.lanes(element))[self.row_loop]
        repeated = self._rows_read(rows) / (self._rows_read(2 * rows) - self._rows_read(rows)) - 1
        terms = sum(_terms(op) for op in products if op is not self.window)
        return repeated * terms / UPDATES_PER_CYCLE / target.vector_bytes <= ROUND_TRIP_CYCLES

    @property
    def keeps_channels(self) -> bool:
        return self.window.maps[0].results[-1] == dim(self.window.parallel_loops[-1])

    @property
    def _row_bytes(self) -> int:
        type = self.window.inputs[0].shaped_type
        return math.prod(type.shape[self.row_loop + 1 :]) * byte_width(type.element)

    def _rows_read(self, rows: int) -> int:
        index, extents = self.window.maps[0].results[self.row_loop], extents_assumed(self.window)
        extents[self.row_loop] = rows
        return 1 + sum(coefficient(index, Dim(i)) * (extents[i] - 1) for i in dims_in(index))


def band_ending_in(group: Group, target: Target) -> Band | None:
    """`group` with what it pays to take in, if it is a window with or without an epilogue."""
    window = group.ops[-1]
    if (row_loop := _row_loop(window)) is None or not _is_plain(group):
        return None
    image = window.inputs[0]
    if image.shape[-1] < target.lanes(image.shaped_type.element) or image.users != {window: 1}:
        return None  # a whole pad copies short pixels faster, as rows
    pad = image.defined_by(tensor.Pad)
    if pad and (not pad.padding_value or pad.low or pad.high or pad.parent is not window.parent):
        return None
    producer = private_producer(pad.source, [pad]) if pad else private_producer(image, [window])
    band = Band(group, window, row_loop, pad, group_ending_in(producer) if producer else None)
    if band.source and not (band.keeps_channels and _can_be_source(band.source)):
        return None  # it writes straight into the padded image, which takes no copy either
    return band if (pad or producer) and band.pays(target) else None


def _row_loop(op: linalg.Structured) -> int | None:
    """The first loop that slides a window over the first input, if the batch comes before it."""
    if not op.reduction_loops or not op.inputs or not op.reads(0) or len(op.results) != 1:
        return None
    for loop, index in zip(op.parallel_loops[:-1], op.maps[0].results, strict=False):
        if index != dim(loop):
            taps = [op.extents[i] for i in dims_in(index) - {loop} if i in op.reduction_loops]
            slides = len(dims_in(index)) == 2 and len(taps) == 1 and taps[0] < op.extents[loop]
            is_static = DYNAMIC not in (*op.extents[loop:], *op.inputs[0].shape[loop:])
            return loop if slides and is_static else None
    return None


def _is_plain(group: Group) -> bool:
    """Whether the ops have the same parallel loops, along which they can be tiled at will."""
    if group.row_loops is not None or len(group.root.results) != 1:
        return False
    loops = tuple(range(len(group.root.parallel_loops)))
    reads = zip(group.root.inputs, group.root.input_maps, strict=True)
    if not all(map.is_identity for value, map in reads if value.owner in group.producers):
        return False
    return all(
        op.output_maps[0].positions == loops
        and SCHEDULE not in op.attributes
        and not why_not_unrollable(op)
        and not any(why_not_tileable(op, loop, 1) for loop in loops)
        for op in group.ops
    )


def _can_be_source(group: Group) -> bool:
    """A convolution that Winograd's algorithm may take gains more from that."""
    return _is_plain(group) and not Convolution.match(group.ops[-1])


def _terms(op: linalg.Structured) -> int:
    return math.prod(extents_assumed(op)[loop] for loop in op.reduction_loops)

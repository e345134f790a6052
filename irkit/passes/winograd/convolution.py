"""Recognising a convolution of stride 1 in a structured op."""

from __future__ import annotations

from dataclasses import dataclass

from irkit.dialects import arith, linalg
from irkit.ir import Expr, Value
from irkit.ir.affine import as_dim, dim, dims_in
from irkit.ir.types import f32

IMAGE, FILTER = 0, 1


@dataclass(frozen=True)
class Axis:
    """An axis of the result other than the features, and the loop over its taps if it has any."""

    loop: int
    window: int | None
    taps: int


@dataclass(frozen=True)
class Convolution:
    """`result[place, feature] += image[place + tap, channel] * filter[tap, channel, feature]`"""

    op: linalg.Structured
    axes: tuple[Axis, ...]
    channel_loop: int
    feature_loop: int

    @staticmethod
    def match(op: linalg.Structured) -> Convolution | None:
        if not _is_sum_of_products(op) or not (loops := op.output_maps[0].positions):
            return None
        *places, feature = loops
        axes = [_axis(op, loop) for loop in places]
        windows = [axis.window for axis in axes if axis and axis.window is not None]
        channels = [loop for loop in op.reduction_loops if loop not in windows]
        if None in axes or not windows or len(channels) != 1:
            return None
        image = op.maps[IMAGE].results
        if len(image) != len(axes) + 1 or dim(channels[0]) not in image:
            return None
        if sorted(op.maps[FILTER].positions or ()) != sorted([*windows, *channels, feature]):
            return None
        return Convolution(op, tuple(filter(None, axes)), channels[0], feature)

    @property
    def image(self) -> Value:
        return self.op.inputs[IMAGE]

    @property
    def filter(self) -> Value:
        return self.op.inputs[FILTER]

    @property
    def channels(self) -> int:
        return self.op.extents[self.channel_loop]

    @property
    def features(self) -> int:
        return self.op.extents[self.feature_loop]

    @property
    def filter_order(self) -> list[int]:
        """The axes of the filter that are the windows, the channels and the features."""
        windows = [axis.window for axis in self.axes if axis.window is not None]
        loops = self.op.maps[FILTER].positions or ()
        return [loops.index(loop) for loop in (*windows, self.channel_loop, self.feature_loop)]

    @property
    def starts_from_zero(self) -> bool:
        fill = self.op.outputs[0].defined_by(linalg.Fill)
        return fill is not None and arith.constant_value(fill.inputs[0]) == 0

    def image_indices(self, place: tuple[Expr, ...], channel: Expr) -> tuple[Expr, ...]:
        at = {axis.loop: index for axis, index in zip(self.axes, place, strict=True)}
        at[self.channel_loop] = channel
        return self.op.maps[IMAGE](*(at.get(loop, 0) for loop in range(len(self.op.iterators))))


def _is_sum_of_products(op: linalg.Structured) -> bool:
    if len(op.results) != 1 or op.element_types != [f32] * 3:
        return False
    reduction = linalg.find_reduction(op)
    factors = reduction.factors if reduction else None
    return set(factors or ()) == set(op.body.block.arguments[:2])


def _axis(op: linalg.Structured, loop: int) -> Axis | None:
    indices = [index for index in op.maps[IMAGE].results if loop in dims_in(index)]
    if len(indices) != 1:
        return None
    if indices[0] == dim(loop):
        return Axis(loop, None, 1)
    window = as_dim(indices[0] - dim(loop))
    if window is None or window not in op.reduction_loops:
        return None
    return Axis(loop, window, op.extents[window])

"""Resizing images, one axis at a time, through tables of positions and weights."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from dataclasses import dataclass

from irkit.dialects.math import Ceil, Floor, Round, RoundEven
from irkit.dialects.tf.base import Parameter, Primitive, tf_op
from irkit.dialects.tf.expressions import Point, Scalar, Tensor, TensorBuilder, select
from irkit.dialects.tf.sizes import (
    Invalid,
    Sizes,
    entries,
    equal,
    replaced,
    require_natural,
    shape_of,
    shape_text,
)
from irkit.dialects.tf.types import Numbers
from irkit.ir import Attr, Expr, Operand, Value, kinds
from irkit.ir.types import f32, i32

# TensorFlow looks its cubic weights up in a table with this many steps between two pixels.
CUBIC_STEPS = 1024


def resized(images: Value, size: Value | Sizes) -> Sizes:
    """The shape of images with another height and width. None of those may be zero."""
    batch, *old, channels = shape_of(images, 4)
    new = entries(size) if isinstance(size, Value) else size
    problem = f"cannot resize images of size {shape_text(old)} to {shape_text(new)}"
    if len(new) != 2:
        raise Invalid(problem)
    for length in *old, *new:
        require_natural(length - 1, problem)
    return [batch, *new, channels]


def spacing(b: TensorBuilder, old: Expr, new: Expr, align_corners: bool) -> Scalar:
    """The distance between new pixels, in old ones. Only inside `compute` or `reduce`."""
    before, after = b.number(old, f32), b.number(new, f32)
    if not align_corners:
        return before / after
    return select(after > 1, (before - 1) / (after - 1), before)


def keys_cubic(distance: Scalar, slope: float) -> Scalar:
    """Keys's interpolation kernel, with the given slope at a distance of 1."""
    near = (distance * (slope + 2) - (slope + 3)) * distance * distance + 1
    far = ((distance * slope - 5 * slope) * distance + 8 * slope) * distance - 4 * slope
    return select(distance < 1, near, select(distance < 2, far, 0))


@dataclass(frozen=True)
class _Grid:
    """The new pixels along one axis of an image. `centers` says where each lies among the old."""

    image: Tensor
    axis: int
    centers: Tensor

    @property
    def last(self) -> Scalar:
        return self.image.b.number(self.image.shape[self.axis] - 1, f32)

    def pixels(self, position: Callable[[Scalar], Scalar]) -> Tensor:
        """The image of the old pixels at a position for each center. The edges are repeated."""
        x, axis, b = self.image, self.axis, self.image.b

        def source(center: Scalar) -> Scalar:
            return position(center).cast(i32).clamp(0, b.number(x.shape[axis] - 1, i32))

        table, shape = b.map(source, self.centers), replaced(x.shape, axis, self.centers.size)
        return b.compute(shape, lambda at: x[*at[:axis], table[at[axis]], *at[axis + 1 :]])

    def weights(self, weight: Callable[[Scalar], Scalar]) -> Tensor:
        """A number for each center, in a shape that broadcasts against the image."""
        shape = replaced([1] * self.image.rank, self.axis, self.centers.size)
        return self.image.b.map(weight, self.centers).reshape(shape)


class Resize(Primitive):
    """Positions are computed in float32, step by step as TensorFlow does, so that ties agree."""

    images = Operand(Numbers)
    size = Parameter()
    align_corners = Attr(kinds.BOOL)
    half_pixel_centers = Attr(kinds.BOOL)

    def infer(self) -> Sizes:
        return resized(self.images, self.size)

    def lower(self, b: TensorBuilder) -> Tensor:
        x = b.tensor(self.images)
        x = x if x.element is self.element else b.map(lambda x: x.cast(self.element), x)
        for axis in 2, 1:
            if not equal(old := x.shape[axis], new := shape_of(self.result)[axis]):
                x = self.resample(_Grid(x, axis, self._centers(b, old, new)))
        return x

    def _centers(self, b: TensorBuilder, old: Expr, new: Expr) -> Tensor:
        def center(at: Point) -> Scalar:
            return (b.number(at[0], f32) + self._half) * spacing(b, old, new, self.align_corners)

        return b.compute([new], center)

    @property
    def _half(self) -> float:
        return 0.5 if self.half_pixel_centers else 0.0

    def resample(self, grid: _Grid) -> Tensor:
        raise NotImplementedError


@tf_op
class ResizeNearestNeighbor(Resize):
    """Each new pixel is the nearest old one."""

    def resample(self, grid: _Grid) -> Tensor:
        return grid.pixels(lambda center: center.apply(Round if self.align_corners else Floor))


@tf_op
class ResizeBilinear(Resize):
    """Interpolates between two pixels along each axis. The result is float32."""

    def resample(self, grid: _Grid) -> Tensor:
        low = grid.pixels(lambda center: (center - self._half).apply(Floor))
        high = grid.pixels(lambda center: (center - self._half).apply(Ceil))
        fraction = grid.weights(lambda center: _fraction(center - self._half))
        return low.b.map(lambda low, high, t: low + (high - low) * t, low, high, fraction)


def _fraction(position: Scalar) -> Scalar:
    return position - position.apply(Floor)


@tf_op
class ResizeBicubic(Resize):
    """Interpolates between four pixels along each axis. The result is float32."""

    def resample(self, grid: _Grid) -> Tensor:
        b, offsets = grid.image.b, range(-1, 3)

        def source(offset: int, center: Scalar) -> Scalar:
            return (center - self._half).apply(Floor) + offset

        def share(offset: int, center: Scalar) -> Scalar:
            steps = (_fraction(center - self._half) * CUBIC_STEPS).apply(RoundEven)
            distance = abs(steps / CUBIC_STEPS - offset)
            if not self.half_pixel_centers:
                return keys_cubic(distance, -0.75)
            pixel = source(offset, center)  # one beyond the edge is left out, not repeated
            return select((pixel >= 0) & (pixel <= grid.last), keys_cubic(distance, -0.5), 0)

        def weight(offset: int, center: Scalar) -> Scalar:
            total = functools.reduce(operator.add, (share(each, center) for each in offsets))
            return share(offset, center) / (total if self.half_pixel_centers else 1)

        terms = [
            b.map(
                operator.mul,
                grid.pixels(functools.partial(source, offset)),
                grid.weights(functools.partial(weight, offset)),
            )
            for offset in offsets
        ]
        return b.map(lambda *terms: functools.reduce(operator.add, terms), *terms)

"""Resizing images, one axis at a time, through tables that are worked out at compile time."""

from __future__ import annotations

import functools
import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from irkit.dialects.tf.base import Parameter, Primitive, tf_op
from irkit.dialects.tf.expressions import Tensor, TensorBuilder
from irkit.dialects.tf.sizes import Invalid, Sizes, entries, replaced, shape_of, shape_text
from irkit.dialects.tf.types import Numbers
from irkit.ir import Attr, Operand, kinds

# TensorFlow looks its cubic weights up in a table with this many steps between two pixels.
_CUBIC_STEPS = 1024


class Resize(Primitive):
    """Positions are computed in float32, step by step as TensorFlow does, so that ties agree."""

    images = Operand(Numbers)
    size = Parameter()
    align_corners = Attr(kinds.BOOL)
    half_pixel_centers = Attr(kinds.BOOL)

    def infer(self) -> Sizes:
        (batch, *old, channels), new = shape_of(self.images, 4), entries(self.size)
        if len(new) != 2 or 0 in (*old, *new):
            raise Invalid(f"cannot resize images of size {shape_text(old)} to {shape_text(new)}")
        return [batch, *new, channels]

    def lower(self, b: TensorBuilder) -> Tensor:
        x = b.tensor(self.images)
        x = x if x.element is self.element else b.map(lambda x: x.cast(self.element), x)
        for axis in 2, 1:
            if (size := shape_of(self.result)[axis]) != x.shape[axis]:
                x = self.resample(x, axis, self._centers(x.shape[axis], size))
        return x

    def _centers(self, old: int, new: int) -> NDArray[Any]:
        """Where each new pixel lies among the old ones."""
        edge = int(self.align_corners and new > 1)
        scale = np.float32(old - edge) / np.float32(new - edge)
        return (np.arange(new, dtype=np.float32) + np.float32(self._half)) * scale

    @property
    def _half(self) -> float:
        return 0.5 if self.half_pixel_centers else 0.0

    def resample(self, x: Tensor, axis: int, centers: NDArray[Any]) -> Tensor:
        raise NotImplementedError


def _along(x: Tensor, axis: int, table: NDArray[Any]) -> Tensor:
    """A table as a constant that broadcasts along one axis of `x`."""
    return x.b.constant(table.astype(np.float32).reshape(replaced([1] * x.rank, axis, -1)))


@tf_op
class ResizeNearestNeighbor(Resize):
    """Each new pixel is the nearest old one."""

    def resample(self, x: Tensor, axis: int, centers: NDArray[Any]) -> Tensor:
        nearest = np.floor(centers.astype(float) + (0.5 if self.align_corners else 0))
        return x.take(axis, nearest.clip(0, x.shape[axis] - 1))


@tf_op
class ResizeBilinear(Resize):
    """Interpolates between two pixels along each axis. The result is float32."""

    def resample(self, x: Tensor, axis: int, centers: NDArray[Any]) -> Tensor:
        centers, last = centers - np.float32(self._half), x.shape[axis] - 1
        low, high = (x.take(axis, side(centers).clip(0, last)) for side in (np.floor, np.ceil))
        fraction = _along(x, axis, centers - np.floor(centers))
        return x.b.map(lambda low, high, t: low + (high - low) * t, low, high, fraction)


@tf_op
class ResizeBicubic(Resize):
    """Interpolates between four pixels along each axis. The result is float32."""

    def resample(self, x: Tensor, axis: int, centers: NDArray[Any]) -> Tensor:
        centers = centers - np.float32(self._half)
        fraction = np.rint((centers - np.floor(centers)) * _CUBIC_STEPS) / _CUBIC_STEPS
        offsets = np.arange(-1, 3)[:, None]
        wanted = np.floor(centers) + offsets
        taps = wanted.clip(0, x.shape[axis] - 1)
        weights = _cubic(abs(offsets - fraction), -0.5 if self.half_pixel_centers else -0.75)
        if self.half_pixel_centers:  # pixels beyond the edge are left out, not repeated
            weights *= taps == wanted
            weights /= weights.sum(axis=0)
        terms = [
            x.b.map(operator.mul, x.take(axis, tap), _along(x, axis, weight))
            for tap, weight in zip(taps, weights, strict=True)
        ]
        return x.b.map(lambda *terms: functools.reduce(operator.add, terms), *terms)


def _cubic(distance: NDArray[Any], a: float) -> NDArray[Any]:
    """Keys's interpolation kernel."""
    near = ((a + 2) * distance - (a + 3)) * distance**2 + 1
    far = ((distance - 5) * distance + 8) * distance * a - 4 * a
    weights: NDArray[Any] = np.where(distance <= 1, near, far)
    return weights

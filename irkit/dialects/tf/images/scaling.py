"""The resizes whose kernels widen as the image shrinks."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import ClassVar, TypeAlias

import numpy as np

from irkit.dialects.math import Ceil, Floor, Sin
from irkit.dialects.tf.base import Parameter, Primitive, one_of, tf_op
from irkit.dialects.tf.expressions import (
    Scalar,
    Steps,
    Tensor,
    TensorBuilder,
    exp,
    maximum,
    minimum,
    select,
)
from irkit.dialects.tf.images.resampling import Resampling, resampled
from irkit.dialects.tf.resizes import keys_cubic, resized, spacing
from irkit.dialects.tf.sizes import (
    Sizes,
    largest,
    same_shape,
    shape_of,
    smallest,
)
from irkit.dialects.tf.types import Floats, Numbers
from irkit.ir import Attr, Expr, Operand, kinds
from irkit.ir.types import f32

Kernel: TypeAlias = Callable[[Scalar], Scalar]

_SMALLEST_TOTAL_WEIGHT = 1000 * float(np.finfo(np.float32).tiny)


def _lanczos(radius: int, x: Scalar) -> Scalar:
    angle = x * math.pi
    wave = angle.apply(Sin) * radius * (angle / radius).apply(Sin) / (angle * angle)
    return select(x > radius, 0, select(x <= 1e-3, 1, wave))


def _mitchell(x: Scalar) -> Scalar:
    near = (x * (7 / 6) - 2) * x * x + 8 / 9
    far = ((x * (-7 / 18) + 2) * x - 10 / 3) * x + 16 / 9
    return select(x < 1, near, select(x < 2, far, 0))


# The radius of each kernel, and its weight as a function of the distance.
_KERNELS: dict[str, tuple[float, Kernel]] = {
    **{f"lanczos{radius}": (radius, functools.partial(_lanczos, radius)) for radius in (1, 3, 5)},
    "gaussian": (1.5, lambda x: select(x < 1.5, exp(x * x * -2), 0)),
    "box": (1, lambda x: select(x.equals(0.5), 0.5, (x < 0.5).cast(f32))),
    "triangle": (1, lambda x: maximum(1 - x, 0)),
    "keyscubic": (2, lambda x: keys_cubic(x, -0.5)),
    "mitchellcubic": (2, _mitchell),
}


@tf_op
class ResizeArea(Primitive):
    """Each new pixel is the average over the area that it covers. The result is float32."""

    images = Operand(Numbers)
    size = Parameter()
    align_corners = Attr(kinds.BOOL)

    def infer(self) -> Sizes:
        return resized(self.images, self.size)

    def lower(self, b: TensorBuilder) -> Tensor:
        x = b.map(lambda x: x.cast(f32), b.tensor(self.images))
        new = shape_of(self.result)
        return resampled(x, *(self._resampling(b, x.shape[axis], new[axis]) for axis in (1, 2)))

    def _resampling(self, b: TensorBuilder, old: Expr, new: Expr) -> Resampling:
        def tap(i: Scalar, k: Scalar) -> tuple[Scalar, Scalar]:
            step = spacing(b, old, new, self.align_corners)
            start, end = i * step, (i + 1) * step
            source = start.apply(Floor) + k
            return source, maximum(minimum(source + 1, end) - maximum(source, start), 0) / step

        return Resampling.of(b, old, new, old // largest(new - self.align_corners, 1) + 2, tap)


class Scaling(Primitive):
    images = Operand(Numbers)
    kernel_type = Attr(one_of(*_KERNELS))
    antialias = Attr(kinds.BOOL)
    scale: ClassVar[Parameter]
    translation: ClassVar[Parameter]

    def require_pairs(self) -> None:
        same_shape([2], shape_of(self.scale), shape_of(self.translation))

    def resampling(self, b: TensorBuilder, axis: int, old: Expr, new: Expr) -> Resampling:
        """Along the rows (0) or the columns (1). Pixels beyond the edge are left out."""
        scale, translation = b.tensor(self.scale), b.tensor(self.translation)
        b.require_each(scale, lambda scale: scale > 0, "the scale is not positive")
        radius, kernel = _KERNELS[self.kernel_type]

        def tap(i: Scalar, k: Scalar) -> tuple[Scalar, Scalar]:
            step, length = 1 / scale[axis], b.number(old, f32)
            center = (i + 0.5) * step - step * translation[axis]
            width = maximum(step, 1) if self.antialias else step.like(1)
            source = maximum((center - width * radius - 0.5).apply(Ceil), 0) + k
            counts = (center >= 0) & (center <= length) & (source < length)
            return source, select(counts, kernel(abs((source + 0.5 - center) * (1 / width))), 0)

        taps = smallest(self._taps(scale, axis, radius), old)
        return Resampling.of(b, old, new, taps, tap).normalized(_SMALLEST_TOTAL_WEIGHT)

    def _taps(self, scale: Tensor, axis: int, radius: float) -> Expr:
        if not self.antialias:
            return 2 * math.ceil(radius) + 1
        if scale.array is not None and scale.array[axis] > 0:
            return 2 * math.ceil(radius / min(float(scale.array[axis]), 1)) + 1
        s = Steps(scale.b)
        reach = (radius / minimum(s.read(scale, axis), 1)).apply(Ceil)
        return 2 * largest(s.expr(minimum(reach, 2**30)), 0) + 1


@tf_op
class ScaleAndTranslate(Scaling):
    """Resamples with a choice of kernels. The result is float32."""

    size = Parameter()
    scale = Parameter(Floats)
    translation = Parameter(Floats)

    def infer(self) -> Sizes:
        self.require_pairs()
        return resized(self.images, self.size)

    def lower(self, b: TensorBuilder) -> Tensor:
        x = b.map(lambda x: x.cast(f32), b.tensor(self.images))
        old, new = x.shape[1:3], shape_of(self.result)[1:3]
        return resampled(x, *(self.resampling(b, axis, old[axis], new[axis]) for axis in (0, 1)))


@tf_op
class ScaleAndTranslateGrad(Scaling):
    """The gradient of `ScaleAndTranslate` with respect to its images."""

    original = Operand(Floats)
    scale = Parameter(Floats)
    translation = Parameter(Floats)

    def infer(self) -> Sizes:
        self.require_pairs()
        return resized(self.images, shape_of(self.original, 4)[1:3])

    def lower(self, b: TensorBuilder) -> Tensor:
        gradient = b.tensor(self.images)
        old, new = shape_of(self.result)[1:3], gradient.shape[1:3]
        maps = (self.resampling(b, i, old[i], new[i]).transposed(old[i]) for i in (0, 1))
        return resampled(gradient, *maps)

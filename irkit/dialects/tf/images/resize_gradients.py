"""The gradients of the basic resizes, which are linear, as their transposes."""

from __future__ import annotations

from irkit.dialects.math import Floor, Round, RoundEven
from irkit.dialects.tf.base import Parameter, Primitive, tf_op
from irkit.dialects.tf.expressions import Scalar, Tensor, TensorBuilder, select
from irkit.dialects.tf.images.resampling import Resampling, resampled
from irkit.dialects.tf.resizes import CUBIC_STEPS, keys_cubic, resized, spacing
from irkit.dialects.tf.sizes import Sizes, shape_of
from irkit.dialects.tf.types import Numbers
from irkit.ir import Attr, Expr, Operand, kinds
from irkit.ir.types import f32


class ResizeGradient(Primitive):
    gradient = Operand(Numbers)
    align_corners = Attr(kinds.BOOL)
    half_pixel_centers = Attr(kinds.BOOL)

    def lower(self, b: TensorBuilder) -> Tensor:
        gradient = b.map(lambda gradient: gradient.cast(self.element), b.tensor(self.gradient))
        lengths = zip(shape_of(self.result)[1:3], gradient.shape[1:3], strict=True)
        return resampled(
            gradient, *(self.forward(b, old, new).transposed(old) for old, new in lengths)
        )

    def forward(self, b: TensorBuilder, old: Expr, new: Expr) -> Resampling:
        raise NotImplementedError

    @property
    def half(self) -> float:
        return 0.5 if self.half_pixel_centers else 0

    def center(self, b: TensorBuilder, old: Expr, new: Expr, i: Scalar) -> Scalar:
        return (i + self.half) * spacing(b, old, new, self.align_corners)


@tf_op
class ResizeNearestNeighborGrad(ResizeGradient):
    """The gradient of `ResizeNearestNeighbor`, given the size of its images."""

    size = Parameter()

    def infer(self) -> Sizes:
        return resized(self.gradient, self.size)

    def forward(self, b: TensorBuilder, old: Expr, new: Expr) -> Resampling:
        def tap(i: Scalar, k: Scalar) -> tuple[Scalar, Scalar]:
            return self.center(b, old, new, i).apply(
                Round if self.align_corners else Floor
            ), i.like(1)

        return Resampling.of(b, old, new, 1, tap)


class InterpolationGradient(ResizeGradient):
    original = Operand(Numbers)

    def infer(self) -> Sizes:
        return resized(self.gradient, shape_of(self.original, 4)[1:3])


@tf_op
class ResizeBilinearGrad(InterpolationGradient):
    """The gradient of `ResizeBilinear`."""

    def forward(self, b: TensorBuilder, old: Expr, new: Expr) -> Resampling:
        def tap(i: Scalar, k: Scalar) -> tuple[Scalar, Scalar]:
            center = self.center(b, old, new, i) - self.half
            fraction = center - center.apply(Floor)
            return center.apply(Floor) + k, select(k.equals(0), 1 - fraction, fraction)

        return Resampling.of(b, old, new, 2, tap)


@tf_op
class ResizeBicubicGrad(InterpolationGradient):
    """The gradient of `ResizeBicubic`."""

    def forward(self, b: TensorBuilder, old: Expr, new: Expr) -> Resampling:
        def tap(i: Scalar, k: Scalar) -> tuple[Scalar, Scalar]:
            center = self.center(b, old, new, i) - self.half
            fraction = ((center - center.apply(Floor)) * CUBIC_STEPS).apply(RoundEven) / CUBIC_STEPS
            source, distance = center.apply(Floor) + k - 1, abs(k - 1 - fraction)
            if not self.half_pixel_centers:
                return source, keys_cubic(distance, -0.75)
            is_inside = (source >= 0) & (source < b.number(old, f32))
            return source, select(is_inside, keys_cubic(distance, -0.5), 0)

        resampling = Resampling.of(b, old, new, 4, tap)
        return resampling.normalized() if self.half_pixel_centers else resampling

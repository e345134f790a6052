"""The geometry of a window that slides over a tensor, as in convolution and pooling."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from irkit.dialects.tf.base import INT_LIST, Primitive, one_of
from irkit.dialects.tf.expressions import Point, Tensor
from irkit.dialects.tf.formats import Formatted
from irkit.dialects.tf.sizes import Invalid, Sizes, largest
from irkit.ir import Attr, Expr


@dataclass(frozen=True)
class Window:
    """A window along one axis. `padding` is None for SAME: as much as it takes."""

    size: int = 1
    stride: int = 1
    dilation: int = 1
    padding: tuple[int, int] | None = (0, 0)

    def __post_init__(self) -> None:
        if min(self.size, self.stride, self.dilation) < 1 or min(self.padding or [0]) < 0:
            raise Invalid("needs positive window sizes, strides and dilations, and no cropping")

    @property
    def span(self) -> int:
        return (self.size - 1) * self.dilation + 1

    @property
    def is_trivial(self) -> bool:
        return self.size == self.stride == 1 and self.padding in (None, (0, 0))

    def count(self, length: Expr) -> Expr:
        """In how many places the window stops along an axis of the given length."""
        reach = length - 1 if self.padding is None else length + sum(self.padding) - self.span
        return (reach + self.stride) // self.stride

    def margins(self, length: Expr) -> tuple[Expr, Expr]:
        if self.padding is not None:
            return self.padding
        # The last window starts at most `stride - 1` before the last element.
        missing = self.span - 1 - (length - 1) % self.stride
        missing = largest(missing, 0) if self.span > 1 else 0
        return missing // 2, (missing + 1) // 2

    def position(self, place: Expr, tap: Expr) -> Expr:
        """Where in the padded axis a tap of the window lies."""
        return place * self.stride + tap * self.dilation


def padded(x: Tensor, windows: Sequence[Window], fill: float = 0) -> Tensor:
    """`x` with the margins that the windows, one for each axis, reach into."""
    return x.pad(list(map(Window.margins, windows, x.shape)), fill)


def positions(windows: Sequence[Window], places: Sizes, taps: Sizes) -> Point:
    return tuple(map(Window.position, windows, places, taps))


class Windowed(Formatted):
    """An op that slides a window over an image or a volume."""

    rank: ClassVar[int] = 4

    padding = Attr(one_of("SAME", "VALID", "EXPLICIT"))
    explicit_paddings = Attr(INT_LIST, ())

    def slide(
        self, sizes: Sequence[int], strides: Sequence[int], dilations: Sequence[int] = ()
    ) -> list[Window]:
        """The window along each axis. Arguments and result are in the op's format."""
        margins: Sequence[tuple[int, int] | None] = [(0, 0)] * self.rank
        if self.padding == "SAME":
            margins = [None] * self.rank
        elif self.padding == "EXPLICIT":
            flat = self.explicit_paddings
            margins = list(zip(flat[::2], flat[1::2], strict=False))
        dilations = dilations or [1] * self.rank
        if any(len(items) != self.rank for items in (sizes, strides, dilations, margins)):
            raise Invalid(f"needs {self.rank} window sizes, strides, dilations and paddings")
        return list(map(Window, sizes, strides, dilations, margins))

    def spatial(self, windows: Sequence[Window]) -> tuple[Window, ...]:
        """The result of `slide` without the batch and the channels, which it must leave alone."""
        batch, *others, channels = self.channels_last(windows)
        if not (batch.is_trivial and channels.is_trivial):
            raise Invalid("cannot stride or pad along the batch or the channels")
        return tuple(others)


class Sliding(Primitive, Windowed):
    """Such an op with one result."""

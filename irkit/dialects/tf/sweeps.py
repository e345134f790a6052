"""Which pixel wins under each place of a window, and the way back from places to pixels.

The way back is a sum, for each pixel, over the places that cover it. Unlike a scatter from the
places, that has linear index maps and can be tiled and threaded.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence

from irkit.dialects.tf.expressions import Point, Scalar, Tensor, TensorBuilder, minimum, select
from irkit.dialects.tf.sizes import Sizes
from irkit.dialects.tf.taps import Tap, places_over, suits_taps, taps_under
from irkit.dialects.tf.windows import Window, padded, positions
from irkit.ir import Expr
from irkit.ir.types import i32

NOWHERE = 2**31 - 1
"""The number of the pixels in the margins, and of the winner where there is none."""


class Sweep:
    """A window, one `Window` for each spatial axis, that moves over images with channels last."""

    def __init__(self, b: TensorBuilder, windows: Sequence[Window], shape: Sizes) -> None:
        self.b, self.windows, self.shape = b, windows, shape
        self.lengths = shape[1:-1]
        self.taps = [window.size for window in windows]
        self.places = [shape[0], *map(Window.count, windows, self.lengths), shape[-1]]
        self.all_windows = [Window(), *windows, Window()]
        self.suits_taps = 0 not in self.places and suits_taps(self.all_windows, shape)

    def padded(self, x: Tensor, fill: float = 0) -> Tensor:
        return padded(x, self.all_windows, fill)

    def under(self, at: Point, taps: Point) -> Point:
        """The element of the padded images that a tap reads for the result at `at`."""
        return at[0], *positions(self.windows, at[1:-1], taps), at[-1]

    def _number(self, pixel: Sequence[Expr | Scalar]) -> Scalar:
        total, *others = (at if isinstance(at, Scalar) else self.b.index(at) for at in pixel)
        for position, length in zip(others, self.lengths[1:], strict=True):
            total = total * self.b.index(length) + position
        return total.cast(i32)

    def _numbered(self) -> Tensor:
        return self.b.compute(self.lengths, self._number)

    def numbers(self) -> Tensor:
        """The number of each pixel of one padded image, in row-major order."""
        return padded(self._numbered(), self.windows, NOWHERE)

    def winners(self, wins: Callable[[Point, Point], Scalar]) -> Tensor:
        """For each result, the number of the first pixel for which `wins(at, taps)`."""
        numbers = self.numbers()

        def term(at: Point, taps: Point) -> Scalar:
            return select(wins(at, taps), numbers[self.under(at, taps)[1:-1]], NOWHERE)

        return self.b.reduce(minimum, self.places, self.taps, term)

    def first_largest(self, x: Tensor, floor: float) -> Tensor:
        """The winners among the numbers from `floor` up, in one pass. It needs `suits_taps`."""

        def winner(at: Point) -> Scalar:
            number, peak = self.b.number(NOWHERE, i32), None
            for tap in reversed(taps_under(self.b, self.all_windows, self.shape, at)):
                value = x[tap.at]
                peak = value.like(floor) if peak is None else peak
                wins = value >= peak
                number = select(wins, self._number(tap.at[1:-1]), number)
                peak = select(wins, value, peak)
            return number

        return self.b.compute(self.places, winner)

    def to_winners(self, winners: Tensor, gradient: Tensor) -> Tensor:
        """Images in which each pixel has the sum of the gradient at the places that it won."""

        def won(pixel: Point, place: Tap) -> Scalar:
            number = place.if_meant(self._number(pixel[1:-1]), -1)
            return select(winners[place.at].equals(number), gradient[place.at], 0)

        if self.suits_taps:
            return self._sum_by_taps(won)
        numbers = self._in_strides(self._numbered())
        winners, gradient = self._surrounded(winners), self._surrounded(gradient)

        def term(pixel: Point, place: Point, offsets: Point) -> Scalar:
            return select(winners[place].equals(numbers[pixel[1:-1]]), gradient[place], 0)

        return self._sum_over_places(term)

    def to_all(
        self, share: Callable[..., Scalar], *results: Tensor, x: Tensor | None = None
    ) -> Tensor:
        """Images in which each pixel has the sum of `share` over the places that cover it.

        `share` takes the elements of `results` at the place, then that of `x` at the pixel. It
        must be zero where the results are. The windows must not be dilated.
        """

        def shared(pixel: Point, place: Tap) -> Scalar:
            return place.if_meant(
                share(*(y[place.at] for y in results), *([x[pixel]] if x else [])), 0
            )

        if self.suits_taps:
            return self._sum_by_taps(shared)
        results = tuple(map(self._surrounded, results))
        images = [self._in_strides(x)] if x else []

        def term(pixel: Point, place: Point, offsets: Point) -> Scalar:
            part = share(*(y[place] for y in results), *(x[pixel] for x in images))
            for window, offset in zip(self.windows, offsets, strict=True):
                if window.span % window.stride:
                    part = select(self.b.index(offset) < window.span, part, 0)
            return part

        return self._sum_over_places(term)

    def _sum_by_taps(self, term: Callable[[Point, Tap], Scalar]) -> Tensor:
        def element(pixel: Point) -> Scalar:
            places = places_over(self.b, self.all_windows, self.shape, pixel)
            return functools.reduce(operator.add, (term(pixel, place) for place in places))

        return self.b.compute(self.shape, element)

    # For other windows, a padded axis is split in two: whole strides, and the position within a
    # stride. The places that may cover a pixel are the last few that start no later than that.

    @property
    def _lows(self) -> Sizes:
        return [low for low, _ in map(Window.margins, self.windows, self.lengths)]

    @property
    def _strides(self) -> Sizes:
        """How many strides it takes to reach the last pixel along each axis."""
        axes = zip(self.windows, self._lows, self.lengths, strict=True)
        return [(low + length + w.stride - 1) // w.stride for w, low, length in axes]

    @property
    def _overlaps(self) -> list[int]:
        return [-(-window.span // window.stride) for window in self.windows]

    @property
    def _split(self) -> Sizes:
        axes = zip(self._strides, self.windows, strict=True)
        return [size for count, window in axes for size in (count, window.stride)]

    @property
    def _margins(self) -> list[Sizes]:
        axes = zip(self.windows, self._strides, self._lows, self.lengths, strict=True)
        return [(low, count * w.stride - low - length) for w, count, low, length in axes]

    def _in_strides(self, x: Tensor) -> Tensor:
        """Images, or one plane of them, with the spatial axes split."""
        if x.rank == len(self.windows):
            return x.pad(self._margins).reshape(self._split)
        x = x.pad([(0, 0), *self._margins, (0, 0)])
        return x.reshape([x.shape[0], *self._split, x.shape[-1]])

    def _surrounded(self, results: Tensor) -> Tensor:
        """With zeros at the places that do not exist, but that some pixel looks at."""
        axes = zip(self._overlaps, self._strides, results.shape[1:-1], strict=True)
        margins = [(overlap - 1, strides - places) for overlap, strides, places in axes]
        return results.pad([(0, 0), *margins, (0, 0)])

    def _sum_over_places(self, term: Callable[[Point, Point, Point], Scalar]) -> Tensor:
        """`term` takes a split pixel, a surrounded place, and where in the window the pixel is."""
        batch, *_, channels = self.shape
        shared = [axis for axis, overlap in enumerate(self._overlaps) if overlap > 1]

        def term_at(at: Point, over: Point) -> Scalar:
            steps = dict(zip(shared, over, strict=True))
            place, offsets = [], []
            for axis, (window, overlap) in enumerate(
                zip(self.windows, self._overlaps, strict=True)
            ):
                step = steps.get(axis, 0)
                place.append(at[1 + 2 * axis] + step)
                offsets.append(at[2 + 2 * axis] + (overlap - 1 - step) * window.stride)
            return term(at, (at[0], *place, at[-1]), tuple(offsets))

        extents = [self._overlaps[axis] for axis in shared]
        total = self.b.sum([batch, *self._split, channels], extents, term_at)
        lengths = [n * window.stride for n, window in zip(self._strides, self.windows, strict=True)]
        crops = [(-low, -high) for low, high in self._margins]
        return total.reshape([batch, *lengths, channels]).pad([(0, 0), *crops, (0, 0)])

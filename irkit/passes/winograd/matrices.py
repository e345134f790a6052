"""The three matrices of Winograd's algorithm along one axis, by Toom and Cook's construction.

`tile` neighbouring results of a window with `taps` weights `g` on the inputs `d` are

    output @ ((filter @ g) * (input @ d))

which takes `tile + taps - 1` multiplications in place of `tile * taps`.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Where the polynomials are evaluated, besides infinity, by the number of multiplications. These
# are exact in float32, and on random data lose half as much as the usual 0, ±1 and ±2. With more
# points the errors grow about threefold each.
_POINTS = {
    1: (),
    4: (0, 1, -1),
    5: (0.5, -0.5, 1.5, -1.5),
    6: (0, 0.75, -0.75, 1.5, -1.5),
}


@dataclass(frozen=True)
class Transform:
    """An axis with no window, such as the batch, has one tap, and a tile of one result."""

    tile: int
    taps: int

    @staticmethod
    def choices(taps: int) -> list["Transform"]:
        tiles = [1] if taps == 1 else [size - taps + 1 for size in _POINTS if size > taps]
        return [Transform(tile, taps) for tile in tiles]

    @property
    def size(self) -> int:
        """The number of inputs under a tile, and of products."""
        return self.tile + self.taps - 1

    @cached_property
    def input(self) -> NDArray[Any]:
        """Each row is the polynomial that is zero at all the points but its own."""
        rows = [[*_with_roots(others), 0] for _, others in self._points_and_others()]
        return np.array([*rows, _with_roots(list(_POINTS[self.size]))])

    @cached_property
    def filter(self) -> NDArray[Any]:
        """It takes all of the divisions, which so happen at compile time."""
        scales = [math.prod(own - p for p in others) for own, others in self._points_and_others()]
        return np.asarray(self._powers(self.taps) / np.array([*scales, 1])[:, None])

    @cached_property
    def output(self) -> NDArray[Any]:
        return self._powers(self.tile).T

    def _points_and_others(self) -> list[tuple[float, list[float]]]:
        points = _POINTS[self.size]
        return [(own, [p for p in points if p != own]) for own in points]

    def _powers(self, count: int) -> NDArray[Any]:
        """Evaluates a polynomial at each point. At infinity only its last coefficient counts."""
        finite = np.vander(np.array(_POINTS[self.size], float), count, increasing=True)
        return np.vstack([finite, np.eye(count)[-1]])


def _with_roots(roots: list[float]) -> NDArray[Any]:
    """The coefficients, from the constant one up."""
    return np.atleast_1d(np.poly(roots))[::-1]

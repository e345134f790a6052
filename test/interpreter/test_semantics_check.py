"""What counts as the same result."""

import numpy as np
import pytest

from irkit.interpreter.semantics_check import difference


@pytest.mark.parametrize(
    ("before", "after", "if_exact", "if_reordered"),
    [
        (np.nan, np.nan, True, True),
        (np.inf, np.inf, True, True),
        (1.0, 1.000001, False, True),
        (0.0, -0.0, False, True),
        (1.0, 1.01, False, False),
        (1.0, np.nan, False, False),
        (np.nan, 1.0, False, False),
        (np.inf, 3e38, False, False),
    ],
)
def test_only_reordering_is_given_a_tolerance(before, after, if_exact, if_reordered):
    arrays = np.float32([1, before]), np.float32([1, after])
    assert (difference(*arrays, may_reorder=False) is None) == if_exact
    assert (difference(*arrays, may_reorder=True) is None) == if_reordered


def test_integers_shapes_and_types_must_match():
    assert difference(np.int32([10**9]), np.int32([10**9 + 1]), may_reorder=True)
    assert difference(np.float32([1]), np.float32([[1]]), may_reorder=True)
    assert difference(np.float32([1]), np.float64([1]), may_reorder=True)

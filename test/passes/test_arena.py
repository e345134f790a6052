"""Buffers that are live at the same time never share a byte of the arena."""

import itertools
from random import Random

import pytest

from irkit.passes.buffers.arena import ALIGNMENT, Need, aligned, place


def random_needs(seed):
    """Few moments and sizes near the alignment, so that spans and gaps often just touch."""
    random = Random(seed)
    sizes = [0, 1, ALIGNMENT - 1, ALIGNMENT, ALIGNMENT + 1, 2 * ALIGNMENT, 1000, 4096]
    starts = [random.randrange(20) for _ in range(random.randint(2, 40))]
    return [
        Need(random.choice(sizes), first, first + random.choice([0, 1, 2, 15])) for first in starts
    ]


@pytest.mark.parametrize("seed", range(50))
def test_live_buffers_never_overlap(seed):
    needs = random_needs(seed)
    offsets, size = place(needs)
    placed = list(zip(needs, offsets, strict=True))
    for need, offset in placed:
        assert offset % ALIGNMENT == 0
        assert 0 <= offset <= size - need.size
    for (one, start), (other, other_start) in itertools.combinations(placed, 2):
        if one.first <= other.last and other.first <= one.last:
            assert min(start + one.size, other_start + other.size) <= max(start, other_start)
    assert size <= sum(aligned(need.size) for need in needs)


def test_a_chain_alternates_between_two_places():
    needs = [Need(ALIGNMENT, moment, moment + 1) for moment in range(4)]
    assert place(needs) == ([0, ALIGNMENT, 0, ALIGNMENT], 2 * ALIGNMENT)


def test_no_buffers_need_no_arena():
    assert place([]) == ([], 0)

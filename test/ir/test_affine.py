import itertools
import random

import pytest

from irkit.ir import DYNAMIC, AffineMap
from irkit.ir.affine import ceildiv, dims, symbol
from irkit.syntax import parse_module


def random_function(chance, depth):
    """A function of two indices that works on numbers and on expressions alike."""
    if depth == 0:
        return chance.choice([lambda i, j: i, lambda i, j: j, lambda i, j: -3])
    lhs, rhs = (random_function(chance, depth - 1) for _ in range(2))
    n = chance.randint(1, 4)
    return chance.choice(
        [
            lambda i, j: lhs(i, j) + rhs(i, j),
            lambda i, j: lhs(i, j) - n * rhs(i, j),
            lambda i, j: lhs(i, j) * -n + 1,
            lambda i, j: lhs(i, j) // n,
            lambda i, j: lhs(i, j) % n,
            lambda i, j: ceildiv(lhs(i, j), n),
        ]
    )


def read(map):
    return parse_module(f"module attributes {{test.map = {map}}} {{}}").attributes["test.map"]


def test_expressions_compute_as_integers_do_and_survive_the_text():
    chance = random.Random(0)
    for _ in range(200):
        function = random_function(chance, 4)
        map = AffineMap(2, (function(*dims(2)),))
        assert read(map) is map
        for point in itertools.product((-5, 0, 7), repeat=2):
            assert map(*point) == (function(*point),)


def test_a_sum_in_the_text_is_not_multiplied_out():
    map = read("affine_map<(i, j) -> (4 * (i + j), i - (j + 1))>")
    assert str(map) == "affine_map<(d0, d1) -> ((d0 + d1) * 4, d0 + (d1 + 1) * -1)>"
    assert map(2, 3) == (20, -2)


def test_a_map_as_a_layout():
    i, j = dims(2)
    assert AffineMap(2, (8 * i + j + 3,)).strided_form() == ((8, 1), 3)
    dynamic = AffineMap(2, (i * symbol(0) + j + symbol(1),), 2)
    assert dynamic.strided_form() == ((DYNAMIC, 1), DYNAMIC)
    with pytest.raises(ValueError, match="not a strided layout"):
        AffineMap(2, (i // 2 + j,)).strided_form()

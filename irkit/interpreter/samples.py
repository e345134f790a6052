"""Seeded arguments on which to try a function."""

import math
from dataclasses import dataclass

import numpy as np

from irkit.dialects import func
from irkit.interpreter.arrays import Array, storage, wrapped
from irkit.interpreter.entry import inputs_of
from irkit.ir import DYNAMIC, ShapedType, Type
from irkit.ir.diagnostics import ExecutionError
from irkit.ir.types import element_of, i1, index

MAX_ELEMENTS = 1 << 26  # half a gigabyte of float64; a larger sample could exhaust the memory


@dataclass(frozen=True)
class _Recipe:
    dynamic_size: int  # one for all axes, so that those that must agree do
    floats: tuple[float, float]
    integers: tuple[int, int]
    truth: float  # the chance of `true`
    has_specials: bool = False


# A function may fail on some of these, say by dividing by zero; the last two are the mildest.
_RECIPES = (
    _Recipe(7, (-2, 2), (-100, 100), 0.5),
    _Recipe(4, (0.125, 1), (1, 4), 1.0),
    _Recipe(3, (-2, 2), (0, 2), 0.0, has_specials=True),
)


def sample_arguments(function: func.Func) -> list[list[Array]]:
    """A few lists of arguments, the same ones each time."""
    types = [argument.type for argument in inputs_of(function)]
    random = np.random.default_rng(0)
    recipes = _RECIPES if types else _RECIPES[:1]
    return [[_sample(type, recipe, random) for type in types] for recipe in recipes]


def _sample(type: Type, recipe: _Recipe, random: np.random.Generator) -> Array:
    declared = type.shape if isinstance(type, ShapedType) else ()
    shape = [recipe.dynamic_size if size == DYNAMIC else size for size in declared]
    if math.prod(shape) > MAX_ELEMENTS:
        raise ExecutionError(f"{type} has more than {MAX_ELEMENTS} elements")
    dtype = storage(type)
    if element_of(type) is i1:
        return np.asarray(random.random(shape) < recipe.truth)
    if dtype.kind in "iu":
        is_index = element_of(type) is index
        low, high = (
            np.clip(recipe.integers, 0, recipe.dynamic_size) if is_index else recipe.integers
        )
        return np.asarray(wrapped(random.integers(low, high, shape), type))
    values = np.asarray(random.uniform(*recipe.floats, shape))
    if dtype.kind == "c":
        values = np.asarray(values + 1j * random.uniform(*recipe.floats, shape))
    elif recipe.has_specials and values.size:
        for special in random.permutation([np.nan, np.inf, -np.inf, 0.0, -0.0]):
            values.flat[random.integers(values.size)] = special
    return values.astype(dtype)

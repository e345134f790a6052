"""Reducing whole axes at once, for the kinds of reduction that may be reordered."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from irkit.interpreter.arrays import Array, signed, unsigned, wrapped
from irkit.ir import Type
from irkit.ir.types import FloatType

_FUNCTIONS: dict[str, np.ufunc] = {
    "add": np.add,
    "mul": np.multiply,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "maximumf": np.maximum,
    "minimumf": np.minimum,
    "maxnumf": np.fmax,
    "minnumf": np.fmin,
    "maxsi": np.maximum,
    "minsi": np.minimum,
    "maxui": np.maximum,
    "minui": np.minimum,
}

# Below this many products, finding a way to call BLAS takes longer than it saves.
_MIN_BLAS_PRODUCTS = 1 << 15


def reduce(kind: str, terms: Array, axes: Sequence[int], element: Type) -> Any:
    """Combine along `axes`, which stay with size 1. Floats are combined in float64."""
    function = _FUNCTIONS[kind]
    if isinstance(element, FloatType):
        wide = function.reduce(terms.astype(np.float64), tuple(axes), keepdims=True)
        return wide.astype(terms.dtype)
    integers = unsigned(terms, element) if kind.endswith("ui") else signed(terms)
    return wrapped(function.reduce(integers, tuple(axes), keepdims=True), element)


def combine(kind: str, lhs: Array, rhs: Array, element: Type) -> Any:
    return reduce(kind, np.stack(np.broadcast_arrays(lhs, rhs)), [0], element)[0]


def sum_of_products(lhs: Array, rhs: Array, axes: Sequence[int]) -> Array:
    """`(lhs * rhs).sum(axes, keepdims=True)`, without ever holding all the products."""
    shape = np.broadcast_shapes(lhs.shape, rhs.shape)
    dtype = np.float64 if lhs.dtype == np.float64 else np.float32
    arguments: list[Any] = []
    for factor in (lhs, rhs):
        arguments += factor.squeeze().astype(dtype, copy=False), _long_axes(factor.shape)
    kept = [1 if axis in axes else size for axis, size in enumerate(shape)]
    is_large = bool(np.prod(shape) >= _MIN_BLAS_PRODUCTS)
    total = np.einsum(*arguments, _long_axes(kept), optimize=is_large)
    return np.reshape(total, kept).astype(lhs.dtype, copy=False)


def _long_axes(shape: Sequence[int]) -> list[int]:
    return [axis for axis, size in enumerate(shape) if size != 1]

"""The `custom<...>` directives that the formats of the built-in dialects use."""

from irkit.dialects.directives import (
    affine,
    arith,
    cf,
    func,
    gpu,
    linalg,
    loop,
    memref,
    mixed_lists,
    region_values,
    vector,
)

__all__ = [
    "affine",
    "arith",
    "cf",
    "func",
    "gpu",
    "linalg",
    "loop",
    "memref",
    "mixed_lists",
    "region_values",
    "vector",
]

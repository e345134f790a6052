"""The `custom<...>` directives that the formats of the built-in dialects use."""

from irkit.dialects.directives import affine, common, func, linalg, loop, memref, vector

__all__ = ["affine", "common", "func", "linalg", "loop", "memref", "vector"]

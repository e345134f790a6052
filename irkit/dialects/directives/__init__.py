"""The `custom<...>` directives that the formats of the built-in dialects use."""

from irkit.dialects.directives import affine, cf, common, func, gpu, linalg, loop, memref, vector

__all__ = ["affine", "cf", "common", "func", "gpu", "linalg", "loop", "memref", "vector"]

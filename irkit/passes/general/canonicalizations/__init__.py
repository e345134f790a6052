"""The patterns of `canonicalize`, a file for each dialect. Importing them registers them."""

from irkit.passes.general.canonicalizations import affine, arith, builtin, cf, loop, memref, tensor  # noqa: F401

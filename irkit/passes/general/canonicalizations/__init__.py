"""The patterns of `canonicalize`, a file for each dialect. Importing them registers them."""

from irkit.passes.general.canonicalizations import (  # noqa: F401
    affine,
    arith,
    builtin,
    cf,
    complex,
    loop,
    memref,
    tensor,
)

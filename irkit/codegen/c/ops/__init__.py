"""How each op is printed, a file for each dialect. Importing a file registers its handlers."""

from irkit.codegen.c.ops import affine, arith, casts, cf, complex, func, loop, math, memref, vector  # noqa: F401

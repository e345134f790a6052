"""Special functions. Whatever the type of their operands, they are computed in double precision."""

from irkit.dialects.tf.special import bessel, gamma, incomplete, integrals, quantiles  # noqa: F401

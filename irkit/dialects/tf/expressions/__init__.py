"""Tensor expressions: the notation in which `tf` ops say how they expand into linalg.

    x = b.tensor(op.input)
    peak = b.reduce(maximum, x.shape[:-1], x.shape[-1:], lambda at, over: x[at + over])
    return b.compute(x.shape, lambda at: exp(x[at] - peak[at[:-1]]))

Each `compute` and `reduce` becomes one `linalg.generic`. The wrappers keep TensorFlow's element
types, and so pick signed or unsigned ops, while the values inside them are signless.
"""

from irkit.dialects.tf.expressions.scalars import Scalar, exp, maximum, minimum, select, signless
from irkit.dialects.tf.expressions.sequential import Steps
from irkit.dialects.tf.expressions.tensors import Point, Tensor, TensorBuilder

__all__ = [
    "Point",
    "Scalar",
    "Steps",
    "Tensor",
    "TensorBuilder",
    "exp",
    "maximum",
    "minimum",
    "select",
    "signless",
]

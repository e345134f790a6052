"""Tensor expressions: the notation in which `tf` ops say how they expand into linalg.

    x = b.tensor(op.input)
    peak = b.reduce(maximum, x.shape[:-1], x.shape[-1:], lambda at, over: x[at + over])
    return b.compute(x.shape, lambda at: exp(x[at] - peak[at[:-1]]))

Each `compute` and `reduce` becomes one `linalg.generic`. The wrappers keep TensorFlow's element
types, and so pick signed or unsigned ops, while the values inside them are signless.

A size is an `Expr`: an `int`, or an expression over index values if it is dynamic. An op takes
dynamic sizes if it keeps to these rules:

- Take sizes from `x.shape`, `shape_of(self.result)` and `entries(parameter)`, never from a type.
- Compute with `+`, `-`, `*`, with `//` and `%` by what is certainly positive, and with `product`,
  `quotient`, `largest`, `smallest`, `if_negative` and `if_zero` from `sizes.py`. In a body,
  `b.index(size)` is a size as a Scalar. `Span` takes the place of `range`.
- State requirements in `infer`, with `same`, `same_shape`, `broadcast`, `divided` and
  `require_natural`. Lowering runs `infer` again, and checks at run time what is still open.
- `size == 1` asks whether a size is known to be 1, so it may only guard a shortcut.
- Where only a number will do, call `static` or `integer`. `irkit.compile` then specializes the
  graph for each call's shapes or values.
- For a size that depends on the data, `infer` says `unknown()` and `lower` gives the real one.
"""

from irkit.dialects.tf.expressions.scalars import (
    Scalar,
    exp,
    maximum,
    minimum,
    polynomial as polynomial,
    select,
    signless as signless,
)
from irkit.dialects.tf.expressions.sequential import Steps
from irkit.dialects.tf.expressions.tensors import Point, Span, Tensor, TensorBuilder
from irkit.dialects.tf.sizing import Sizes

__all__ = [
    "Point",
    "Scalar",
    "Sizes",
    "Span",
    "Steps",
    "Tensor",
    "TensorBuilder",
    "exp",
    "maximum",
    "minimum",
    "select",
]

"""A dialect for sampled signals."""

from collections.abc import Sequence

from irkit.dialects import arith, linalg, tensor
from irkit.ir import (
    AffineMap,
    Attr,
    Builder,
    Constraint,
    Dialect,
    FloatType,
    Op,
    Operand,
    Result,
    TensorType,
    Trait,
    Value,
    dims,
    kinds,
)
from irkit.rewrite import Rewriter, pattern

dialect = Dialect("signal")

Signal = Constraint(
    "a tensor of floats with one static size",
    lambda type: (
        isinstance(type, TensorType)
        and type.rank == 1
        and type.is_static
        and isinstance(type.element, FloatType)
    ),
)


@dialect.op("moving_sum", traits=(Trait.PURE,))
class MovingSum(Op):
    """The sum of each run of `window` neighbouring samples."""

    samples = Operand(Signal)
    window = Attr(kinds.INT)
    result = Result(Signal)
    format = "$samples `over` $window attr-dict `:` type($samples) `->` type($result)"

    def verify(self) -> None:
        (length,) = self.samples.shape
        if not 1 <= self.window <= length:
            raise self.error(f"needs a window from 1 to {length}, but has {self.window}")
        expected = self.samples.shaped_type.with_shape([length - self.window + 1])
        if self.result.type is not expected:
            raise self.error(f"must have a result of type {expected}")

    def expand(self, b: Builder) -> Sequence[Value]:
        """The same in linalg. Through this method the op is also interpreted and folded."""
        element = self.result.shaped_type.element
        empty = tensor.empty(b, self.result.shape, element)
        zeros = linalg.fill(b, arith.constant(b, -0.0, element), empty)
        window = tensor.empty(b, [self.window], element)  # only there to say how long a loop is
        start, offset = dims(2)
        return linalg.generic(
            b,
            [self.samples, window],
            [zeros],
            [AffineMap(2, (index,)) for index in (start + offset, offset, start)],
            [linalg.PARALLEL, linalg.REDUCTION],
            lambda b, elements: [b.value(arith.AddF, elements[-1], elements[0])],
        ).results


@dialect.canonicalization
@pattern(MovingSum)
def drop_trivial_window(op: MovingSum, rewriter: Rewriter) -> Value | None:
    """moving_sum(x, 1) -> x"""
    return op.samples if op.window == 1 else None

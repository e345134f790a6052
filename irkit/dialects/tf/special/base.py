"""The two ways to evaluate a special function: by a formula, or by a loop for each element."""

from collections.abc import Callable
from typing import ClassVar

from irkit.dialects import math
from irkit.dialects.tf.elementwise import Elementwise
from irkit.dialects.tf.expressions import Point, Scalar, Steps, Tensor, TensorBuilder
from irkit.dialects.tf.sizes import shape_of
from irkit.ir.types import f64


def log(x: Scalar) -> Scalar:
    return x.apply(math.Log)


def sqrt(x: Scalar) -> Scalar:
    return x.apply(math.Sqrt)


def is_whole(x: Scalar) -> Scalar:
    return x.equals(x.apply(math.Floor))


class Formula(Elementwise):
    evaluate: ClassVar[Callable[..., Scalar]]  # a method that takes one f64 for each operand

    def apply(self, *operands: Scalar) -> Scalar:
        return self.evaluate(*(x.cast(f64) for x in operands)).cast(self.element)


class Iteration(Elementwise):
    evaluate: ClassVar[Callable[..., Scalar]]  # a method that takes `Steps`, and then the same

    def lower(self, b: TensorBuilder) -> Tensor:
        s, shape = Steps(b), shape_of(self.result)

        def stretched(x: Tensor) -> Tensor:
            return b.compute(shape, lambda at: x.broadcast_at(at).cast(f64))

        operands = [stretched(b.tensor(operand)) for operand in self.operands]

        def step(at: Point, results: Tensor) -> Tensor:
            result = self.evaluate(s, *(s.read(x, *at) for x in operands))
            return s.write(results, at, result.cast(self.element))

        return s.repeat_over(shape, b.empty(shape, self.element), step)

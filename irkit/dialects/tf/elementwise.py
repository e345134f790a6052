"""The bases of ops that apply one scalar function to corresponding elements."""

from collections.abc import Callable
from typing import ClassVar

from irkit.dialects.tf.base import Primitive
from irkit.dialects.tf.expressions import Scalar, Tensor, TensorBuilder
from irkit.dialects.tf.sizes import Sizes, broadcast, shape_of
from irkit.dialects.tf.types import Floats, Numbers
from irkit.ir import Operand
from irkit.ir.types import element_of


class Elementwise(Primitive):
    """The operands are broadcast against each other."""

    apply: ClassVar[Callable[..., Scalar]]  # a method that takes one Scalar for each operand

    def infer(self) -> Sizes:
        return broadcast(*map(shape_of, self.operands))

    def lower(self, b: TensorBuilder) -> Tensor:
        return b.map(self.apply, *map(b.tensor, self.operands))


class Unary(Elementwise):
    x = Operand(Numbers)


class FloatUnary(Unary):
    x = Operand(Floats)


class Binary(Elementwise):
    x = Operand(Numbers)
    y = Operand(Numbers)

    def verify(self) -> None:
        first, second = element_of(self.x.type), element_of(self.y.type)
        if first is not second:
            raise self.error(f"mixes elements of types {first} and {second}")


class FloatBinary(Binary):
    x = Operand(Floats)

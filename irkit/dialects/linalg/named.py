"""Named structured ops, each declared as its indexing maps and its body."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

from irkit.dialects import arith
from irkit.dialects.linalg.structured import (
    PARALLEL,
    REDUCTION,
    Structured,
    Yield,
    dialect,
    tensor_types,
)
from irkit.ir import AffineMap, Block, Builder, Value
from irkit.ir.affine import dims, dims_in
from irkit.ir.types import FloatType, element_of


class Named(Structured):
    """A structured op whose body is implied. Loops that no output uses are reductions."""

    format = "attr-dict custom<NamedOperands> custom<ArrowResults>($result_tensors)"

    def compute(self, b: Builder, *elements: Value) -> Value:
        """The new element of the output, from the current element of each operand."""
        raise NotImplementedError

    @property
    def iterators(self) -> tuple[str, ...]:
        output = self.maps[-1]
        kept = dims_in(*output.results)
        return tuple(PARALLEL if loop in kept else REDUCTION for loop in range(output.num_dims))

    @classmethod
    def create(cls, b: Builder, inputs: Sequence[Value], outputs: Sequence[Value]) -> Self:
        op = b.op(cls, inputs, outputs, result_tensors=tensor_types(outputs))
        op.imply_body()
        return op

    def imply_body(self) -> None:
        block = self.body.append(Block(element_of(operand.type) for operand in self.operands))
        b = Builder(block, location=self.location)
        b.op(Yield, self.compute(b, *block.arguments))


@dialect.op("fill")
class Fill(Named):
    """Sets every element to one value."""

    @property
    def maps(self) -> tuple[AffineMap, ...]:
        rank = self.outputs[0].shaped_type.rank
        return AffineMap(rank, ()), AffineMap.identity(rank)

    def compute(self, b: Builder, *elements: Value) -> Value:
        return elements[0]


@dialect.op("copy")
class Copy(Named):
    """Copies every element."""

    @property
    def maps(self) -> tuple[AffineMap, ...]:
        return (AffineMap.identity(self.outputs[0].shaped_type.rank),) * 2

    def compute(self, b: Builder, *elements: Value) -> Value:
        return elements[0]


@dialect.op("matmul")
class Matmul(Named):
    """Adds the product of two matrices to a third."""

    @property
    def maps(self) -> tuple[AffineMap, ...]:
        m, n, k = dims(3)
        return AffineMap(3, (m, k)), AffineMap(3, (k, n)), AffineMap(3, (m, n))

    def compute(self, b: Builder, *elements: Value) -> Value:
        lhs, rhs, total = elements
        if isinstance(total.type, FloatType):
            return b.value(arith.AddF, total, b.value(arith.MulF, lhs, rhs))
        return b.value(arith.AddI, total, b.value(arith.MulI, lhs, rhs))


def fill(b: Builder, value: Value, output: Value) -> Value:
    """Fill a tensor or a buffer, and return the one that then holds the value."""
    return next(iter(Fill.create(b, [value], [output]).results), output)


def copy(b: Builder, source: Value, output: Value) -> Value:
    return next(iter(Copy.create(b, [source], [output]).results), output)

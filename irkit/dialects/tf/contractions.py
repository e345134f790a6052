"""Products of matrices, and Einstein sums."""

from __future__ import annotations

import functools
import operator
import re
from typing import ClassVar, TypeAlias

from irkit.dialects.tf.base import Primitive, tf_op
from irkit.dialects.tf.expressions import Point, Scalar, Tensor, TensorBuilder
from irkit.dialects.tf.sizes import Invalid, Sizes, at_least, broadcast, same, shape_of
from irkit.dialects.tf.types import Numbers
from irkit.ir import Attr, Expr, Operand, Operands, kinds


class MatrixProduct(Primitive):
    """Multiplies the matrices in the last two axes. The axes before them are broadcast."""

    lhs = Operand(Numbers)
    rhs = Operand(Numbers)
    transpose_lhs: ClassVar[Attr[bool]]
    transpose_rhs: ClassVar[Attr[bool]]
    conjugates = False  # whether an operand that is transposed is conjugated too

    def infer(self) -> Sizes:
        *left, rows, left_inner = _flipped(at_least(self.lhs, 2), self.transpose_lhs)
        *right, right_inner, columns = _flipped(at_least(self.rhs, 2), self.transpose_rhs)
        same(left_inner, right_inner, "inner sizes")
        return [*broadcast(left, right), rows, columns]

    def lower(self, b: TensorBuilder) -> Tensor:
        lhs, rhs = b.tensor(self.lhs), b.tensor(self.rhs)

        def term(at: Point, over: Point) -> Scalar:
            *batch, row, column = at
            left = lhs.broadcast_at(_flipped((*batch, row, *over), self.transpose_lhs))
            right = rhs.broadcast_at(_flipped((*batch, *over, column), self.transpose_rhs))
            if self.conjugates:
                left = left.conjugate() if self.transpose_lhs else left
                right = right.conjugate() if self.transpose_rhs else right
            return left.cast(self.element) * right.cast(self.element)

        return b.sum(shape_of(self.result), [lhs.shape[-2 if self.transpose_lhs else -1]], term)


def _flipped(items: Point, transposed: bool) -> Point:
    return (*items[:-2], items[-1], items[-2]) if transposed else items


@tf_op
class MatMul(MatrixProduct):
    """The product of two matrices."""

    transpose_lhs = Attr(kinds.BOOL, key="transpose_a")
    transpose_rhs = Attr(kinds.BOOL, key="transpose_b")

    def infer(self) -> Sizes:
        shape_of(self.lhs, 2), shape_of(self.rhs, 2)
        return super().infer()


@tf_op
class BatchMatMulV2(MatrixProduct):
    """The products of two batches of matrices."""

    transpose_lhs = Attr(kinds.BOOL, key="adj_x")
    transpose_rhs = Attr(kinds.BOOL, key="adj_y")
    conjugates = True


@tf_op
class BatchMatMul(BatchMatMulV2):
    """The older `BatchMatMulV2`, from before batches could be broadcast."""


@tf_op
class BatchMatMulV3(BatchMatMulV2):
    """Like `BatchMatMulV2`, with the operands first converted to the type of the result."""


Label: TypeAlias = str | int
"""The name of an axis: a letter, or its position from the end among those that `...` stands for."""

_TERM = r"[A-Za-z]*(\.\.\.)?[A-Za-z]*"


@tf_op
class Einsum(Primitive):
    """Multiplies elements whose labels agree, and sums over the labels that the result lacks."""

    inputs = Operands(Numbers)
    equation = Attr(kinds.STRING)

    def _labels(self) -> tuple[list[list[Label]], list[Label]]:
        """The label of each axis of each input, and of the result."""
        equation = self.equation.replace(" ", "")
        if not re.fullmatch(f"{','.join([_TERM] * len(self.inputs))}->{_TERM}", equation):
            raise Invalid(f"cannot read '{self.equation}' for {len(self.inputs)} input(s)")
        *terms, output = re.split(",|->", equation)
        hidden = [
            len(shape_of(x)) - len(term) + 3 if "..." in term else 0
            for x, term in zip(self.inputs, terms, strict=True)
        ]
        inputs, result = list(map(_spelled, terms, hidden)), _spelled(output, max(hidden))
        if len(set(result)) < len(result) or not set(result) <= set().union(*inputs):
            raise Invalid(f"needs each label of the result once, and in an input: '{equation}'")
        return inputs, result

    def _sizes(self) -> dict[Label, Expr]:
        sizes: dict[Label, Expr] = {}
        for x, labels in zip(self.inputs, self._labels()[0], strict=True):
            for label, size in zip(labels, shape_of(x, len(labels)), strict=True):
                known = sizes.get(label, size)
                if isinstance(label, int):
                    (sizes[label],) = broadcast([known], [size])
                else:
                    sizes[label] = same(known, size, f"sizes for '{label}'")
        return sizes

    def infer(self) -> Sizes:
        sizes = self._sizes()
        return [sizes[label] for label in self._labels()[1]]

    def lower(self, b: TensorBuilder) -> Tensor:
        (inputs, result), sizes = self._labels(), self._sizes()
        summed = [label for label in sizes if label not in result]
        factors = list(zip(map(b.tensor, self.inputs), inputs, strict=True))

        def term(at: Point, over: Point) -> Scalar:
            loop = dict(zip(result + summed, at + over, strict=True))
            elements = [x.broadcast_at(tuple(loop[i] for i in labels)) for x, labels in factors]
            return functools.reduce(operator.mul, elements)

        return b.sum(shape_of(self.result), [sizes[label] for label in summed], term)


def _spelled(term: str, hidden: int) -> list[Label]:
    before, ellipsis, after = term.partition("...")
    return [*before, *(range(-hidden, 0) if ellipsis else ()), *after]

"""Matrices that a subgroup holds and multiplies together, on tensor cores."""

import re

from irkit.dialects.gpu.kernels import dialect
from irkit.ir import Attr, Op, Operand, Operands, Result, Trait, Type, kinds
from irkit.ir.constraints import Constraint, Index, MemRef
from irkit.ir.types import index

_MATRIX = re.compile(r'!gpu\.mma_matrix<(\d+)x(\d+)x(\w+),"([ABC])Op">')


def parts_of(type: Type) -> tuple[str, ...]:
    """The rows, columns, element and role of a matrix type; nothing for any other type."""
    found = _MATRIX.fullmatch(str(type).replace(" ", ""))
    return found.groups() if found else ()


def _matrix(roles: str) -> Constraint:
    return Constraint(
        f"a !gpu.mma_matrix for {' or '.join(f'{role}Op' for role in roles)}",
        lambda type: any(role in parts_of(type) for role in roles),
    )


class Transfer(Op):
    lead_dimension = Attr(kinds.integer(index), key="leadDimension")
    transpose = Attr(kinds.FLAG, False)


@dialect.op("subgroup_mma_load_matrix", traits=(Trait.READS_MEMORY,))
class LoadMatrix(Transfer):
    """Reads a matrix whose rows lie `leadDimension` elements apart."""

    memref = Operand(MemRef)
    indices = Operands(Index)
    result = Result(_matrix("ABC"))
    format = "$memref `[` $indices `]` attr-dict `:` type($memref) `->` type($result)"


@dialect.op("subgroup_mma_store_matrix")
class StoreMatrix(Transfer):
    """Writes an accumulator."""

    value = Operand(_matrix("C"))
    memref = Operand(MemRef)
    indices = Operands(Index)
    format = "$value `,` $memref `[` $indices `]` attr-dict `:` type($value) `,` type($memref)"


@dialect.op("subgroup_mma_constant_matrix", traits=(Trait.PURE,))
class ConstantMatrix(Op):
    """A matrix whose every element is one value."""

    value = Operand()
    result = Result(_matrix("ABC"))
    format = "$value attr-dict `:` type($result)"


@dialect.op("subgroup_mma_compute", traits=(Trait.PURE,))
class Compute(Op):
    """`a * b + c`."""

    a = Operand(_matrix("A"))
    b = Operand(_matrix("B"))
    c = Operand(_matrix("C"))
    a_transpose = Attr(kinds.FLAG, False)
    b_transpose = Attr(kinds.FLAG, False)
    result = Result(like=c)
    format = "$a `,` $b `,` $c attr-dict `:` type($a) `,` type($b) `->` type($result)"

    def verify(self) -> None:
        a, b, c = (parts_of(operand.type) for operand in self.operands)
        if (a[0], a[1], b[1]) != (c[0], b[0], c[1]):
            raise self.error("has operands whose shapes do not make a matrix product")

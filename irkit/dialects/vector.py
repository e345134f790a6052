"""Values in vector registers, and their way to and from tensors and buffers."""

from collections.abc import Sequence

from irkit.dialects import arith
from irkit.ir import (
    AffineMap,
    Attr,
    Builder,
    DefaultAttr,
    Dialect,
    Effect,
    MemRefType,
    Op,
    Operand,
    Operands,
    OptionalOperand,
    Result,
    Results,
    TensorType,
    Trait,
    Value,
    VectorType,
    kinds,
)
from irkit.ir.constraints import Index, MemRef, RankedTensor, Vector
from irkit.ir.types import element_of

dialect = Dialect("vector")

COMBINING_KINDS = "add mul minui minsi minnumf maxui maxsi maxnumf and or xor minimumf maximumf"


@dialect.op("broadcast", traits=(Trait.PURE,))
class Broadcast(Op):
    """A scalar in every lane."""

    source = Operand()
    result = Result(Vector)
    format = "$source attr-dict `:` type($source) `to` type($result)"


@dialect.op("step", traits=(Trait.PURE,))
class Step(Op):
    """The indices 0, 1, 2 and so on."""

    result = Result(Vector)
    format = "attr-dict `:` type($result)"


@dialect.op("fma", traits=(Trait.PURE, Trait.ELEMENTWISE))
class Fma(Op):
    """`lhs * rhs + acc`, rounded once where the target can."""

    lhs = Operand(Vector)
    rhs = Operand(like=lhs)
    acc = Operand(like=lhs)
    result = Result(like=lhs)
    format = "$lhs `,` $rhs `,` $acc attr-dict `:` type($lhs)"


@dialect.op("reduction", traits=(Trait.PURE,))
class Reduction(Op):
    """Combines the lanes of a vector, in any order."""

    kind = Attr(kinds.dialect_enum("vector.kind", *COMBINING_KINDS.split()))
    vector = Operand(Vector)
    acc = OptionalOperand()
    result = Result(like=vector, via=element_of)
    fastmath = DefaultAttr(arith.FASTMATH, "none")
    format = (
        f"$kind `,` $vector (`,` $acc^)? {arith.FASTMATH_FORMAT} `:` type($vector) `into` "
        "type($result)"
    )


class Transfer(Op):
    permutation_map = Attr(kinds.MAP)
    in_bounds = Attr(kinds.array_of(kinds.BOOL))


@dialect.op("transfer_read", traits=(Trait.MAY_TRAP,))
class TransferRead(Transfer):
    """Reads lanes along the axes that the permutation map names."""

    base = Operand(RankedTensor | MemRef)
    indices = Operands(Index)
    padding = Operand()
    mask = OptionalOperand(Vector)
    result = Result(Vector)
    format = (
        "$base `[` $indices `]` `,` $padding (`,` $mask^)? custom<TransferTail>($base, $result)"
    )

    @property
    def effect(self) -> Effect:
        return Effect.READ if isinstance(self.base.type, MemRefType) else Effect.NONE


@dialect.op("transfer_write", traits=(Trait.MAY_TRAP,))
class TransferWrite(Transfer):
    """Writes lanes into a buffer, or into a copy of a tensor, which is then the result."""

    vector = Operand(Vector)
    base = Operand(RankedTensor | MemRef)
    indices = Operands(Index)
    mask = OptionalOperand(Vector)
    updated = Results(RankedTensor)
    format = "$vector `,` $base `[` $indices `]` (`,` $mask^)? custom<TransferTail>($vector, $base)"

    @property
    def effect(self) -> Effect:
        return Effect.WRITE if isinstance(self.base.type, MemRefType) else Effect.NONE


def read(b: Builder, base: Value, indices: Sequence[Value], axis: int, lanes: int) -> Value:
    """Read `lanes` elements along `axis`, all of which exist."""
    element = base.shaped_type.element
    return b.value(
        TransferRead,
        base,
        indices,
        arith.constant(b, 0, element),
        permutation_map=AffineMap.projection(len(indices), [axis]),
        in_bounds=[True],
        result=VectorType((lanes,), element),
    )


def write(b: Builder, vector: Value, base: Value, indices: Sequence[Value], axis: int) -> Value:
    """Write along `axis`, and return the tensor or buffer that then holds the lanes."""
    op = b.op(
        TransferWrite,
        vector,
        base,
        indices,
        permutation_map=AffineMap.projection(len(indices), [axis]),
        in_bounds=[True],
        updated=[base.type] if isinstance(base.type, TensorType) else [],
    )
    return op.updated[0] if op.updated else base

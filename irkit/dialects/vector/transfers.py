"""Reading and writing vectors along any axes of a tensor or a buffer."""

from collections.abc import Sequence

from irkit.dialects import arith
from irkit.dialects.checks import check_element, check_indices, check_types
from irkit.dialects.vector.arithmetic import dialect
from irkit.ir import (
    AffineMap,
    Attr,
    Builder,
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
from irkit.ir.affine import as_dim
from irkit.ir.constraints import Index, MemRef, RankedTensor, Vector


class Transfer(Op):
    permutation_map = Attr(kinds.MAP)
    in_bounds = Attr(kinds.array_of(kinds.BOOL))

    def check_transfer(self, base: Value, indices: Sequence[Value], vector: Value) -> None:
        check_indices(self, base, indices)
        map, element = self.permutation_map, base.shaped_type.element
        rank = len(vector.shape) - (element.rank if isinstance(element, VectorType) else 0)
        if (map.num_dims, map.num_symbols, len(map.results)) != (len(indices), 0, rank):
            raise self.error(f"expects a permutation map from {len(indices)} axes to {rank}")
        axes = [as_dim(result) for result in map.results if result != 0]
        if None in axes or len(set(axes)) < len(axes):
            raise self.error("expects each result of its map to be zero, or an axis of its own")
        if len(self.in_bounds) != rank:
            raise self.error(f"expects {rank} entries in 'in_bounds'")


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

    def verify(self) -> None:
        self.check_transfer(self.base, self.indices, self.result)
        check_element(self, self.padding, self.base)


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

    def verify(self) -> None:
        self.check_transfer(self.base, self.indices, self.vector)
        if 0 in self.permutation_map.results:
            raise self.error("cannot broadcast")
        is_tensor = isinstance(self.base.type, TensorType)
        check_types(self, "results", self.updated, [self.base.type] if is_tensor else [])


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

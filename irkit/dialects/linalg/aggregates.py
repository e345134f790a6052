"""Ops of the dialect that are not one nest of loops around a scalar body."""

from __future__ import annotations

from irkit.dialects.checks import (
    check_axes,
    check_element,
    check_holes,
    check_permutation,
    check_same_element,
    check_shape,
    check_types,
)
from irkit.dialects.linalg.structured import dialect, tensor_types
from irkit.ir import (
    DYNAMIC,
    Attr,
    Effect,
    Op,
    Operand,
    Operands,
    OptionalOperand,
    Result,
    Results,
    Trait,
    Value,
    kinds,
)
from irkit.ir.affine import ceildiv
from irkit.ir.constraints import Index, MemRef, RankedTensor
from irkit.ir.types import FloatType

_TILING_FORMAT = (
    "(`outer_dims_perm` `=` $outer_dims_perm^)? `inner_dims_pos` `=` $inner_dims_pos "
    "`inner_tiles` `=` custom<MixedList>($inner_tiles, $static_inner_tiles) "
    "`into` $dest attr-dict `:` type($source) `->` type($dest)"
)


@dialect.op("softmax")
class Softmax(Op):
    """The normalized exponential along one axis."""

    input = Operand(RankedTensor | MemRef)
    output = Operand(RankedTensor | MemRef)
    dimension = Attr(kinds.INT)
    result_tensors = Results(RankedTensor)
    format = (
        "attr-dict `dimension` `(` $dimension `)` `ins` `(` $input `:` type($input) `)` "
        "`outs` `(` $output `:` type($output) `)` custom<ArrowResults>($result_tensors)"
    )

    @property
    def effect(self) -> Effect:
        return Effect.NONE if self.results else Effect.WRITE

    def verify(self) -> None:
        if not isinstance(self.input.shaped_type.element, FloatType):
            raise self.error(f"needs floating-point elements, but got {self.input.type}")
        check_same_element(self, self.input, self.output)
        check_shape(self, self.output, self.input.shape)
        check_axes(self, [self.dimension], len(self.input.shape))
        check_types(self, "results", self.results, tensor_types([self.output]))


class Relayout(Op):
    source = Operand(RankedTensor)
    dest = Operand(RankedTensor)
    outer_dims_perm = Attr(kinds.INTS, ())
    inner_dims_pos = Attr(kinds.INTS)
    static_inner_tiles = Attr(kinds.INTS)
    result = Result(like=dest)

    def check_tiling(self, plain: Value, packed: Value, dynamic_tiles: tuple[Value, ...]) -> None:
        tiles, rank = self.static_inner_tiles, len(plain.shape)
        check_same_element(self, plain, packed)
        check_holes(self, "tiles", tiles, dynamic_tiles)
        check_axes(self, self.inner_dims_pos, rank)
        check_permutation(self, order := self.outer_dims_perm or range(rank), rank)
        if len(tiles) != len(self.inner_dims_pos) or any(DYNAMIC < tile < 1 for tile in tiles):
            raise self.error("expects a positive tile size for each tiled axis")
        outer = list(plain.shape)
        for axis, tile in zip(self.inner_dims_pos, tiles, strict=True):
            outer[axis] = DYNAMIC if DYNAMIC in (tile, outer[axis]) else ceildiv(outer[axis], tile)
        check_shape(self, packed, [*(outer[axis] for axis in order), *tiles])


@dialect.op("pack", traits=(Trait.PURE,))
class Pack(Relayout):
    """Cuts some axes into tiles, which become the last axes."""

    padding_value = OptionalOperand()
    inner_tiles = Operands(Index)
    format = (
        "$source (`padding_value` `(` $padding_value^ `:` type($padding_value) `)`)? "
        + _TILING_FORMAT
    )

    def verify(self) -> None:
        self.check_tiling(self.source, self.dest, self.inner_tiles)
        if self.padding_value:
            check_element(self, self.padding_value, self.source)
            return
        for axis, tile in zip(self.inner_dims_pos, self.static_inner_tiles, strict=True):
            if DYNAMIC not in (tile, size := self.source.shape[axis]) and size % tile:
                raise self.error(f"needs a padding value, as tiles of {tile} do not divide {size}")


@dialect.op("unpack", traits=(Trait.PURE,))
class Unpack(Relayout):
    """The inverse of `linalg.pack`."""

    inner_tiles = Operands(Index)
    format = f"$source {_TILING_FORMAT}"

    def verify(self) -> None:
        self.check_tiling(self.dest, self.source, self.inner_tiles)

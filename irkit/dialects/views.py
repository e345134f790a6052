"""What the slices and reshapes of tensors and of memrefs have in common."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from irkit.dialects import affine
from irkit.dialects.checks import (
    check_holes,
    check_same_element,
    check_shape,
)
from irkit.ir import (
    DYNAMIC,
    Attr,
    Builder,
    Expr,
    Op,
    Operand,
    Operands,
    Result,
    Value,
    kinds,
)
from irkit.ir.constraints import Index, MemRef, RankedTensor

Groups: TypeAlias = tuple[tuple[int, ...], ...]
"""For each axis of a collapsed shape, the axes of the expanded shape that make it up."""


SLICE_FORMAT = (
    "`` custom<MixedList>($offsets, $static_offsets) custom<MixedList>($sizes, $static_sizes) "
    "custom<MixedList>($strides, $static_strides) attr-dict"
)


@dataclass(frozen=True)
class Slice:
    """A box within an array."""

    offsets: tuple[Expr, ...]
    sizes: tuple[Expr, ...]
    strides: tuple[Expr, ...]

    @staticmethod
    def of(offsets: Sequence[Expr], sizes: Sequence[Expr]) -> Slice:
        return Slice(tuple(offsets), tuple(sizes), (1,) * len(sizes))

    @property
    def shape(self) -> tuple[int, ...]:
        return affine.static_part(self.sizes)

    def covers(self, sizes: Sequence[Expr]) -> bool:
        return self == Slice.of([0] * len(sizes), sizes)

    def parts(self, b: Builder) -> dict[str, Any]:
        """The arguments of `Op.build` that describe this slice."""
        lists = {"offsets": self.offsets, "sizes": self.sizes, "strides": self.strides}
        return {name: affine.dynamic_part(b, exprs) for name, exprs in lists.items()} | {
            f"static_{name}": affine.static_part(exprs) for name, exprs in lists.items()
        }


class Sliced(Op):
    """The parts that describe a slice. List it as the first base, so that they come last."""

    offsets = Operands(Index)
    sizes = Operands(Index)
    strides = Operands(Index)
    static_offsets = Attr(kinds.INTS)
    static_sizes = Attr(kinds.INTS)
    static_strides = Attr(kinds.INTS)

    @property
    def slice(self) -> Slice:
        return Slice(
            affine.mixed(self.static_offsets, self.offsets),
            affine.mixed(self.static_sizes, self.sizes),
            affine.mixed(self.static_strides, self.strides),
        )

    def check_lists(self, rank: int) -> None:
        for name, static, dynamic in (
            ("offsets", self.static_offsets, self.offsets),
            ("sizes", self.static_sizes, self.sizes),
            ("strides", self.static_strides, self.strides),
        ):
            if len(static) != rank:
                raise self.error(f"expects {rank} {name}, but got {len(static)}")
            check_holes(self, name, static, dynamic)

    def check_slice(self, part: Value, whole: Value) -> None:
        """Check that this slice lies within `whole`, and that `part` has its shape."""
        self.check_lists(len(whole.shape))
        check_same_element(self, part, whole)
        lists = self.static_offsets, self.static_sizes, self.static_strides, whole.shape
        for axis, (offset, size, stride, limit) in enumerate(zip(*lists, strict=True)):
            if DYNAMIC < offset < 0 or DYNAMIC < size < 0:
                raise self.error("expects offsets and sizes that are not negative")
            reach = 0 if DYNAMIC in (size, stride) else (size - 1) * stride
            if DYNAMIC not in (offset, limit) and max(offset, offset + reach) >= limit:
                raise self.error(f"runs outside {whole.type} along axis {axis}")
        if kept_axes(self.static_sizes, part.shape) is None:
            wanted = whole.shaped_type.with_shape(self.static_sizes)
            raise self.error(f"expects the shape of {wanted}, but got {part.type}")


class View(Op):
    """An op whose result is elements of its source, with no computation."""

    source = Operand()
    result = Result()
    format = "$source attr-dict `:` type($source) `to` type($result)"


class Reshape(View):
    source = Operand(RankedTensor | MemRef)
    result = Result(RankedTensor | MemRef)
    reassociation = Attr(kinds.array_of(kinds.array_of(kinds.INT)))
    format = "$source $reassociation attr-dict `:` type($source) `into` type($result)"

    def verify(self) -> None:
        self.check_groups(self.source, self.result)

    def check_groups(self, expanded: Value, collapsed: Value) -> None:
        if type(expanded.type) is not type(collapsed.type):
            raise self.error("expects two ranked tensors or two memrefs")
        check_same_element(self, expanded, collapsed)
        groups, shape = self.reassociation, expanded.shape
        axes = [axis for group in groups for axis in group]
        is_cover = axes == list(range(len(shape))) if groups else set(shape) <= {1}
        if not is_cover or not all(groups):
            raise self.error(f"expects groups that list each axis of {expanded.type} in order")
        check_shape(self, collapsed, collapsed_shape(shape, groups))


class Expansion(Reshape):
    output_shape = Operands(Index)
    static_output_shape = Attr(kinds.INTS)
    format = (
        "$source $reassociation `output_shape` custom<MixedList>($output_shape, "
        "$static_output_shape) attr-dict `:` type($source) `into` type($result)"
    )

    @property
    def output_sizes(self) -> tuple[Expr, ...]:
        return affine.mixed(self.static_output_shape, self.output_shape)

    def verify(self) -> None:
        self.check_groups(self.result, self.source)
        check_holes(self, "sizes", self.static_output_shape, self.output_shape)
        check_shape(self, self.result, self.static_output_shape)


def kept_axes(full: Sequence[int], reduced: Sequence[int]) -> list[int] | None:
    """The axes of a slice's `full` shape that remain in `reduced`, which lacks some of size 1."""
    kept: list[int] = []
    for axis, size in enumerate(full):
        if len(kept) < len(reduced) and size == reduced[len(kept)]:
            kept.append(axis)
        elif size != 1:
            return None
    return kept if len(kept) == len(reduced) else None


def collapsed_shape(shape: Sequence[int], groups: Groups) -> tuple[int, ...]:
    return tuple(product([shape[axis] for axis in group]) for group in groups)


def product(numbers: Sequence[int]) -> int:
    """A product in which any factor may be DYNAMIC."""
    total = 1
    for number in numbers:
        total *= number
    return DYNAMIC if DYNAMIC in numbers and total else total


def groups_between(expanded: Sequence[int], collapsed: Sequence[int]) -> Groups | None:
    """How to merge neighbouring axes of one static shape to get another, if that can be done."""
    if not collapsed:
        return () if all(size == 1 for size in expanded) else None
    groups, axis = [], 0
    for position, wanted in enumerate(collapsed):
        start, axis = axis, axis + 1
        while axis < len(expanded) and product(expanded[start:axis]) != wanted:
            axis += 1
        if position == len(collapsed) - 1:
            axis = max(axis, len(expanded))
        if axis > len(expanded) or product(expanded[start:axis]) != wanted:
            return None
        groups.append(tuple(range(start, axis)))
    return tuple(groups)

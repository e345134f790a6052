"""Which box of a larger tensor a value is, through slices and through axes of size 1."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from irkit.dialects import tensor
from irkit.dialects.reshaping import cast, reshape
from irkit.dialects.shapes import sizes_of
from irkit.dialects.views import Reshape, Slice
from irkit.ir import Builder, Expr, Op, TensorType, Value


@dataclass(frozen=True)
class Part:
    """A box without strides. A value that is this part has its axes, but for those of size 1."""

    whole: Value
    box: Slice

    def narrowed(self, shape: Sequence[int], inner: Slice) -> Part | None:
        """The box `inner` of a value of the given shape that is this part."""
        ours, theirs = _long_axes(self.box.sizes), _long_axes(shape)
        if len(ours) != len(theirs) or set(inner.strides) - {1}:
            return None
        if any(size != 1 for axis, size in enumerate(inner.sizes) if axis not in theirs):
            return None
        offsets, sizes = list(self.box.offsets), list(self.box.sizes)
        for our, their in zip(ours, theirs, strict=True):
            offsets[our] += inner.offsets[their]
            sizes[our] = inner.sizes[their]
        return Part(self.whole, Slice.of(offsets, sizes))

    def sizes_like(self, shape: Sequence[int]) -> list[Expr]:
        """Those of a value of the given shape that is this part."""
        long = (size for size in self.box.sizes if size != 1)
        return [1 if size == 1 else next(long) for size in shape]

    def view(self, b: Builder, shape: Sequence[int]) -> Value:
        """Build a value of the given shape that is this part."""
        is_all = self.box.covers(sizes_of(b, self.whole))
        sliced = self.whole if is_all else tensor.extract_slice(b, self.whole, self.box)
        return cast(b, reshape(b, sliced, self.sizes_like(shape), self.box.sizes), shape)


def is_plain_view(op: Op) -> bool:
    """Whether it cuts a box, or only adds or drops axes of size 1 or knowledge of sizes."""
    if isinstance(op, tensor.ExtractSlice):
        return set(op.static_strides) <= {1}
    if not isinstance(op, Reshape | tensor.Cast):
        return False
    are_ranked = all(isinstance(each.type, TensorType) for each in (op.source, op.result))
    return are_ranked and len(_long_axes(op.source.shape)) == len(_long_axes(op.result.shape))


def part_of(value: Value, within: Value | None = None) -> Part:
    """The part of the earliest tensor that `value` is a plain view of, or of `within`."""
    op = value.defined_by(Op)
    is_view = op and value is not within and is_plain_view(op)
    if op and is_view and (part := viewed(op, part_of(op.operands[0], within))):
        return part
    owner = value.owner
    beside = Builder.after(owner) if isinstance(owner, Op) else Builder(owner, owner.first)
    return Part(value, Slice.of([0] * len(value.shape), sizes_of(beside, value)))


def viewed(op: Op, source: Part) -> Part | None:
    """The result of a plain view, if its source is that part."""
    part = (
        source.narrowed(op.source.shape, op.slice)
        if isinstance(op, tensor.ExtractSlice)
        else source
    )
    fits = part and len(_long_axes(part.box.sizes)) == len(_long_axes(op.results[0].shape))
    return part if fits else None


def boxes_read(value: Value, part: Part) -> Iterator[Slice]:
    """What the users of a value read of the whole, if the value is that part."""
    for user in value.users:
        if is_plain_view(user) and (inner := viewed(user, part)):
            yield from boxes_read(user.results[0], inner)
        elif not isinstance(user, tensor.Dim):
            yield part.box


def are_disjoint(first: Slice, second: Slice) -> bool:
    """Whether along some axis one box is certain to end before the other starts."""
    if set(first.strides + second.strides) - {1}:
        return False
    gaps = (
        later - start - size
        for one, other in ((first, second), (second, first))
        for start, size, later in zip(one.offsets, one.sizes, other.offsets, strict=True)
    )
    return any(isinstance(gap, int) and gap >= 0 for gap in gaps)


def _long_axes(sizes: Sequence[Expr]) -> list[int]:
    return [axis for axis, size in enumerate(sizes) if size != 1]

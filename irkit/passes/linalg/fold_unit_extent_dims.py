"""`linalg-fold-unit-extent-dims`: drop loops that run once, and axes of size 1.

    %y = linalg.generic ins(%x : tensor<1x8x1xf32>) outs(... : tensor<1x8x1xf32>)

becomes a generic on `tensor<8xf32>` between two reshapes. Those cancel against the reshapes of the
neighbouring ops, so a squeeze or a kept dimension no longer stands in the way of fusion, and a 1x1
convolution is seen to be a matrix product.
"""

from collections.abc import Sequence
from typing import TypeVar

from irkit.dialects import linalg, tensor
from irkit.dialects.views import Slice
from irkit.ir import Expr, Op, Value
from irkit.ir.affine import dim
from irkit.passes.linalg.generalize_named_ops import generalize_all_but_fill
from irkit.passes.linalg.restructure import (
    ABSORB_RESHAPES,
    accesses,
    is_static_on_tensors,
    over_other_loops,
)
from irkit.rewrite import Pass, Rewriter, apply_greedily, pattern, register_pass

T = TypeVar("T")


@pattern(linalg.Generic)
def drop_unit_loops(op: linalg.Generic, rewriter: Rewriter) -> Sequence[Value] | None:
    if not is_static_on_tensors(op):
        return None
    kept = _other_than_unit(op.extents)
    if len(kept) == len(op.extents) and not any(1 in access.shape for access in accesses(op)):
        return None
    loops: list[Expr] = [dim(kept.index(i)) if i in kept else 0 for i in range(len(op.extents))]
    operands = []
    for access in accesses(op, loops):
        axes = list(zip(access.indices, access.shape, strict=True))
        operands.append(access.reshaped(rewriter, _pick(axes, _other_than_unit(access.shape))))
    return over_other_loops(rewriter, op, operands, _pick(op.iterators, kept), loops)


@pattern(tensor.Pad)
def drop_unit_axes_of_pad(op: tensor.Pad, rewriter: Rewriter) -> Value | None:
    kept, value = _axes_to_keep(op, op.result), op.padding_value
    if kept is None or value is None:
        return None
    low, high = _pick(op.static_low, kept), _pick(op.static_high, kept)
    padded = tensor.pad(rewriter, _keeping(rewriter, op.source, kept), low, high, value)
    return tensor.reshape(rewriter, padded, op.result.shape)


@pattern(tensor.Concat)
def drop_unit_axes_of_concat(op: tensor.Concat, rewriter: Rewriter) -> Value | None:
    kept = _axes_to_keep(op, op.result)
    if kept is None or op.axis not in kept:
        return None
    inputs = [_keeping(rewriter, value, kept) for value in op.inputs]
    type = op.result.shaped_type.with_shape(_pick(op.result.shape, kept))
    joined = rewriter.value(tensor.Concat, inputs, axis=kept.index(op.axis), result=type)
    return tensor.reshape(rewriter, joined, op.result.shape)


@pattern(tensor.ExtractSlice)
def drop_unit_axes_of_slice(op: tensor.ExtractSlice, rewriter: Rewriter) -> Value | None:
    kept, box = _axes_to_keep(op, op.source), op.slice
    if kept is None:
        return None
    box = Slice(*(_pick(exprs, kept) for exprs in (box.offsets, box.sizes, box.strides)))
    part = tensor.extract_slice(rewriter, _keeping(rewriter, op.source, kept), box)
    return tensor.reshape(rewriter, part, op.result.shape)


def _axes_to_keep(op: Op, largest: Value) -> list[int] | None:
    """The axes of the op's largest tensor that are not of size 1, if it has some to drop."""
    ends = op.operands[0], op.results[0]
    is_static = all(end.shaped_type.is_static and end.shaped_type.size for end in ends)
    return _other_than_unit(largest.shape) if is_static and 1 in largest.shape else None


def _other_than_unit(sizes: Sequence[int]) -> list[int]:
    return [position for position, size in enumerate(sizes) if size != 1]


def _pick(items: Sequence[T], positions: Sequence[int]) -> tuple[T, ...]:
    return tuple(items[position] for position in positions)


def _keeping(rewriter: Rewriter, value: Value, axes: Sequence[int]) -> Value:
    return tensor.reshape(rewriter, value, _pick(value.shape, axes))


@register_pass("linalg-fold-unit-extent-dims")
class FoldUnitExtentDims(Pass):
    """Drop the loops that run once and the axes of size 1 from ops on static tensors."""

    def run(self, root: Op) -> None:
        on_axes = drop_unit_axes_of_pad, drop_unit_axes_of_concat, drop_unit_axes_of_slice
        apply_greedily(root, [generalize_all_but_fill, drop_unit_loops, *on_axes, *ABSORB_RESHAPES])

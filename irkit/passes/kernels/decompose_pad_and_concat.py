"""`decompose-pad-and-concat`: write the parts of a padded or joined tensor into their places.

    %y = linalg.generic ins(%x) outs(%empty) {...}
    %padded = tensor.pad %y low[1] high[1]

becomes a fill of each border, and

    %middle = tensor.extract_slice %bordered[1] [8] [1]
    %y = linalg.generic ins(%x) outs(%middle) {...}
    %padded = tensor.insert_slice %y into %bordered[1] [8] [1]

which bufferizes with no copy. A part that no elementwise op makes is copied in by one.
"""

import math
from collections.abc import Sequence

from irkit.dialects import affine, linalg, shapes, tensor
from irkit.dialects.reshaping import cast, reshape
from irkit.dialects.views import Slice
from irkit.ir import DYNAMIC, AffineMap, Builder, Expr, Op, Value
from irkit.passes.kernels.bands import band_ending_in
from irkit.passes.kernels.grouping import groups_in
from irkit.passes.linalg.tiling.padded_tiles import borders
from irkit.passes.target import target_of
from irkit.rewrite import Pass, Rewriter, apply_once, pattern, register_pass


def decompose_pad(op: tensor.Pad, rewriter: Rewriter) -> Value:
    source, value = op.source, op.padding_value
    low, high = affine.mixed(op.static_low, op.low), affine.mixed(op.static_high, op.high)
    is_static = op.result.shaped_type.is_static and not op.low and not op.high
    if value and is_static and not source.defined_by(linalg.Generic):
        source, low, high = _merge_unpadded_tail(rewriter, op)
    inner = shapes.sizes_of(rewriter, source)
    outer = [sum(extents) for extents in zip(low, inner, high, strict=True)]
    padded = tensor.empty(rewriter, outer, source.shaped_type.element)
    if value:
        for border in borders(low, inner, outer):
            filled = linalg.fill(rewriter, value, tensor.extract_slice(rewriter, padded, border))
            padded = tensor.insert_slice(rewriter, filled, padded, border)
    else:
        padded = _generate(rewriter, op, padded)
    padded = _write_into(rewriter, source, padded, Slice.of(low, inner))
    if padded.shaped_type.rank != op.result.shaped_type.rank:
        return tensor.reshape(rewriter, padded, op.result.shape)
    return cast(rewriter, padded, op.result.shape)


def _merge_unpadded_tail(
    b: Builder, op: tensor.Pad
) -> tuple[Value, tuple[Expr, ...], tuple[Expr, ...]]:
    """Pad rows of pixels and not pixels of three channels, so that the copy fills its vectors."""
    shape = op.source.shape
    padded = [axis for axis, size in enumerate(op.result.shape) if size != shape[axis]]
    if not padded:
        return op.source, op.static_low, op.static_high
    last, tail = padded[-1], math.prod(shape[padded[-1] + 1 :])
    merged, low, high = (
        (*sizes[:last], sizes[last] * tail) for sizes in (shape, op.static_low, op.static_high)
    )
    return tensor.reshape(b, op.source, merged), low, high


def _generate(b: Builder, op: tensor.Pad, blank: Value) -> Value:
    """Fill all of `blank` with what the body of the pad yields at each place."""
    rank = blank.shaped_type.rank

    def body(b: Builder, _: Sequence[Value]) -> list[Value]:
        return b.inline(op.body.block, [b.value(linalg.Index, loop=loop) for loop in range(rank)])

    maps = [AffineMap.identity(rank)]
    return linalg.generic(b, [], [blank], maps, [linalg.PARALLEL] * rank, body).results[0]


@pattern(tensor.Concat)
def decompose_concat(op: tensor.Concat, rewriter: Rewriter) -> Value:
    parts = [shapes.sizes_of(rewriter, value) for value in op.inputs]
    sizes = list(parts[0])
    sizes[op.axis] = sum(part[op.axis] for part in parts)
    joined = tensor.empty(rewriter, sizes, op.result.shaped_type.element)
    offsets: list[Expr] = [0] * len(sizes)
    for value, part in zip(op.inputs, parts, strict=True):
        joined = _write_into(rewriter, value, joined, Slice.of(offsets, part))
        offsets[op.axis] += part[op.axis]
    return cast(rewriter, joined, op.result.shape)


def _write_into(b: Builder, source: Value, whole: Value, box: Slice) -> Value:
    if 0 in box.sizes:
        return whole
    place = tensor.extract_slice(b, whole, box)
    view = source.defined_by(tensor.ExpandShape)  # `linalg-collapse-loops` leaves one
    made = view.source if view and source.sole_user and not _has_gaps(view, box, whole) else source
    producer = made.defined_by(linalg.Generic)
    if producer and _can_write_anywhere(producer, b) and place.type is source.type:
        output = reshape(b, place, shapes.sizes_of(b, made)) if made is not source else place
        b.insert(producer).set_operand(len(producer.inputs), output)
        written = b.insert(view).result if view else source
    else:
        written = linalg.copy(b, source, place)
    return tensor.insert_slice(b, written, whole, box)


def _has_gaps(view: tensor.ExpandShape, box: Slice, whole: Value) -> bool:
    """Whether axes that were one before the view would lie apart in the box."""
    inner = (axis for group in view.reassociation for axis in group[1:])
    is_static = DYNAMIC not in whole.shape[1:] and view.result.shaped_type.is_static
    return not is_static or any(box.sizes[axis] != whole.shape[axis] for axis in inner)


def _can_write_anywhere(producer: linalg.Generic, b: Builder) -> bool:
    (result, *others) = producer.results
    is_private = not others and sum(result.users.values()) == 1 and producer.parent is b.block
    return is_private and bool(producer.outputs[0].defined_by(tensor.Empty))


def _pads_of_bands(root: Op) -> set[tensor.Pad]:
    blocks = root.blocks_with(tensor.Pad)
    groups, target = (group for block in blocks for group in groups_in(block)), target_of(root)
    return {band.pad for group in groups if (band := band_ending_in(group, target)) and band.pad}


@register_pass("decompose-pad-and-concat")
class DecomposePadAndConcat(Pass):
    """Turn `tensor.pad` and `tensor.concat` into linalg ops that write slices of one tensor."""

    bands: bool = False  # leave the pads that a CPU makes one band at a time, within their users

    def run(self, root: Op) -> None:
        kept = _pads_of_bands(root) if self.bands else set()

        @pattern(tensor.Pad)
        def decompose_others(op: tensor.Pad, rewriter: Rewriter) -> Value | None:
            return None if op in kept else decompose_pad(op, rewriter)

        apply_once(root, [decompose_others, decompose_concat])

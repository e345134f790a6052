"""Writing the parts of a padded or joined tensor into their places, with linalg ops."""

import math
from collections.abc import Iterable, Sequence

from irkit.dialects import affine, linalg, shapes, tensor
from irkit.dialects.reshaping import cast, reshape
from irkit.dialects.views import Reshape, Slice, View
from irkit.ir import DYNAMIC, AffineMap, Builder, Expr, Op, Value
from irkit.transforms.tiling.padded_tiles import borders


def lower_pad(op: tensor.Pad) -> list[Op]:
    """Replace `op` by fills and a copy. Returns the new ops, of which the last makes the result."""
    b, earlier = Builder.before(op), set(op.required_parent)
    result = write_pad(b, op)
    made = [each for each in b.block if each not in earlier and each is not result.owner]
    op.replace_with([result])
    return [*made, result.owner] if isinstance(result.owner, Op) else made


def write_pad(b: Builder, op: tensor.Pad) -> Value:
    """The result of `op`, from a fill of each border and its source in the middle."""
    source, value = op.source, op.padding_value
    low, high = affine.mixed(op.static_low, op.low), affine.mixed(op.static_high, op.high)
    is_static = op.result.shaped_type.is_static and not op.low and not op.high
    if value and not op.low and not op.high and (blank := _blank_under(source)):
        return _pad_around(b, op, blank, value)
    made = view.source if (view := source.defined_by(tensor.CollapseShape)) else source
    if value and is_static and not made.defined_by(linalg.Generic):
        source, low, high = _merge_unpadded_tail(b, op)
    inner = shapes.sizes_of(b, source)
    outer = [sum(extents) for extents in zip(low, inner, high, strict=True)]
    padded = tensor.empty(b, outer, source.shaped_type.element)
    padded = (
        _filled(b, padded, borders(low, inner, outer), value) if value else _generate(b, op, padded)
    )
    padded = write_into(b, source, padded, Slice.of(low, inner))
    if padded.shaped_type.rank != op.result.shaped_type.rank:
        return tensor.reshape(b, padded, op.result.shape)
    return cast(b, padded, op.result.shape)


def _filled(b: Builder, whole: Value, boxes: Iterable[Slice], value: Value) -> Value:
    for box in boxes:
        filled = linalg.fill(b, value, tensor.extract_slice(b, whole, box))
        whole = tensor.insert_slice(b, filled, whole, box)
    return whole


def _blank_under(joined: Value) -> tensor.Empty | None:
    """The tensor into which the parts of a concatenation were written, if a pad alone reads it."""
    whole = joined
    while part := whole.defined_by(tensor.InsertSlice):
        whole = part.dest
    is_joined = whole is not joined and joined.sole_user and whole.block is joined.block
    return whole.defined_by(tensor.Empty) if is_joined else None


def _pad_around(b: Builder, op: tensor.Pad, blank: tensor.Empty, value: Value) -> Value:
    """Have the parts of the source written into the middle of the result."""
    early, low = Builder.before(blank), op.static_low
    inner = shapes.sizes_of(early, blank.result)
    outer = [sum(extents) for extents in zip(low, inner, op.static_high, strict=True)]
    padded, middle = tensor.empty(early, outer, value.type), Slice.of(low, inner)
    blank.replace_with([tensor.extract_slice(early, padded, middle)])
    padded = tensor.insert_slice(b, op.source, padded, middle)
    return cast(b, _filled(b, padded, borders(low, inner, outer), value), op.result.shape)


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


def write_concat(b: Builder, op: tensor.Concat) -> Value:
    parts = [shapes.sizes_of(b, value) for value in op.inputs]
    sizes = list(parts[0])
    sizes[op.axis] = sum(part[op.axis] for part in parts)
    joined = tensor.empty(b, sizes, op.result.shaped_type.element)
    offsets: list[Expr] = [0] * len(sizes)
    for value, part in zip(op.inputs, parts, strict=True):
        joined = write_into(b, value, joined, Slice.of(offsets, part))
        offsets[op.axis] += part[op.axis]
    return cast(b, joined, op.result.shape)


def write_into(b: Builder, source: Value, whole: Value, box: Slice) -> Value:
    """`whole` with `source` in the box. An op that makes it for this alone then writes it there."""
    if 0 in box.sizes:
        return whole
    place = tensor.extract_slice(b, whole, box)
    view = source.defined_by(Reshape)  # such as `linalg-collapse-loops` leaves
    made = view.source if view and source.sole_user and not _has_gaps(view, box, whole) else source
    producer = made.defined_by(linalg.Generic)
    if producer and _can_write_anywhere(producer, b) and place.type is source.type:
        output = reshape(b, place, shapes.sizes_of(b, made)) if made is not source else place
        b.insert(producer).set_operand(len(producer.inputs), output)
        written = b.insert(view).result if view else source
    elif set(box.strides) == {1} and _has_dense_pixels(source, whole):
        rows = (*source.shape[:-2], math.prod(source.shape[-2:]))
        copied = linalg.copy(b, tensor.reshape(b, source, rows), tensor.reshape(b, place, rows))
        written = tensor.reshape(b, copied, source.shape)
    else:
        written = linalg.copy(b, source, place)
    return tensor.insert_slice(b, written, whole, box)


def _has_dense_pixels(source: Value, whole: Value) -> bool:
    """Whether the last two axes are one run in both, which fills vectors better than the last."""
    is_dense = source.shaped_type.is_static and not isinstance(source.owner, View)
    return is_dense and len(source.shape) > 1 and whole.shape[-1] == source.shape[-1] > 1


def _has_gaps(view: Reshape, box: Slice, whole: Value) -> bool:
    """Whether axes that were one before the view would lie apart in the box."""
    groups = view.reassociation if isinstance(view, tensor.ExpandShape) else ()
    inner = (axis for group in groups for axis in group[1:])
    is_static = DYNAMIC not in whole.shape[1:] and view.result.shaped_type.is_static
    return not is_static or any(box.sizes[axis] != whole.shape[axis] for axis in inner)


def _can_write_anywhere(producer: linalg.Generic, b: Builder) -> bool:
    (result, *others) = producer.results
    is_private = not others and sum(result.users.values()) == 1 and producer.parent is b.block
    return is_private and bool(producer.outputs[0].defined_by(tensor.Empty))

"""`linalg-decompose-aggregates`: write softmax, pack and unpack with structured ops.

    %y = linalg.pack %x inner_dims_pos = [0] inner_tiles = [4] into %dest : tensor<8x3xf32> -> ...

becomes

    %tiles = tensor.expand_shape %x : tensor<8x3xf32> into tensor<2x4x3xf32>
    %y = linalg.generic ins(%tiles : (a, c, b)) outs(%dest : (a, b, c))
"""

from collections.abc import Sequence

from irkit.dialects import arith, bufferization, linalg, math, shapes, tensor
from irkit.dialects.linalg.aggregates import Relayout
from irkit.dialects.views import Slice, product
from irkit.ir import AffineMap, Builder, Op, Value
from irkit.passes.lowering.tensors import mapped, rearranged
from irkit.rewrite import Pass, Rewriter, apply_once, pattern, register_pass


def _reduced(b: Builder, source: Value, kept: AffineMap, combiner: type[Op]) -> Value:
    element, rank = source.shaped_type.element, kept.num_dims
    neutral = arith.constant(b, linalg.COMBINERS[combiner].neutral(element), element)
    start = linalg.fill(b, neutral, tensor.empty(b, kept(*shapes.sizes_of(b, source)), element))
    axes = kept.positions or ()
    iterators = [linalg.PARALLEL if axis in axes else linalg.REDUCTION for axis in range(rank)]
    maps = AffineMap.identity(rank), kept
    return linalg.generic(
        b, [source], [start], maps, iterators, lambda b, pair: [b.value(combiner, *pair[::-1])]
    ).results[0]


@pattern(linalg.Softmax)
def decompose_softmax(op: linalg.Softmax, rewriter: Rewriter) -> Sequence[Value]:
    """The largest element is subtracted first, so that no exponential overflows."""
    source, rank = op.input, len(op.input.shape)
    if not op.results:
        source = bufferization.to_tensor(rewriter, source)
    whole = AffineMap.identity(rank)
    rows = AffineMap.projection(rank, (axis for axis in range(rank) if axis != op.dimension))
    largest = _reduced(rewriter, source, rows, arith.MaximumF)
    blank = tensor.empty(rewriter, shapes.sizes_of(rewriter, source), source.shaped_type.element)
    powers = mapped(
        rewriter,
        [(source, whole), (largest, rows)],
        blank,
        lambda b, pair: b.value(math.Exp, b.value(arith.SubF, *pair)),
    )
    reads = (powers, whole), (_reduced(rewriter, powers, rows, arith.AddF), rows)
    out = op.output if op.results else blank
    result = mapped(rewriter, reads, out, lambda b, pair: b.value(arith.DivF, *pair))
    if not op.results:
        bufferization.write(rewriter, result, op.output)
    return [result] if op.results else []


def _split_axes(op: Relayout, rank: int) -> list[list[int]]:
    """For each plain axis, the packed axes that it is split into."""
    order = op.outer_dims_perm or tuple(range(rank))
    inner = {axis: [rank + position] for position, axis in enumerate(op.inner_dims_pos)}
    return [[order.index(axis), *inner.get(axis, [])] for axis in range(rank)]


def _padded_shape(split: list[list[int]], packed: Value) -> list[int]:
    return [product([packed.shape[axis] for axis in axes]) for axes in split]


def _is_static(op: Relayout, rewriter: Rewriter) -> bool:
    if not (is_static := op.source.shaped_type.is_static and op.dest.shaped_type.is_static):
        rewriter.decline("not decomposed: its shapes are not static")
    return is_static


@pattern(linalg.Pack)
def decompose_pack(op: linalg.Pack, rewriter: Rewriter) -> Value | None:
    if not _is_static(op, rewriter):
        return None
    source, rank = op.source, len(op.source.shape)
    split = _split_axes(op, rank)
    if op.padding_value:
        sizes = zip(_padded_shape(split, op.dest), source.shape, strict=True)
        high = [padded - size for padded, size in sizes]
        source = tensor.pad(rewriter, source, [0] * rank, high, op.padding_value)
    order = [axis for axes in split for axis in axes]
    tiles = tensor.reshape(rewriter, source, [op.dest.shape[axis] for axis in order])
    return rearranged(rewriter, tiles, AffineMap.projection(len(order), order), op.dest)


@pattern(linalg.Unpack)
def decompose_unpack(op: linalg.Unpack, rewriter: Rewriter) -> Value | None:
    if not _is_static(op, rewriter):
        return None
    packed, rank = op.source, len(op.dest.shape)
    split = _split_axes(op, rank)
    order = [axis for axes in split for axis in axes]
    blank = tensor.empty(rewriter, [packed.shape[a] for a in order], packed.shaped_type.element)
    read_at = AffineMap.projection(len(order), map(order.index, range(len(order))))
    tiles = rearranged(rewriter, packed, read_at, blank)
    padded = tensor.reshape(rewriter, tiles, _padded_shape(split, packed))
    return tensor.extract_slice(rewriter, padded, Slice.of([0] * rank, op.dest.shape))


@register_pass("linalg-decompose-aggregates")
class DecomposeAggregates(Pass):
    """Lower `linalg.softmax`, `linalg.pack` and `linalg.unpack` to `linalg.generic`."""

    def run(self, root: Op) -> None:
        apply_once(root, [decompose_softmax, decompose_pack, decompose_unpack])

"""Letting an op work on operands in tiles, with `linalg.pack` and `linalg.unpack` around it.

With sizes of 4, 8 and 0, a matmul on (m, k), (k, n) and (m, n) becomes an op with five loops on
(m, k, mi), (k, n, ni) and (m, n, mi, ni). `packing.py` packs one input and keeps the loops.
"""

from collections.abc import Sequence
from typing import TypeVar

from irkit.analysis.operands import Access, accesses
from irkit.dialects import constants, linalg, tensor
from irkit.dialects.linalg.aggregates import Relayout
from irkit.ir import DYNAMIC, AffineMap, Builder, Expr, Value
from irkit.ir.affine import as_dim, ceildiv, dim, dims, dims_in
from irkit.rewrite.drivers import erase_dead
from irkit.transforms.generalizing import generalize
from irkit.transforms.illegal import Illegal
from irkit.transforms.lowering_packs import is_static, split_axes
from irkit.transforms.padded_terms import why_not_paddable, zero_for
from irkit.transforms.restructure import rebuilt

T = TypeVar("T")


def pack(op: linalg.Structured, sizes: Sequence[int]) -> linalg.Generic:
    """Give `op` a new inner loop for each size that is not 0. Partial tiles are padded with 0."""
    if reason := _why_not_packed(op, sizes):
        raise Illegal(op, f"not packed: {reason}")
    b, count = Builder.before(op), len(op.iterators)
    cut = [loop for loop in range(count) if sizes[loop]]
    inner = {loop: dim(count + position) for position, loop in enumerate(cut)}
    operands, packs = accesses(op), dict[int, linalg.Pack]()
    for position, (operand, map) in enumerate(zip(op.operands, op.maps, strict=True)):
        if loops := [loop for loop in cut if loop in map.plain_axes]:
            axes = [map.plain_axes.index(loop) for loop in loops]
            packs[position] = _pack(b, operand, axes, [sizes[loop] for loop in loops])
            indices = (*map.results, *(inner[loop] for loop in loops))
            operands[position] = Access(packs[position].result, indices)
    old = [at * sizes[i] + inner[i] if i in inner else at for i, at in enumerate(dims(count))]
    packed = rebuilt(b, op, operands, [*op.iterators, *(op.iterators[loop] for loop in cut)], old)
    op.replace_with(
        [
            _unpack(b, result, packs[i], packs[i].source).result if i in packs else result
            for i, result in enumerate(packed.results, len(op.inputs))
        ]
    )
    return packed


def _why_not_packed(op: linalg.Structured, sizes: Sequence[int]) -> str | None:
    if not op.on_tensors:
        return "it is on buffers"
    if len(sizes) != len(op.iterators) or min(sizes, default=0) < 0:
        return f"it needs a size of 0 or more for each of its {len(op.iterators)} loops"
    if any(DYNAMIC in each.shape for each in accesses(op)):
        return "its shapes are not static"
    cut = [loop for loop, size in enumerate(sizes) if size]
    for loop, map in ((loop, map) for loop in cut for map in op.maps):
        if [as_dim(index) for index in map.results if loop in dims_in(index)] not in ([], [loop]):
            return f"loop {loop} does not index one axis on its own"
    padded = [loop for loop in cut if op.extents[loop] % sizes[loop]]
    return why_not_paddable(op, padded, dict(enumerate(zero_for(each) for each in op.operands)))


def _pack(
    b: Builder,
    source: Value,
    axes: Sequence[int],
    tiles: Sequence[int],
    order: Sequence[int] = (),
    padding: Value | None = None,
) -> linalg.Pack:
    widths, element = dict(zip(axes, tiles, strict=True)), source.shaped_type.element
    outer: list[Expr] = [ceildiv(n, widths.get(axis, 1)) for axis, n in enumerate(source.shape)]
    if not padding and any(source.shape[axis] % width for axis, width in widths.items()):
        padding = constants.number(b, 0, element)
    blank = tensor.empty(b, [*_permuted(outer, order), *tiles], element)
    layout = {"outer_dims_perm": order, "inner_dims_pos": axes, "static_inner_tiles": tiles}
    return b.op(linalg.Pack, source, blank, padding, [], **layout)


def _unpack(b: Builder, packed: Value, like: linalg.Pack, dest: Value) -> linalg.Unpack:
    return b.op(
        linalg.Unpack,
        packed,
        dest,
        [],
        outer_dims_perm=like.outer_dims_perm,
        inner_dims_pos=like.inner_dims_pos,
        static_inner_tiles=like.static_inner_tiles,
    )


def _permuted(items: Sequence[T], order: Sequence[int]) -> list[T]:
    return [items[position] for position in order or range(len(items))]


def transpose_pack(
    relayout: Relayout, op: linalg.Structured, outer: Sequence[int], inner: Sequence[int]
) -> tuple[linalg.Generic, linalg.Pack, linalg.Unpack | None]:
    """Permute the outer axes of a packed operand of `op`, and the axes of its tiles.

    `relayout` is the pack of the operand, or the unpack of its result.
    """
    is_result = isinstance(relayout, linalg.Unpack) and relayout.source.owner is op
    operand = op.outputs[relayout.source.index] if is_result else relayout.result
    old = operand.defined_by(linalg.Pack)
    if not old or operand.users != {op: 1} or not is_static(old):
        raise Illegal(op, "not transposed: it needs a static pack that is used by the op alone")
    rank, position = len(old.source.shape), op.operands.index(operand)
    for order, count in (outer, rank), (inner, len(old.inner_dims_pos)):
        if order and sorted(order) != list(range(count)):
            raise Illegal(op, f"not transposed: {list(order)} is no permutation of {count} axes")
    output = position - len(op.inputs)
    unpack = op.results[output].sole_user if output >= 0 else None
    if output >= 0 and not (isinstance(unpack, linalg.Unpack) and _undoes(unpack, old)):
        raise Illegal(op, "not transposed: its result is not just unpacked")

    op, axes, tiles = generalize(op), old.inner_dims_pos, old.static_inner_tiles
    order = _permuted(old.outer_dims_perm or range(rank), outer) if outer else old.outer_dims_perm
    layout = _permuted(axes, inner), _permuted(tiles, inner), order
    new = _pack(Builder.before(old), old.source, *layout, old.padding_value)
    maps, indices = list(op.maps), op.maps[position].results
    permuted = (*_permuted(indices[:rank], outer), *_permuted(indices[rank:], inner))
    maps[position] = AffineMap(len(op.iterators), permuted)
    op.indexing_maps = tuple(maps)
    op.set_operand(position, new.result)
    erase_dead([old])
    if not isinstance(unpack, linalg.Unpack):
        return op, new, None
    op.results[output].type = new.result.type
    new_unpack = _unpack(Builder.before(unpack), op.results[output], new, unpack.dest)
    unpack.replace_with(new_unpack.results)
    return op, new, new_unpack


def _undoes(unpack: linalg.Unpack, pack: linalg.Pack) -> bool:
    return unpack.source.type is pack.dest.type and split_axes(unpack) == split_axes(pack)

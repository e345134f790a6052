"""Tiling a reduction so that each point of a tile has an accumulator of its own.

    %sum = linalg.reduce ins(%x : tensor<1000xf32>) outs(%start : tensor<f32>)

with a size of 8 becomes a loop that adds `%x[%i] [8]` to a `tensor<8xf32>` element by element, and
then a sum of those 8.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from irkit.analysis.extents import extents_of
from irkit.analysis.footprints import why_not_tileable
from irkit.dialects import affine, linalg, loop, tensor
from irkit.dialects.shapes import sizes_of
from irkit.dialects.views import Slice
from irkit.ir import AffineMap, Builder, Op, Value
from irkit.ir.affine import dim
from irkit.transforms.generalizing import generalize
from irkit.transforms.illegal import Illegal
from irkit.transforms.loops import nest, tile_size
from irkit.transforms.partial_results import (
    accumulators_along,
    combine_parts,
    neutral_accumulators,
    replace_and_tidy,
    why_not_in_parts,
)
from irkit.transforms.tiling.tiles import TileBuilder, slice_of


@dataclass(frozen=True)
class ReductionTiling:
    fills: list[Op]  # one for each output
    tile: linalg.Structured
    combiners: list[Op]
    loop: loop.For  # the outermost


def tile_reduction(op: linalg.Structured, sizes: Mapping[int, int]) -> ReductionTiling:
    """`sizes` has the size of the tiles along some reduction loops."""
    if reason := _why_not(op, sizes):
        raise Illegal(op, f"not tiled: {reason}")
    generic = generalize(op)
    b = Builder.before(generic)
    extents, shapes = extents_of(b, generic), [sizes_of(b, each) for each in generic.outputs]
    starts = [
        neutral_accumulators(b, generic, i, [*shape, *sizes.values()])
        for i, shape in enumerate(shapes)
    ]

    def body(b: Builder, counters: Sequence[Value], carried: Sequence[Value]) -> list[Value]:
        starts = zip(sizes, map(affine.expr_of, counters), strict=True)
        spans = {i: (at, tile_size(b, sizes[i], at, extents[i])) for i, at in starts}
        widths = [width for _, width in spans.values()]
        boxes = [Slice.of([0] * len([*shape, *widths]), [*shape, *widths]) for shape in shapes]
        parts = [slice_of(b, *each) for each in zip(carried, boxes, strict=True)]
        tile = TileBuilder(b, fuses_fills=False).tile(generic, spans, parts)
        _keep_apart(generalize(tile), list(sizes))
        triples = zip(tile.results, carried, boxes, strict=True)
        return [tensor.insert_slice(b, *each) for each in triples]

    ranges = [(0, extents[i], size) for i, size in sizes.items()]
    partials = nest(b, ranges, starts, body, even_once=True)
    results = [combine_parts(b, generic, i, x, len(shapes[i])) for i, x in enumerate(partials)]
    replace_and_tidy(generic, results)
    outer = partials[0].defined_by(loop.For)
    assert outer
    return ReductionTiling(_owners(starts), outer.walk(linalg.Generic)[0], _owners(results), outer)


def _why_not(op: linalg.Structured, sizes: Mapping[int, int]) -> str | None:
    if not sizes or not set(sizes) <= set(op.reduction_loops) or min(sizes.values()) < 1:
        return "it needs positive sizes for reduction loops, and for no others"
    if 0 in op.extents:
        return "one of its loops is empty"
    for i, size in sizes.items():
        if len(accumulators_along(op, i)) < len(op.outputs):
            return "it writes results as it reduces"
        if reason := why_not_in_parts(op, i) or why_not_tileable(op, i, size):
            return reason
    return None


def _keep_apart(tile: linalg.Generic, loops: Sequence[int]) -> None:
    """Index the outputs by `loops` too, which then are parallel."""
    wider = [AffineMap(m.num_dims, (*m.results, *map(dim, loops))) for m in tile.output_maps]
    tile.indexing_maps = (*tile.input_maps, *wider)
    tile.iterator_types = tuple(
        linalg.PARALLEL if i in loops else kind for i, kind in enumerate(tile.iterators)
    )


def _owners(values: Sequence[Value]) -> list[Op]:
    return [value.owner for value in values if isinstance(value.owner, Op)]

"""`linalg-split-gates`: lay out the gates of a recurrent cell so that one kernel can do its step.

    %z = linalg.generic ins(%h, %weights : tensor<256x1024xf32>) -> tensor<8x1024xf32>
    %input = tensor.extract_slice %z[0, 0] [8, 256]
    %forget = tensor.extract_slice %z[0, 256] [8, 256]
    ...
    %next = linalg.generic ins(%input, %forget, ...) -> tensor<8x256xf32>

for two threads becomes

    %z = linalg.generic ins(%h, %weights : tensor<256x4x2x128xf32>) -> tensor<8x2x4x128xf32>
    %next = linalg.generic ins(%z : (b, p, 0, j), %z : (b, p, 1, j), ...) -> tensor<8x2x128xf32>

Both ops now have a loop `p` over blocks of units. A thread can take a block through all its gates,
which then never leave its cache.
"""

import math
from collections.abc import Mapping, Sequence

from irkit.analysis.operands import Access, accesses
from irkit.analysis.vectorizability import lanes_for
from irkit.dialects import linalg, tensor
from irkit.dialects.reshaping import reshape
from irkit.dialects.shapes import sizes_of
from irkit.dialects.views import Slice
from irkit.ir import DYNAMIC, Builder, Expr, Op, Value, remark
from irkit.ir.affine import ceildiv, dim
from irkit.ir.types import byte_width
from irkit.passes.costs import threads_for
from irkit.passes.fusion.grouping import can_be_kernel, choose_group
from irkit.passes.fusion.groups import Group
from irkit.rewrite import Pass, register_pass
from irkit.targets.cpu import Target, target_of
from irkit.transforms.partial_results import replace_and_tidy
from irkit.transforms.restructure import blank_like, rebuilt

# In a block of this many vectors, one that is partly empty costs less than a second kernel does.
WIDE_BLOCK_VECTORS = 8

# Likewise, the busiest thread may get this much more than an even share of the units.
MAX_IMBALANCE = 1.125

Pieces = Sequence[tuple[Expr, int]]
"""The index and the size of each axis that one is split into."""


def _gates_read_by(cell: linalg.Generic) -> tuple[Value, dict[Value, int]] | None:
    """A result of which the cell alone reads equal slices, and the number of each slice."""
    parts = [part for value in cell.inputs if (part := value.defined_by(tensor.ExtractSlice))]
    for whole in dict.fromkeys(part.source for part in parts):
        gates = {part.result: _gate_number(part) for part in parts if part.source is whole}
        is_private = all(user in parts for user in whole.users) and all(
            gate.sole_user is cell and gate not in cell.outputs for gate in gates
        )
        if whole.block is cell.parent and is_private and len(gates) > 1:
            numbers = {gate: number for gate, number in gates.items() if number is not None}
            if len(numbers) == len(gates) and whole.defined_by(linalg.Generic):
                return whole, numbers
    return None


def _gate_number(part: tensor.ExtractSlice) -> int | None:
    *rows, columns = sizes_of(Builder.before(part), part.source)
    start, units = part.slice.offsets[-1], part.slice.sizes[-1]
    if not (isinstance(start, int) and isinstance(units, int) and isinstance(columns, int)):
        return None
    if not units or start % units or columns % units or len(part.result.shape) != len(rows) + 1:
        return None
    has_all_rows = part.slice == Slice.of([*[0] * len(rows), start], [*rows, units])
    return start // units if has_all_rows else None


def _why_not(cell: linalg.Generic, group: Group, gates: Mapping[Value, int]) -> str | None:
    if not group.is_matmul or len(group.root.results) > 1:
        return "they are not the result of a matrix product"
    pairs = zip(cell.inputs, cell.input_maps, strict=True)
    if not all(map.is_identity for value, map in pairs if value in gates):
        return "they are read in another order"
    for op in (cell, *group.ops):
        starts = (fill.outputs[0] if (fill := o.defined_by(linalg.Fill)) else o for o in op.outputs)
        is_plain = all(map.positions is not None for map in op.maps) and all(
            list(map.positions or ()) == op.parallel_loops for map in op.output_maps
        )
        uses_position = any(isinstance(inner, linalg.Index | tensor.Extract) for inner in op.walk())
        if not is_plain or uses_position:
            return "an op computes with its position"
        if not all(start.defined_by(tensor.Empty) for start in starts):
            return "an op updates an earlier tensor"
    whole, target = group.root.results[0], target_of(cell)
    elements = math.prod(size for size in whole.shape if size != DYNAMIC)
    if elements * byte_width(whole.shaped_type.element) > target.threads * target.l2_bytes // 2:
        return "they would not stay in the cache"
    return None


def _block_count(units: int, ops: Sequence[linalg.Structured], target: Target) -> int | None:
    """The fewest equal blocks that keep the threads and their lanes busy."""
    threads, lanes = threads_for(ops, target), lanes_for(ops, target)
    for count in range(threads, units // lanes + 1) if threads > 1 else ():
        width, rest = divmod(units, count)
        is_even = ceildiv(count, threads) * width * threads <= units * MAX_IMBALANCE
        if not rest and is_even and (width % lanes == 0 or width >= WIDE_BLOCK_VECTORS * lanes):
            return count
    return None


def _split_last_loop(
    op: linalg.Structured,
    sizes: Sequence[int],
    order: Sequence[int],
    given: Mapping[Value, tuple[Value, Sequence[Expr]]],
) -> Sequence[Value]:
    """Rebuild `op` with loops of `sizes` for its last parallel one, which the results follow.

    The inputs have the pieces in `order`. For some, `given` has a new tensor and its last indices.
    """
    b, loop, extra = Builder.before(op), op.parallel_loops[-1], len(sizes) - 1
    loops = [dim(old + extra * (old > loop)) for old in range(len(op.iterators))]
    pieces = [(dim(loop + i), size) for i, size in enumerate(sizes)]

    def axes(access: Access, pieces: Pieces) -> list[tuple[Expr, Expr]]:
        pairs = zip(access.indices, access.sizes(b), strict=True)
        return [new for old in pairs for new in (pieces if old[0] == dim(loop) else [old])]

    inputs, outputs = [], []
    for access in accesses(op, loops)[: len(op.inputs)]:
        if access.value in given:
            value, last = given[access.value]
            inputs.append(Access(value, (*access.indices[:-1], *last)))
        else:
            inputs.append(access.reshaped(b, axes(access, [pieces[i] for i in order])))
    for access in accesses(op, loops)[len(op.inputs) :]:
        indices, shape = zip(*axes(access, pieces), strict=True)
        outputs.append(Access(blank_like(b, access.value, shape), indices))
    iterators = [*op.iterators[:loop], *[linalg.PARALLEL] * extra, *op.iterators[loop:]]
    return rebuilt(b, op, [*inputs, *outputs], iterators, loops).results


def _split(cell: linalg.Generic, group: Group, gates: Mapping[Value, int], blocks: int) -> None:
    units, first = cell.extents[-1], len(cell.iterators) - 1
    sizes = blocks, group.root.results[0].shape[-1] // units, units // blocks
    given: dict[Value, tuple[Value, Sequence[Expr]]] = {}
    for op in reversed(group.ops):
        (whole,) = _split_last_loop(op, sizes, (1, 0, 2), given)
        given = {op.results[0]: (whole, [dim(first + i) for i in range(3)])}
    given = {gate: (whole, (dim(first), number, dim(first + 1))) for gate, number in gates.items()}
    results, b = _split_last_loop(cell, sizes[::2], (0, 1), given), Builder.before(cell)
    pairs = zip(results, cell.results, strict=True)
    replace_and_tidy(cell, [reshape(b, new, sizes_of(b, old)) for new, old in pairs])


@register_pass("linalg-split-gates")
class SplitGates(Pass):
    """Cut a product, and the elementwise op that reads its slices, into blocks for threads."""

    def run(self, root: Op) -> None:
        for cell in root.walk(linalg.Generic):
            if cell.reduction_loops or not (found := _gates_read_by(cell)):
                continue
            whole, gates = found
            assert isinstance(whole.owner, linalg.Generic)
            group = choose_group(whole.owner)
            if not can_be_kernel(cell) or choose_group(cell).producers:
                continue
            if reason := _why_not(cell, group, gates):
                remark(f"gates not split: {reason}", cell.location)
            elif blocks := _block_count(cell.extents[-1], (cell, *group.ops), target_of(cell)):
                _split(cell, group, gates, blocks)
            else:
                remark("gates not split: threads cannot share their units", cell.location)

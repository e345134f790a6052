"""Deciding which groups go through one block at a time together. There are two cases:

- The scores of attention pass from a product through a softmax into another product. They are far
  larger than what goes in or comes out, so it pays to hold only those of a block of rows.
- The gates of a recurrent cell pass from a product into an elementwise op. `linalg-split-gates` has
  cut both into blocks of units, so that a step needs its threads only once.
"""

import math
from dataclasses import dataclass

from irkit.dialects import linalg
from irkit.ir import Value
from irkit.ir.affine import dims_in
from irkit.ir.types import byte_width
from irkit.passes.kernels.grouping import (
    Group,
    group_ending_in,
    is_matrix_product,
    private_producer,
)
from irkit.passes.linalg.analyses.extents import extents_assumed
from irkit.passes.linalg.analyses.shared_loops import loops_in_producer
from irkit.passes.linalg.rebuilding.restructure import accesses
from irkit.passes.target import Target

# A product reads its other input anew for each block. That may be as large as this many rows of
# what passes along the chain, which a block then no longer has to write out and read back.
MAX_REREAD_ROWS = 192

# A tensor that takes no more than this share of the L2 cache stays there without any blocks.
MIN_PASSED_SHARE = 0.5

# Tiling recurses through all the ops of a chain.
MAX_GROUPS = 4


@dataclass(frozen=True)
class Chain:
    """Groups, the last first, each of which is only read by one before it in this list."""

    groups: tuple[Group, ...]
    loops: dict[linalg.Structured, tuple[int, ...]]  # those that cut blocks, in each op
    is_cell: bool = False  # then each point of those loops is a block

    @property
    def ops(self) -> list[linalg.Structured]:
        return [op for group in self.groups for op in group.ops]

    def bytes_per_row(self) -> int:
        """Of all the tensors that pass from group to group."""
        return sum(_row_bytes(group.root, self.loops[group.root]) for group in self.groups[1:])


def chain_ending_in(last: Group, target: Target) -> Chain:
    """`last` and the groups that it pays to take with it, if there are any."""
    if cell := _cell_ending_in(last):
        return cell
    root = last.root
    rows = root.parallel_loops[:-1] if last.row_loops is None else range(last.row_loops)
    loops = _loops_within(last, tuple(rows)) if rows and _can_link(last) else None
    groups = [last]
    for group in groups if loops else ():  # it grows meanwhile
        for value in dict.fromkeys(value for op in group.ops for value in op.inputs):
            assert loops
            if len(groups) < MAX_GROUPS and (link := _link(value, group, loops, target)):
                groups.append(link.groups[0])
                loops |= link.loops
    return Chain(tuple(groups), loops or {})


def _link(
    value: Value, reader: Group, loops: dict[linalg.Structured, tuple[int, ...]], target: Target
) -> Chain | None:
    producer = private_producer(value, reader.ops)
    if not producer or producer in loops or not (shared := loops_in_producer(value, loops)):
        return None
    row_bytes, extents = _row_bytes(producer, shared), extents_assumed(producer)
    if row_bytes * math.prod(extents[i] for i in shared) <= target.l2_bytes * MIN_PASSED_SHARE:
        return None
    group = group_ending_in(producer)
    if (group.row_loops is None) == (reader.row_loops is None) or not _can_link(group):
        return None
    if not (within := _loops_within(group, shared)):
        return None
    ops = (op for op in (*reader.ops, *group.ops) if op.reduction_loops)
    reread = max(_reread_bytes(op, (loops | within)[op]) for op in ops)
    return Chain((group,), within) if reread <= row_bytes * MAX_REREAD_ROWS else None


def _can_link(group: Group) -> bool:
    return group.row_loops is not None or is_matrix_product(group)


def _cell_ending_in(last: Group) -> Chain | None:
    """An elementwise op, and a product of which it reads several gates for each block of units."""
    cell = last.root
    if last.producers or cell.reduction_loops or len(cell.iterators) < 2:
        return None
    loops = {cell: (len(cell.iterators) - 2,)}
    gates = (each for each in accesses(cell) if len(each.indices) == len(cell.iterators) + 1)
    for value in dict.fromkeys(each.value for each in gates if isinstance(each.indices[-2], int)):
        producer = private_producer(value, [cell])
        if producer and (shared := loops_in_producer(value, loops)):
            group = group_ending_in(producer)
            if is_matrix_product(group) and (within := _loops_within(group, shared)):
                return Chain((last, group), loops | within, is_cell=True)
    return None


def _loops_within(
    group: Group, root_loops: tuple[int, ...]
) -> dict[linalg.Structured, tuple[int, ...]] | None:
    if group.row_loops is not None:
        are_rows = max(root_loops) < group.row_loops
        return dict.fromkeys(group.ops, root_loops) if are_rows else None
    loops = {group.root: root_loops}
    for producer in group.producers:
        if not (shared := loops_in_producer(producer.results[0], loops)):
            return None
        loops[producer] = shared
    return loops


def _row_bytes(op: linalg.Structured, shared: tuple[int, ...]) -> int:
    extents = extents_assumed(op)
    elements = math.prod(extents[loop] for loop in op.parallel_loops if loop not in shared)
    return elements * byte_width(op.results[0].shaped_type.element)


def _reread_bytes(op: linalg.Structured, shared: tuple[int, ...]) -> int:
    """The most that a block reads of an input which another block reads too."""
    extents, sizes = extents_assumed(op), [0]
    for access in accesses(op):
        if access.shape and not (used := dims_in(*access.indices)).issuperset(shared):
            elements = math.prod(extents[loop] for loop in used.difference(shared))
            sizes.append(elements * byte_width(access.value.shaped_type.element))
    return max(sizes)

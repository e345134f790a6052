"""Telling when two ops compute the same thing."""

from collections.abc import Container, Hashable

from irkit.ir.core import Block, Op


def fingerprint(root: Op, ignored: Container[str] = ()) -> Hashable:
    """A key that is equal for ops with equal operands, attributes, types and regions.

    Locations do not count, nor do the attributes of `root` named in `ignored`.
    """
    numbers: dict[object, int] = {}
    ops = root.walk()
    for op in ops:
        for block in (block for region in op.regions for block in region.blocks):
            for item in (block, *block.arguments):
                numbers[item] = len(numbers)
        for result in op.results:
            numbers[result] = len(numbers)
    return tuple(
        (
            op.name,
            tuple([numbers.get(item, item) for item in (*op.operands, *op.successors)]),
            tuple([result.type for result in op.results]),
            frozenset(i for i in op.attributes.items() if op is not root or i[0] not in ignored),
            tuple(tuple(map(_outline, region.blocks)) for region in op.regions),
        )
        for op in ops
    )


def _outline(block: Block) -> Hashable:
    return sum(1 for _ in block), *(argument.type for argument in block.arguments)

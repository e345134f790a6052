"""Which blocks of a region are certain to have run before which."""

from irkit.ir.core import Block, Region


def immediate_dominators(region: Region) -> dict[Block, Block | None]:
    """Map each reachable block to its immediate dominator; dominators come first.

    This is the iterative algorithm of Cooper, Harvey and Kennedy.
    """
    order = _reverse_postorder(region.block)
    rank = {block: position for position, block in enumerate(order)}
    predecessors: list[list[int]] = [[] for _ in order]
    for block in order:
        for successor in _successors(block):
            predecessors[rank[successor]].append(rank[block])

    parents = {0: 0}
    changed = True
    while changed:
        changed = False
        for position in range(1, len(order)):
            common, *others = (p for p in predecessors[position] if p in parents)
            for other in others:
                while common != other:
                    common, other = parents[max(common, other)], min(common, other)
            changed |= parents.get(position) != common
            parents[position] = common
    return {block: order[parents[i]] if i else None for i, block in enumerate(order)}


def _successors(block: Block) -> tuple[Block, ...]:
    return block.last.successors if block.last else ()


def _reverse_postorder(entry: Block) -> list[Block]:
    finished, seen, path = [], {entry}, [(entry, iter(_successors(entry)))]
    while path:
        block, remaining = path[-1]
        if successor := next((s for s in remaining if s not in seen), None):
            seen.add(successor)
            path.append((successor, iter(_successors(successor))))
        else:
            finished.append(block)
            path.pop()
    return finished[::-1]

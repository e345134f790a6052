import random

from irkit.ir import Block, Op, Region
from irkit.ir.dominance import immediate_dominators


def reachable(entry, avoided=None):
    seen, pending = set(), [entry]
    while pending:
        if (block := pending.pop()) not in seen and block is not avoided:
            seen.add(block)
            pending += block.terminator.successors
    return seen


def test_dominators_are_the_blocks_that_cannot_be_avoided():
    chance = random.Random(0)
    for _ in range(200):
        blocks = [Block() for _ in range(8)]
        for block in blocks:
            block.insert(Op(successors=chance.choices(blocks[1:], k=chance.randint(0, 3))))
        parents = immediate_dominators(Region(*blocks))
        assert set(parents) == reachable(blocks[0])
        for block in parents:
            chain = [block]
            while parent := parents[chain[-1]]:
                chain.append(parent)
            assert set(chain) == {
                other for other in parents if block not in reachable(blocks[0], other)
            }

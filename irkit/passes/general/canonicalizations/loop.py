"""Removing control flow whose course is known."""

from collections.abc import Sequence

from irkit.dialects import loop
from irkit.dialects.arith import constant_value
from irkit.dialects.loop import dialect
from irkit.ir import Value
from irkit.rewrite import Rewriter, pattern


@dialect.canonicalization
@pattern(loop.For)
def remove_short_loop(op: loop.For, rewriter: Rewriter) -> Sequence[Value] | None:
    """A loop that runs once becomes its body, and one that never runs its initial values."""
    ((lower, upper, step),) = op.ranges
    if not isinstance(span := upper - lower, int) or op.unsigned:
        return None
    if span <= 0:
        return op.inits
    if not isinstance(step, int) or span > step:
        return None
    return rewriter.inline(op.body.block, [op.lower, *op.inits])


@dialect.canonicalization
@pattern(loop.For)
def drop_unchanged_values(op: loop.For, rewriter: Rewriter) -> Sequence[Value] | None:
    """A value that every iteration passes on as it got it need not be carried."""
    block, yielded = op.body.block, op.body.block.terminator
    triples = list(zip(op.inits, op.carried, yielded.operands, strict=True))
    kept = [i for i, (init, before, after) in enumerate(triples) if after not in (init, before)]
    if len(kept) == len(triples):
        return None
    yielded.set_operands([yielded.operands[i] for i in kept])
    for position, (init, before, _) in enumerate(triples):
        if position not in kept:
            rewriter.replace_uses(before, init)
            block.erase_argument(before)
    op.body.blocks.clear()
    inits = [op.inits[i] for i in kept]
    types = [init.type for init in inits]
    new = rewriter.op(loop.For, op.lower, op.upper, op.step, inits, body=block, outputs=types)
    new.attributes.update(op.attributes)
    results = dict(zip(kept, new.results, strict=True))
    return [results.get(position, init) for position, init in enumerate(op.inits)]


@dialect.canonicalization
@pattern(loop.If)
def take_known_branch(op: loop.If, rewriter: Rewriter) -> Sequence[Value] | None:
    """if true { a } else { b } -> a"""
    if (condition := constant_value(op.condition)) is None:
        return None
    region = op.then_region if condition else op.else_region
    return rewriter.inline(region.block, []) if region.blocks else []

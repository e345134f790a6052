"""`linalg-fuse-siblings`: make one op with several results of ops that pass over the same tensor.

    %sum = linalg.generic ins(%x) outs(%zeros) { addf }
    %peak = linalg.generic ins(%x) outs(%lowest) { maximumf }

with `reductions` becomes

    %sum, %peak = linalg.generic ins(%x) outs(%zeros, %lowest) { addf, maximumf }

which reads `%x` once. So too if one op reads the result of the other, element by element, and
that result is needed elsewhere as well.
"""

from collections.abc import Callable, Sequence
from functools import partial

from irkit.dialects import linalg, tensor
from irkit.ir import DYNAMIC, AffineMap, Block, Builder, Effect, Expr, Op, Value, remark
from irkit.ir.affine import dims
from irkit.ir.location import fused
from irkit.passes.kernels.grouping import can_be_kernel, groups_in
from irkit.passes.linalg.analyses.shared_loops import ops_before
from irkit.passes.linalg.analyses.sweeps import has_elementwise_results, is_sweep, sweeps_columns
from irkit.passes.linalg.fuse_elementwise_ops import MAX_BODY_OPS
from irkit.passes.linalg.rebuilding.restructure import Access, accesses, generic_over, inline_body
from irkit.passes.linalg.vectorize import why_not_unrollable
from irkit.passes.linalg.vectors.lanes import why_not_vectorizable
from irkit.passes.schedule.attribute import SCHEDULE
from irkit.rewrite import Pass, register_pass
from irkit.rewrite.drivers import erase_dead

# Prefetchers follow a dozen or so streams, and tensors that are aligned alike share cache sets.
MAX_STREAMS = 12

Kinds = Callable[[linalg.Generic, linalg.Generic], bool]
"""Says whether two ops are of kinds that may be merged."""


class _Pair:
    """Two ops, with the loops of each written in terms of those of the one that leads."""

    def __init__(self, first: linalg.Generic, second: linalg.Generic, leader: linalg.Generic):
        self.first, self.second, self.leader = first, second, leader
        follower = second if leader is first else first
        ours, theirs = _streams(leader), _streams(follower)
        shared = next(value for value in ours if value in theirs)
        by_loop = dict(zip(theirs[shared].positions or (), ours[shared].results, strict=True))
        self.loops: dict[Op, Sequence[Expr]] = {
            leader: dims(len(by_loop)),
            follower: [by_loop[loop] for loop in sorted(by_loop)],
        }
        self.made = dict(zip(first.results, self.outputs(first), strict=True))
        self.inputs = list(
            dict.fromkeys(
                access
                for access in (*self.inputs_of(first), *self.inputs_of(second))
                if access.value not in self.made
            )
        )

    def inputs_of(self, op: linalg.Generic) -> list[Access]:
        return accesses(op, self.loops[op])[: len(op.inputs)]

    def outputs(self, op: linalg.Generic) -> list[Access]:
        return accesses(op, self.loops[op])[len(op.inputs) :]

    def reduced(self, op: linalg.Generic) -> set[Expr]:
        return {self.loops[op][loop] for loop in op.reduction_loops}

    def why_not(self) -> str | None:
        first, second, count = self.first, self.second, len(self.leader.iterators)
        if self.reduced(first) and self.reduced(second) not in (set(), self.reduced(first)):
            return "they reduce different axes"
        outputs = [*self.outputs(first), *self.outputs(second)]
        in_loop_order = partial(sorted, key=dims(count).index)
        if any(list(each.indices) != in_loop_order(each.indices) for each in outputs):
            return "their results are laid out differently"
        if self._needs_whole_result():
            return "one needs a whole result of the other"
        streams = sum(len(each.indices) == count for each in (*self.inputs, *outputs))
        if streams > MAX_STREAMS or len(first.children()) + len(second.children()) > MAX_BODY_OPS:
            return "the op would grow too large"
        return None

    def _needs_whole_result(self) -> bool:
        second, count = self.second, len(self.leader.iterators)
        others = (*second.outputs, *(v for inner in second.children() for v in inner.operands))
        return any(value in self.made for value in others) or any(
            len(read.indices) != count or read.indices != self.made[read.value].indices
            for read in self.inputs_of(second)
            if read.value in self.made
        )

    def merge(self) -> linalg.Generic:
        """Build the merged op in the place of the second."""
        first, second, b = self.first, self.second, Builder.before(self.second)
        b.location = fused([first.location, second.location])
        kept = [
            result
            for result in first.results
            if result.users.keys() - {second} or result.index not in _elementwise_outputs(first)
        ]
        outputs = [*map(self.made.__getitem__, kept), *self.outputs(second)]
        reduced = self.reduced(first) | self.reduced(second)
        iterators = [
            linalg.REDUCTION if loop in reduced else linalg.PARALLEL
            for loop in self.loops[self.leader]
        ]

        def body(b: Builder, elements: Sequence[Value]) -> list[Value]:
            known = dict(zip(self.inputs, elements, strict=False))
            current = dict(zip([*kept, *second.results], elements[len(known) :], strict=True))
            for op in (first, second):
                arguments = [known[access] for access in self.inputs_of(op)]
                arguments += [current.get(result, elements[-1]) for result in op.results]
                values = inline_body(b, op, arguments, self.loops[op])
                current.update(zip(op.results, values, strict=True))
                known |= {Access(v, self.made[v].indices): current[v] for v in first.results}
            return [current[result] for result in (*kept, *second.results)]

        merged = generic_over(b, self.inputs, _distinct(b, outputs), iterators, body)
        for old, new in zip([*kept, *second.results], merged.results, strict=True):
            old.replace_uses(new)
        erase_dead([second])
        erase_dead([first])
        return merged


def _distinct(b: Builder, outputs: Sequence[Access]) -> list[Access]:
    """Each result gets a blank of its own, so that none has to be copied."""
    own: list[Access] = []
    for access in outputs:
        is_taken = any(access.value is other.value for other in own)
        own.append(Access(_another(b, access.value), access.indices) if is_taken else access)
    return own


def _another(b: Builder, blank: Value) -> Value:
    if fill := blank.defined_by(linalg.Fill):
        return linalg.fill(b, fill.inputs[0], _another(b, fill.outputs[0]))
    empty = blank.defined_by(tensor.Empty)
    return b.insert(empty.clone()).result if empty else blank


def _streams(op: linalg.Generic) -> dict[Value, AffineMap]:
    """The inputs and results that have an element for each point, with their maps."""
    pairs = zip((*op.inputs, *op.results), op.maps, strict=True)
    return {value: map for value, map in pairs if map.is_permutation and map.results}


def _can_merge(op: linalg.Generic) -> bool:
    """An op that runs well alone must not be held back by one that does not."""
    if not can_be_kernel(op) or SCHEDULE in op.attributes or not op.iterators:
        return False
    if op.reduction_loops:
        if not is_sweep(op):
            return False
    elif not all(map.is_identity for map in op.output_maps) or _fills_another_tensor(op):
        return False
    is_plain = not any(op.reads(len(op.inputs) + i) for i in _elementwise_outputs(op))
    last = len(op.iterators) - 1
    return is_plain and not why_not_unrollable(op) and not why_not_vectorizable(op, last)


def _elementwise_outputs(op: linalg.Generic) -> list[int]:
    return [i for i, map in enumerate(op.output_maps) if map.is_permutation]


def _fills_another_tensor(op: linalg.Generic) -> bool:
    """Only an op with one result can write straight into a padded or joined tensor."""
    return any(isinstance(result.sole_user, tensor.Pad | tensor.Concat) for result in op.results)


def _dependents(first: Op, second: Op) -> list[Op] | None:
    """The ops between the two that need the first, if they can all wait for the second."""
    found, needed, op = [], set(first.results), first.next
    while op and op is not second:
        if not needed.isdisjoint(op.used_values()):
            if op.effect is not Effect.NONE:
                return None
            found.append(op)
            needed.update(op.results)
        op = op.next
    return found if needed.difference(first.results).isdisjoint(second.used_values()) else None


class _Merger:
    """Merges the ops of a block, without breaking up the groups that will be its kernels."""

    def __init__(self, block: Block, exports: bool) -> None:
        self.block, groups = block, groups_in(block, exports=exports)
        self.with_producers = {group.root for group in groups if group.producers}
        bound = {
            op
            for group in groups
            for op in group.producers
            if group.row_loops is not None or not is_sweep(op)
        }
        ops = (op for op in block if isinstance(op, linalg.Generic) and op not in bound)
        self.free = {op for op in ops if _can_merge(op)}

    def merge_all(self, kinds: Kinds) -> None:
        for op in [op for op in self.block if op in self.free]:
            merged: Op | None = op
            while isinstance(merged, linalg.Generic) and merged.parent:
                merged = self._merge_with_earlier(merged, kinds)

    def _merge_with_earlier(self, second: linalg.Generic, kinds: Kinds) -> linalg.Generic | None:
        for first in self._earlier_siblings(second):
            if not kinds(first, second) or not (leader := self._leader(first, second)):
                continue
            pair, dependents = _Pair(first, second, leader), _dependents(first, second)
            if reason := pair.why_not() or (dependents is None and "one has to finish first"):
                remark(f"siblings not fused: {reason}", second.location)
                continue
            merged = pair.merge()
            after = Builder.after(merged)
            for op in dependents or ():
                after.insert(op)
            self.free.add(merged)
            if leader in self.with_producers:
                self.with_producers.add(merged)
            return merged
        return None

    def _earlier_siblings(self, op: linalg.Generic) -> list[linalg.Generic]:
        """The nearest first."""
        siblings = {
            other
            for value in _streams(op)
            for other in (value.owner, *value.users)
            if other in self.free and other is not op and isinstance(other, linalg.Generic)
            if value in _streams(other)
        }
        earlier = ops_before(op) if siblings else ()
        return [each for each in earlier if isinstance(each, linalg.Generic) and each in siblings]

    def _leader(self, *ops: linalg.Generic) -> linalg.Generic | None:
        """The op whose loop order is kept. One that ends a group must stay able to end it."""
        if ends := [op for op in ops if op in self.with_producers]:
            return None if len(ends) > 1 or any(op.reduction_loops for op in ops) else ends[0]
        return max(ops, key=lambda op: bool(_elementwise_outputs(op)))


def _are_elementwise(*ops: linalg.Generic) -> bool:
    return not any(op.reduction_loops for op in ops)


def _are_alike(*ops: linalg.Generic) -> bool:
    return len({bool(op.reduction_loops) for op in ops}) == 1


def _can_sum_while_writing(*ops: linalg.Generic) -> bool:
    """The totals then wait in memory, which is only accurate if their terms can be split up."""
    return all(
        DYNAMIC not in op.extents
        and (not op.reduction_loops or has_elementwise_results(op) or sweeps_columns(op))
        for op in ops
    )


@register_pass("linalg-fuse-siblings")
class FuseSiblings(Pass):
    """Merge ops that pass over the same tensor into one op with several results."""

    reductions: bool = False  # merge reductions too, and those of columns with elementwise ops
    exports: bool = False  # leave alone the groups that `form-kernels` makes with this option

    def run(self, root: Op) -> None:
        for block in root.blocks_with(linalg.Generic):
            merger = _Merger(block, self.exports)
            if not self.reductions:
                merger.merge_all(_are_elementwise)
                continue
            # Like goes with like first: a reduction that joins an elementwise op has to wait for
            # all that this needs, and then cannot join the reductions which those are.
            merger.merge_all(_are_alike)
            merger.merge_all(_can_sum_while_writing)

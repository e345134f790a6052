"""`linalg-sink-accumulations`: add up the gradients of weights in a loop of their own.

    loop.for %t ... iter_args(%delta, %sum) {
      %term = linalg.generic ins(%x, %delta) { sum over the batch }
      loop.yield ..., %sum + %term

becomes a loop that stores each `%x` and `%delta`, and a second one that computes `%sum` from them.
The sums are the same, in the same order. But now the first loop keeps the rows of the batch apart
and the second the columns of the weights, so that `linalg-split-batches` can share out both.
"""

from collections.abc import Mapping, Sequence

from irkit.analysis.contractions import is_matmul
from irkit.analysis.extents import trip_count
from irkit.analysis.operands import accesses, is_blank
from irkit.dialects import affine, linalg, loop, tensor
from irkit.dialects.reshaping import reshape
from irkit.dialects.shapes import sizes_of
from irkit.dialects.views import Slice
from irkit.ir import DYNAMIC, Builder, Effect, Expr, Op, TensorType, Value, remark
from irkit.ir.affine import dims, variable, variables
from irkit.ir.types import byte_size, index
from irkit.passes.costs import is_in_parallel_loop
from irkit.rewrite import Pass, register_pass
from irkit.targets.cpu import target_of
from irkit.transforms.fission import LoopSlice, remainder
from irkit.transforms.loops import why_not_signed_for
from irkit.transforms.restructure import generic_over, inline_body

# More would come back from main memory, which costs what the threads' meetings did.
MAX_STORED_BYTES = 32 * 2**20


def _term_added_to(accumulator: Value, steps: loop.For) -> linalg.Generic | None:
    """The reduction that each step combines with a carried value, which nothing else reads."""
    end = steps.body.block.terminator
    update = end.operands[steps.carried.index(accumulator)].defined_by(linalg.Generic)
    if not update or accumulator.users != {update: 1} or accumulator not in update.inputs:
        return None
    if len(update.operands) != 3 or len(update.inputs) != 2 or update.results[0].users != {end: 1}:
        return None
    (other,) = (value for value in update.inputs if value is not accumulator)
    term = other.defined_by(linalg.Generic) if other.sole_user is update else None
    if (
        not term
        or not term.reduction_loops
        or len(term.results) > 1
        or term.parent is not end.parent
    ):
        return None
    are_tensors = all(isinstance(v.type, TensorType) for v in (*term.operands, *update.operands))
    is_static = are_tensors and accumulator.shaped_type.is_static
    is_elementwise = all(map.is_identity for map in update.maps) and not update.reads(2)
    is_plain = all(
        op.effect is Effect.NONE
        and is_blank(op.outputs[0])
        and not any(steps.encloses(v) for v in op.used_values() if v not in op.operands)
        for op in (term, update)
    )
    return term if is_static and is_elementwise and is_plain else None


def _is_cheap(part: LoopSlice) -> bool:
    """Whether it only counts, and takes slices of tensors from outside."""
    has_work = any(
        op.effect is not Effect.NONE or (op.regions and not isinstance(op, linalg.Fill))
        for op in part.ops
    )
    return not has_work and not any(isinstance(init.type, TensorType) for init in part.inits)


def _update_in_place(accumulator: Value) -> None:
    update = accumulator.sole_user
    assert isinstance(update, linalg.Generic)
    inputs, first = accesses(update)[:2], update.inputs.index(accumulator)
    loops = dims(len(update.iterators))

    def body(b: Builder, elements: Sequence[Value]) -> Sequence[Value]:
        term, old = elements
        return inline_body(b, update, [term, old, old] if first else [old, term, old], loops)

    b = Builder.before(update)
    update.replace_with(
        generic_over(b, [inputs[1 - first]], [inputs[first]], update.iterators, body).results
    )


def _sink(
    steps: loop.For, positions: Sequence[int], stored: Mapping[Value, Sequence[Expr]]
) -> None:
    accumulators = [steps.carried[position] for position in positions]
    for accumulator in accumulators:
        _update_in_place(accumulator)
    rest = remainder(steps, positions)
    first = LoopSlice.of(steps, [*stored, *(steps.carried[i] for i in rest.positions)], rest.ops)
    second, b = LoopSlice.of(steps, accumulators, given=stored), Builder.before(steps)

    def row(b: Builder, value: Value) -> Slice:
        step = variable(b.block.arguments[0]) - steps.ranges[0][0]
        return Slice.of([step, *[0] * len(value.shape)], [1, *stored[value]])

    def store(b: Builder, copies: dict[Value, Value]) -> list[Value]:
        updates = first.copy(b, copies)
        for value, stack in zip(stored, b.block.arguments[1 + len(updates) :], strict=True):
            item = reshape(b, copies[value], [1, *stored[value]], stored[value])
            updates.append(tensor.insert_slice(b, item, stack, row(b, value)))
        return updates

    def add(b: Builder, copies: dict[Value, Value]) -> list[Value]:
        for value, stack in zip(stored, storing.results[len(first.positions) :], strict=True):
            item = tensor.extract_slice(b, stack, row(b, value))
            copies[value] = reshape(b, item, stored[value])
        return second.copy(b, copies)

    trips = affine.maximum(b, steps.ranges[0][1] - steps.ranges[0][0], 0)
    stacks = [tensor.empty(b, [trips, *stored[each]], each.shaped_type.element) for each in stored]
    storing = first.build(b, [*first.inits, *stacks], store)
    first.replace_results(storing)
    second.replace_results(second.build(b, second.inits, add))
    steps.erase()


def _has_other_matmuls(steps: loop.For, terms: Mapping[int, linalg.Generic]) -> bool:
    others = (op for op in steps.children() if op not in terms.values())
    return any(isinstance(op, linalg.Structured) and is_matmul(op) for op in others)


def _why_not_store(steps: loop.For, stored: Mapping[Value, Sequence[Expr]]) -> str | None:
    if any(steps.encloses(v) for sizes in stored.values() for n in sizes for v in variables(n)):
        return "their terms may change their sizes"
    trips = trip_count(steps.ranges[0])
    if trips is not None and all(value.shaped_type.is_static for value in stored):
        size = trips * sum(byte_size(value.shaped_type) for value in stored)
        return "their terms are too large to keep" if size > MAX_STORED_BYTES else None
    # A gradient reads what its loop has kept of each step, which is about as much again.
    parts = (op for op in steps.children() if isinstance(op, tensor.ExtractSlice))
    moving = (op for op in parts if any(map(steps.encloses, op.offsets)))
    has_history = any(
        not steps.encloses(op.source) and op.source.shape[0] == DYNAMIC for op in moving
    )
    return None if has_history else "there is no telling how much they would keep"


@register_pass("linalg-sink-accumulations")
class SinkAccumulations(Pass):
    """Move the sums of matmuls that no later step reads out of a recurrence, into a second loop."""

    def run(self, root: Op) -> None:
        for steps in root.walk(loop.For):
            if (
                why_not_signed_for(steps)
                or steps.ranges[0][2] != 1
                or steps.lower.type is not index
            ):
                continue
            if is_in_parallel_loop(steps) or target_of(steps).threads == 1:
                continue
            found = enumerate(_term_added_to(each, steps) for each in steps.carried)
            terms = {position: term for position, term in found if term}
            if not any(map(is_matmul, terms.values())) or not _has_other_matmuls(steps, terms):
                continue
            read = dict.fromkeys(value for term in terms.values() for value in term.operands)
            costly = (value for value in read if not _is_cheap(LoopSlice.of(steps, [value])))
            stored = {value: sizes_of(Builder.before(steps), value) for value in costly}
            if reason := _why_not_store(steps, stored):
                remark(f"accumulations not sunk: {reason}", steps.location)
            else:
                _sink(steps, list(terms), stored)

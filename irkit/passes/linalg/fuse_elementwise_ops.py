"""`linalg-fuse-elementwise-ops`: compute an elementwise op inside the op that uses it.

    %sum = linalg.generic ins(%x, %y) { addf }
    %out = linalg.generic ins(%sum) { exp }

becomes

    %out = linalg.generic ins(%x, %y) { addf, exp }

The scalar ops are the same and in the same order, so the results are too, bit for bit.
"""

import math
from collections.abc import Sequence

from irkit.analysis.extents import extents_assumed
from irkit.analysis.operands import Access, accesses, has_work_on_tensors, is_broadcast
from irkit.analysis.selectors import would_lose_selectors
from irkit.dialects import arith, linalg, loop, tensor
from irkit.dialects.reshaping import cast
from irkit.expressions.sizes import replaced
from irkit.ir import AffineMap, Builder, Effect, Expr, Op, ShapedType, Value
from irkit.ir.affine import as_dim, dims
from irkit.ir.elements import DenseAttr
from irkit.ir.location import fused
from irkit.ir.types import byte_width
from irkit.passes.fusion.grouping import is_epilogue
from irkit.passes.linalg.generalize_named_ops import generalize_all_but_fill
from irkit.passes.linalg.rebuilding.move_reshapes import (
    ABSORB_RESHAPES,
    expand_consumer,
    expand_producer,
)
from irkit.rewrite import Pass, Rewriter, apply_greedily, pattern, register_pass
from irkit.targets.cpu import target_of
from irkit.transforms.restructure import generic_over, inline_body, rebuilt
from irkit.transforms.tiling.tiles import TileBuilder

# Each fusion copies both bodies, so an endless chain would take quadratic time. By this size the
# arithmetic hides the memory traffic that one more fusion would save.
MAX_BODY_OPS = 200

# A few additions and products are done again in less time than a large result is written.
MAX_REPEATED_OPS, MIN_REPEATED_ELEMENTS = 3, 64 * 1024


@pattern(linalg.Generic)
def fuse_producer(op: linalg.Generic, rewriter: Rewriter) -> Sequence[Value] | None:
    for access in accesses(op)[: len(op.inputs)]:
        producer = access.value.defined_by(linalg.Generic)
        if not producer or not _is_elementwise(producer) or not op.on_tensors:
            continue
        if reason := _why_not_fuse(producer, op, access):
            rewriter.decline(f"producer not fused: {reason}", producer)
            continue
        return _fuse(rewriter, producer, op, access)
    return None


def _is_elementwise(op: linalg.Generic) -> bool:
    return (
        len(op.results) == 1
        and op.output_maps[0].is_permutation
        and not op.reduction_loops
        and not op.reads(len(op.inputs))
        and op.effect is Effect.NONE
    )


def _why_not_fuse(producer: linalg.Generic, op: linalg.Generic, access: Access) -> str | None:
    if producer.parent is not op.parent:
        return "it is in another block"
    is_free = bool(op.reduction_loops) and is_broadcast(producer)
    if access.value.sole_user is not op and not (is_free or _is_cheaper_to_repeat(producer)):
        return "its result has other users"
    if any(other.value is access.value and other != access for other in accesses(op)):
        return "its result is read at several places"
    if access.value in op.outputs:
        return "its result is updated in place"
    work = len(producer.body.block.without_terminator())
    if work and not AffineMap(len(op.iterators), access.indices).is_permutation:
        return "each of its elements would be computed many times"
    if would_lose_selectors(producer, op, AffineMap(len(op.iterators), access.indices)):
        return "the values that it chooses among would be computed apart"
    if work and op.reduction_loops and is_epilogue(producer):
        return "it is of more use as the epilogue of a product"
    if target_of(op).spares_memory and _would_leave_wide_sums(producer, op):
        return "it narrows the results of a reduction, which would have to be stored"
    if work + len(op.children()) > MAX_BODY_OPS:
        return "the body would grow too large"
    remaining = [other for other in accesses(op) if other != access]
    remaining += accesses(producer, _producer_loops(producer, access))[:-1]
    if not _gives_every_extent(op, remaining):
        return "no operand would be left to give a loop its extent"
    for other in remaining:
        for index, size in zip(other.indices, other.shape, strict=True):
            if (loop := as_dim(index)) is not None and size != op.extents[loop]:
                return "its operands and the loops would disagree in size"
    return None


def _would_leave_wide_sums(producer: linalg.Generic, op: linalg.Generic) -> bool:
    """An op is the epilogue of one reduction only. Where memory is short, that is the last."""
    own = _reduction_behind(result := producer.results[0])
    if not own or _element_bytes(result) >= _element_bytes(own.results[0]):
        return False
    others = filter(None, map(_reduction_behind, op.inputs))
    return any(_follows(other, own) for other in others)


def _reduction_behind(value: Value) -> linalg.Generic | None:
    """The one whose results a chain of elementwise ops has made into `value`."""
    op = value.defined_by(linalg.Generic) if value.sole_user else None
    if not op or op.reduction_loops:
        return op
    chained = (each for each in op.inputs if each.defined_by(linalg.Generic))
    return next(filter(None, map(_reduction_behind, chained)), None)


def _follows(later: Op, earlier: Op) -> bool:
    op: Op | None = earlier.next
    while op and op is not later:
        op = op.next
    return op is later


def _element_bytes(value: Value) -> int:
    return byte_width(value.shaped_type.element)


def _is_cheaper_to_repeat(producer: linalg.Generic) -> bool:
    """Whether all users had better read its one large input than its result, as for `x - mean`."""
    (result,), body = producer.results, producer.body.block.without_terminator()
    inputs = zip(producer.inputs, producer.input_maps, strict=True)
    streams = [value for value, map in inputs if map.is_permutation]
    return (
        len(body) <= MAX_REPEATED_OPS
        and all(isinstance(op, arith.AddF | arith.SubF | arith.MulF | arith.NegF) for op in body)
        and [value.type for value in streams] == [result.type]
        and producer.input_maps[producer.inputs.index(streams[0])] is producer.output_maps[0]
        and math.prod(extents_assumed(producer)) >= MIN_REPEATED_ELEMENTS
        and all(_passes_once_over(user, result) for user in result.users)
        and not is_epilogue(producer)
    )


def _passes_once_over(op: Op, value: Value) -> bool:
    if not isinstance(op, linalg.Generic) or op.parent is not value.block or value in op.outputs:
        return False
    maps = [map for each, map in zip(op.inputs, op.input_maps, strict=True) if each is value]
    return bool(maps) and all(map.is_permutation for map in maps)


def _gives_every_extent(op: linalg.Generic, operands: Sequence[Access]) -> bool:
    given = {as_dim(index) for access in operands for index in access.indices}
    return given >= set(range(len(op.iterators)))


def _producer_loops(producer: linalg.Generic, access: Access) -> list[Expr]:
    """The producer's loops in terms of the consumer's."""
    by_loop = dict(zip(producer.output_maps[0].positions or (), access.indices, strict=True))
    return [by_loop[loop] for loop in range(len(by_loop))]


def _fuse(
    rewriter: Rewriter, producer: linalg.Generic, op: linalg.Generic, access: Access
) -> Sequence[Value]:
    loops = _producer_loops(producer, access)
    own, brought = accesses(op), accesses(producer, loops)[:-1]
    own_inputs, outputs = own[: len(op.inputs)], own[len(op.inputs) :]
    inputs = list(
        dict.fromkeys(new for old in own_inputs for new in (brought if old == access else [old]))
    )

    def body(b: Builder, elements: Sequence[Value]) -> list[Value]:
        known, current = dict(zip(inputs, elements, strict=False)), elements[len(inputs) :]
        unread = current[0]  # stands in for the producer's output
        arguments = [*(known[each] for each in brought), unread]
        (known[access],) = inline_body(b, producer, arguments, loops)
        arguments = [*(known[each] for each in own_inputs), *current]
        return inline_body(b, op, arguments, dims(len(op.iterators)))

    rewriter.location = fused([producer.location, op.location])
    return generic_over(rewriter, inputs, outputs, op.iterators, body).results


@pattern(tensor.ExtractSlice)
def gather_in_task(op: tensor.ExtractSlice, rewriter: Rewriter) -> Value | None:
    """A task that takes single rows of a gather, as a scatter does, reads them at their source."""
    producer, tasks = op.source.defined_by(linalg.Generic), op.enclosing(loop.Forall)
    if not producer or not tasks or tasks.encloses(op.source) or not op.source.sole_user:
        return None
    is_row = op.result.shape == (1, *op.source.shape[1:]) and set(op.slice.strides) == {1}
    if not is_row or not _is_elementwise(producer) or not producer.walk(tensor.Extract):
        return None
    if not set(tasks.inits).isdisjoint(producer.used_values()):
        return None  # the tasks overwrite what it reads
    tiles = TileBuilder(rewriter, fused=[producer])
    if tiles.spans_for(producer, op.slice) is None:
        return None
    return cast(rewriter, tiles.part(op.source, op.slice), op.result.shape)


@pattern(linalg.Generic)
def read_part_of_concat(op: linalg.Generic, rewriter: Rewriter) -> Sequence[Value] | None:
    """An op that reads one position along the axis of a concatenation, as a gather reads each of
    its stacked indices, takes it from the part that has it."""
    old = accesses(op)
    inputs, outputs = old[: len(op.inputs)], old[len(op.inputs) :]
    if not op.on_tensors or (parts := list(map(_within_concat, inputs))) == inputs:
        return None
    return rebuilt(rewriter, op, [*parts, *outputs], op.iterators, dims(len(op.iterators))).results


def _within_concat(access: Access) -> Access:
    concat = access.value.defined_by(tensor.Concat)
    if not concat or not isinstance(at := access.indices[concat.axis], int):
        return access
    for part in concat.inputs:
        if not part.shaped_type.is_static or not concat.result.shaped_type.is_static:
            break
        if at < part.shape[concat.axis]:
            return Access(part, tuple(replaced(access.indices, concat.axis, at)))
        at -= part.shape[concat.axis]
    return access


@pattern(linalg.Generic)
def simplify_inputs(op: linalg.Generic, rewriter: Rewriter) -> Sequence[Value] | None:
    """Drop inputs that are unread or repeated, and turn those with one value into scalars."""
    if not op.on_tensors:
        return None
    old = accesses(op)
    old_inputs, outputs = old[: len(op.inputs)], old[len(op.inputs) :]
    read = {access for position, access in enumerate(old_inputs) if op.reads(position)}
    inputs = list(dict.fromkeys(old_inputs))
    for access in list(inputs):
        others = [other for other in inputs if other != access]
        is_needless = access not in read or _is_uniform(access.value)
        if is_needless and _gives_every_extent(op, [*others, *outputs]):
            inputs = others
    if inputs == old_inputs:
        return None
    dropped = [access for access in old_inputs if access in read and access not in inputs]
    scalars = {access: _uniform_value(rewriter, access.value) for access in dropped}

    def body(b: Builder, elements: Sequence[Value]) -> list[Value]:
        known = scalars | dict(zip(inputs, elements, strict=False))
        current = elements[len(inputs) :]
        arguments = [known.get(access, current[0]) for access in old_inputs]
        return inline_body(b, op, [*arguments, *current], dims(len(op.iterators)))

    return generic_over(rewriter, inputs, outputs, op.iterators, body).results


def _is_uniform(value: Value) -> bool:
    if not isinstance(value.type, ShapedType) or value.defined_by(linalg.Fill):
        return True
    return arith.constant_value(value) is not None


def _uniform_value(b: Builder, value: Value) -> Value:
    match owner := value.owner:
        case linalg.Fill():
            return owner.inputs[0]
        case arith.Constant(value=DenseAttr(splat_value=scalar)) if scalar:
            return arith.materialize(b, scalar)
    return value


@pattern(linalg.Generic)
def read_output_as_input(op: linalg.Generic, rewriter: Rewriter) -> Sequence[Value] | None:
    """An elementwise op that reads its output gets it as an input, where its producer can fuse."""
    if len(op.results) != 1 or not has_work_on_tensors(op) or op.reduction_loops:
        return None
    *inputs, output = accesses(op)
    if not op.reads(len(inputs)) or not op.output_maps[0].is_permutation:
        return None
    blank = tensor.empty(rewriter, output.sizes(rewriter), output.value.shaped_type.element)
    return generic_over(
        rewriter,
        [*inputs, output],
        [Access(blank, output.indices)],
        op.iterators,
        lambda b, elements: inline_body(b, op, elements[:-1], dims(len(op.iterators))),
    ).results


@pattern(linalg.Generic)
def erase_plain_copy(op: linalg.Generic, rewriter: Rewriter) -> Value | None:
    """Fusing two transposes that undo each other leaves an op that only passes its input on."""
    if not _is_elementwise(op):
        return None
    (yielded,) = op.body.block.terminator.operands
    if yielded.owner is not op.body.block or op.maps[yielded.index] is not op.output_maps[0]:
        return None
    source = op.operands[yielded.index]
    return source if source.type is op.results[0].type else None


@register_pass("linalg-fuse-elementwise-ops")
class FuseElementwiseOps(Pass):
    """Fuse elementwise linalg ops into their users, moving reshapes out of the way."""

    def run(self, root: Op) -> None:
        tidying = generalize_all_but_fill, read_output_as_input, simplify_inputs, erase_plain_copy
        reshapes = *ABSORB_RESHAPES, expand_producer, expand_consumer
        fusions = fuse_producer, read_part_of_concat, gather_in_task
        apply_greedily(root, [*tidying, *fusions, *reshapes])

"""Loops and branches on buffers. A tensor that a loop carries stays in one buffer throughout."""

from collections.abc import Sequence

from irkit.dialects import affine, loop, memref, shapes, tensor
from irkit.ir import Block, Builder, Op, Region, Value
from irkit.passes.buffers.buffers import Buffers, dense_copy
from irkit.passes.buffers.conversions import bufferize, bufferize_ops, is_tensor, static_buffer

Homes = Sequence[Value | None]
"""For each value that a region takes or passes on, its buffer, or None if it is no tensor."""


def _claim(b: Builder, op: Op, inits: Sequence[Value], buffers: Buffers) -> Homes:
    return [buffers.writable(b, op, init) if is_tensor(init) else None for init in inits]


def _fresh(b: Builder, op: Op) -> Homes:
    return [static_buffer(b, result, op) if is_tensor(result) else None for result in op.results]


def _merge(homes: Homes, others: Sequence[Value]) -> list[Value]:
    remaining = iter(others)
    return [home or next(remaining) for home in homes]


def _non_tensors(values: Sequence[Value]) -> list[Value]:
    return [value for value in values if not is_tensor(value)]


def _convert_block(b: Builder, old: Block, entry: Homes, exit: Homes, buffers: Buffers) -> Block:
    """Tensors pass in and out through their homes, and not as arguments and operands."""
    new = Block(value.type for value in _non_tensors(old.arguments))
    b = b.inside(new)
    buffers.bind_all(old.arguments, _merge(entry, new.arguments))
    bufferize_ops(b, old.without_terminator(), buffers)

    end = old.terminator
    moves = [
        (buffers[value], home)
        for value, home in zip(end.operands, exit, strict=True)
        if home and buffers[value] is not home
    ]
    overwritten = {memref.root_buffer(home) for _, home in moves}
    staged = [dense_copy(b, s) if memref.root_buffer(s) in overwritten else s for s, _ in moves]
    for source, (_, home) in zip(staged, moves, strict=True):
        if not home.shaped_type.is_static and not _keeps_its_size(end, home, buffers):
            raise end.error("passes on a tensor whose size may change, which is not supported")
        b.op(memref.Copy, source, home)
    b.insert(type(end)(buffers.all(_non_tensors(end.operands)), (), end.attributes))
    return new


def _keeps_its_size(end: Op, home: Value, buffers: Buffers) -> bool:
    """Whether `end` passes on an updated version of the tensor that lives in `home`."""
    for value in filter(is_tensor, end.operands):
        while (earlier := shapes.destination_of(value)) and buffers[value] is not home:
            value = earlier
        if buffers[value] is home:
            return True
    return False


def _rebuild(op: Op, b: Builder, buffers: Buffers, blocks: Sequence[Block]) -> Sequence[Value]:
    operands = buffers.all(_non_tensors(op.operands))
    types = [result.type for result in _non_tensors(op.results)]
    return b.insert(type(op)(operands, types, op.attributes, map(Region, blocks))).results


@bufferize.register
def _for(op: loop.For, b: Builder, buffers: Buffers) -> Sequence[Value]:
    homes = _claim(b, op, op.inits, buffers)
    body = _convert_block(b, op.body.block, [None, *homes], homes, buffers)
    return _merge(homes, _rebuild(op, b, buffers, [body]))


@bufferize.register
def _if(op: loop.If, b: Builder, buffers: Buffers) -> Sequence[Value]:
    homes = _fresh(b, op)
    blocks = [_convert_block(b, region.block, [], homes, buffers) for region in op.regions]
    return _merge(homes, _rebuild(op, b, buffers, blocks))


@bufferize.register
def _while(op: loop.While, b: Builder, buffers: Buffers) -> Sequence[Value]:
    first, second = _claim(b, op, op.inits, buffers), _fresh(b, op)
    before = _convert_block(b, op.before.block, first, [None, *second], buffers)
    after = _convert_block(b, op.after.block, second, first, buffers)
    return _merge(second, _rebuild(op, b, buffers, [before, after]))


@bufferize.register
def _forall(op: loop.Forall, b: Builder, buffers: Buffers) -> Sequence[Value]:
    homes = [buffers.writable(b, op, init) for init in op.inits]
    bounds = [
        affine.mixed(static, buffers.all(dynamic))
        for static, dynamic in (
            (op.static_lower, op.lower),
            (op.static_upper, op.upper),
            (op.static_step, op.step),
        )
    ]
    b, counters = loop.parallel(b, list(zip(*bounds, strict=True)))
    buffers.bind_all(op.body.block.arguments, [*counters, *homes])
    bufferize_ops(b, op.body.block.without_terminator(), buffers)
    for part in op.body.block.terminator.walk(tensor.ParallelInsertSlice):
        if not buffers.is_in_place(part):
            place = buffers.slice(b, buffers[part.dest], part, part.source.shape)
            b.op(memref.Copy, buffers[part.source], place)
    return homes

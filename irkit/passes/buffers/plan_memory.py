"""`plan-memory`: place every buffer of static size, so that a call allocates nothing.

    %a = memref.alloc() : memref<256xf32>

becomes

    %a = memref.view %workspace[%c1024][] : memref<4096xi8> to memref<256xf32>

where `%workspace` is a new last argument, which the buffers share by their live ranges. To a
caller, the workspace of a callee is one more buffer that lives for the call. A kernel keeps small
buffers on the stack. A parallel loop that needs a large one is split into one chunk for each
thread, and each chunk gets its own.
"""

import math

from irkit.dialects import affine, conventions, func, loop, memref
from irkit.dialects.builtin import Module
from irkit.dialects.views import View
from irkit.ir import Builder, Expr, MemRefType, Op, Trait, Value
from irkit.ir.affine import ceildiv, variable
from irkit.ir.attributes import UnitAttr
from irkit.ir.symbols import symbols_of
from irkit.ir.types import byte_width, i8
from irkit.passes.buffers.arena import ALIGNMENT, Need, aligned, place
from irkit.passes.buffers.timeline import Timeline
from irkit.passes.target import target_of
from irkit.rewrite import Pass, register_pass

# What one function may put on the stack. The threads of some C libraries have only 128 KiB.
STACK_BYTES = 32 * 1024


def _bytes(allocation: memref.Alloc) -> int:
    type = allocation.result.shaped_type
    return type.size * byte_width(type.element)


def _users(buffer: Value) -> list[Op]:
    """The ops that touch a buffer, through any of its views."""
    found, pending = [], [buffer]
    while pending:
        for user in pending.pop().users:
            if isinstance(user, View):
                pending.append(user.result)
            else:
                found.append(user)
    return found


def _escapes(buffer: Value) -> bool:
    """Whether a buffer may go on under another name, where its uses cannot be followed."""
    return any(
        Trait.TERMINATOR in user.traits
        or user.successors
        or any(isinstance(result.type, MemRefType) for result in user.results)
        or (isinstance(user, loop.Loop) and user.operands)
        for user in _users(buffer)
    )


def _is_plannable(allocation: memref.Alloc) -> bool:
    type = memref.type_of(allocation.result)
    return type.is_static and not type.layout and not _escapes(allocation.result)


def _replace(allocation: memref.Alloc, buffer: Value) -> None:
    for user in _users(allocation.result):
        if isinstance(user, memref.Dealloc):
            user.erase()
    allocation.replace_with([buffer])


def _view(b: Builder, bytes: Value, offset: Expr, allocation: memref.Alloc) -> Value:
    return b.value(memref.View, bytes, affine.materialize(b, offset), result=allocation.result.type)


def _place_all(allocations: list[memref.Alloc], function: func.Func) -> tuple[list[int], int]:
    timeline, needs = Timeline(function), []
    for allocation in allocations:
        spans = [timeline.span(allocation.result, user) for user in _users(allocation.result)]
        first, last = min((s[0] for s in spans), default=0), max((s[1] for s in spans), default=0)
        if len(function.body.blocks) > 1:  # with branches, the text's order is not that of time
            first, last = 0, timeline.end[function]
        needs.append(Need(_bytes(allocation), first, last))
    return place(needs)


def _move_small_to_stack(function: func.Func) -> None:
    room = STACK_BYTES
    for allocation in sorted(filter(_is_plannable, function.walk(memref.Alloc)), key=_bytes):
        is_local = conventions.is_kernel(function) or allocation.enclosing(loop.Parallel)
        if is_local and aligned(_bytes(allocation)) <= room:
            room -= aligned(_bytes(allocation))
            block = (allocation.enclosing(loop.Parallel) or function).regions[0].block
            b = Builder(block, block.first, allocation.location)
            type = allocation.result.type
            _replace(allocation, b.value(memref.Alloca, alignment=ALIGNMENT, result=type))


def _give_each_thread_scratch(op: loop.Parallel, function: func.Func, threads: int) -> None:
    """Split the iterations into one run for each thread; a run reuses one piece of scratch."""
    allocations = list(filter(_is_plannable, op.walk(memref.Alloc)))
    trips = [ceildiv(upper - lower, step) for lower, upper, step in op.ranges]
    if not allocations or op.results or not all(isinstance(n, int) and n > 0 for n in trips):
        return
    offsets, size = _place_all(allocations, function)
    b, total = Builder.before(op), math.prod(trips)
    threads = min(threads, total)
    scratch = memref.alloc(b, [threads * size], i8)
    b, (counter,) = loop.parallel(b, [(0, threads, 1)])
    thread = variable(counter)
    for allocation, offset in zip(allocations, offsets, strict=True):
        _replace(allocation, _view(b, scratch, thread * size + offset, allocation))

    def body(b: Builder, task: Expr, _: object) -> list[Value]:
        counters = [
            lower + task // math.prod(trips[i + 1 :]) % trips[i] * step
            for i, (lower, _, step) in enumerate(op.ranges)
        ]
        return b.inline(op.body.block, affine.materialize_all(b, counters))

    loop.for_(b, (thread * total // threads, (thread + 1) * total // threads, 1), (), body)
    op.erase()


def _free_the_rest(function: func.Func) -> None:
    for allocation in function.walk(memref.Alloc):
        is_freed = any(isinstance(user, memref.Dealloc) for user in _users(allocation.result))
        block = allocation.parent
        if block and not (is_freed or _escapes(allocation.result) or block.terminator.successors):
            Builder.before(block.terminator).op(memref.Dealloc, allocation.result)


class _Planner:
    def __init__(self, module: Op) -> None:
        self.functions, self.threads = symbols_of(module), target_of(module).threads
        self.started: set[Op] = set()
        self.finished: set[Op] = set()

    def plan(self, function: Op) -> None:
        if function in self.started or not isinstance(function, func.Func):
            return
        self.started.add(function)
        for call in function.walk(func.Call):
            self._pass_workspace(call)
        if function.body.blocks:
            self._place_buffers(function)
        self.finished.add(function)

    def _pass_workspace(self, call: func.Call) -> None:
        callee = self.functions[call.callee]
        self.plan(callee)
        assert isinstance(callee, func.Func)
        if callee not in self.finished:
            raise call.error("is recursive, so its memory cannot be planned")
        for type in callee.function_type.inputs[len(call.operands) :]:
            call.set_operands(
                [*call.operands, Builder.before(call).value(memref.Alloc, result=type)]
            )

    def _place_buffers(self, function: func.Func) -> None:
        _move_small_to_stack(function)
        for op in function.walk(loop.Parallel):
            if op.parent:
                _give_each_thread_scratch(op, function, self.threads)
        allocations = [
            op
            for op in function.walk(memref.Alloc)
            if _is_plannable(op) and not op.enclosing(loop.Parallel)
        ]
        if allocations:
            offsets, size = _place_all(allocations, function)
            workspace = function.add_argument(
                MemRefType((size,), i8), {conventions.WORKSPACE: UnitAttr()}
            )
            for allocation, offset in zip(allocations, offsets, strict=True):
                _replace(
                    allocation, _view(Builder.before(allocation), workspace, offset, allocation)
                )
        _free_the_rest(function)


@register_pass("plan-memory")
class PlanMemory(Pass):
    """Place buffers in one workspace, reused by live range, or on the stack."""

    anchor = Module.name

    def run(self, root: Op) -> None:
        planner = _Planner(root)
        for function in root.children():
            planner.plan(function)

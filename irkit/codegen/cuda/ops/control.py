"""Loops, checks and calls."""

from irkit.codegen.c.definitions import header_text
from irkit.codegen.c.ops import func as c_func, loop as c_loop
from irkit.codegen.c.ops.cf import message_and_node
from irkit.codegen.c.text import comment, string_literal
from irkit.codegen.c.types import UnsupportedError
from irkit.codegen.cuda.ops.journal import JOURNAL_STEPS
from irkit.codegen.cuda.writer import DeviceWriter, HostWriter, emits_on_device, emits_on_host
from irkit.dialects import cf, conventions, func, journal, loop, memref
from irkit.dialects.gpu import kernels
from irkit.ir import MemRefType, Op, Value
from irkit.ir.attributes import from_attribute


@emits_on_device(loop.For)
def emit_for(w: DeviceWriter, op: loop.For) -> None:
    c_loop.emit_counted_loop(w, op, pragma="unroll" if conventions.UNROLL in op.attributes else "")


@emits_on_device(cf.Assert)
def emit_assert(w: DeviceWriter, op: cf.Assert) -> None:
    number = w.unit.check_number(*message_and_node(op, w.device_function.nodes))
    w.fail_if(f"!{w[op.condition]}", *comment(op.msg), f"atomicCAS(failure, 0u, {number}u);")


@emits_on_device(func.Call)
def emit_device_call(w: DeviceWriter, op: func.Call) -> None:
    module = op.enclosing(kernels.Module)
    if not (callee := module and w.unit.device_functions.get((module.sym_name, op.callee))):
        raise UnsupportedError(f"'{op.callee}' has no body")
    if w.is_guarded and callee.summary.synchronizes:
        raise UnsupportedError("its callee waits for threads that may have failed; inline it")
    if w.index_type.bits != 64 or conventions.INDEX_BITS in callee.op.attributes:
        raise UnsupportedError("indices cross a call with 64 bits")
    arguments = ["failure"] if callee.summary.can_fail else []
    for position, argument in enumerate(op.arguments):
        arguments += w.parts_of(argument, is_constant=position not in callee.summary.written)
    arguments += [f"&{each.name}" for each in w.declare_mutable(op.outputs, "v")]
    call = f"{callee.name}({', '.join(arguments)})"
    if callee.summary.can_fail:
        w.fail_if(f"!has_failed && !{call}" if w.is_guarded else f"!{call}")
    else:
        w.guarded_line(f"{call};")


@emits_on_host(func.Call)
def emit_host_call(w: HostWriter, op: func.Call) -> None:
    if conventions.CALLBACK in op.attributes:
        _emit_callback(w, op)
        return
    if step := journal.step_of(op):
        JOURNAL_STEPS[step](w, op)
        return
    check_on_device(w, op)
    c_func.emit_call(w, op)


def check_on_device(w: HostWriter, op: Op) -> None:
    if any(isinstance(each.type, MemRefType) and w.is_private(each) for each in op.operands):
        raise UnsupportedError("it takes device memory, but 'memref.alloca' gives host memory")


def node_of(w: HostWriter, op: Op) -> str:
    """The C string that names the graph node to blame for a failure."""
    nodes = op.location.nodes or conventions.nodes_of(w.function)
    return string_literal(nodes[0]) if nodes else "NULL"


def _emit_callback(w: HostWriter, op: func.Call) -> None:
    buffers = [value for value in op.arguments if isinstance(value.type, MemRefType)]
    if not buffers or op.outputs or any(memref.type_of(buffer).layout for buffer in buffers):
        raise UnsupportedError("a callback passes dense memrefs, and fills the last of them")
    w.definitions.texts.setdefault("cancel.h", header_text("cancel.h"))
    w.definitions.include("callbacks.h")
    number = from_attribute(op.attributes[conventions.CALLBACK])
    operands = ", ".join(_callback_operand(w, buffer) for buffer in buffers)
    w.fail_if(f"!call_host(context, {number}, {node_of(w, op)}, {{{operands}}})")


def _callback_operand(w: HostWriter, value: Value) -> str:
    buffer, is_on_host = w.buffers[value], "true" if w.is_private(value) else "false"
    sizes = ", ".join(map(w.index_text, buffer.sizes))
    return f"{{{buffer.pointer}, {is_on_host}, {buffer.element.bytes}, {{{sizes}}}}}"

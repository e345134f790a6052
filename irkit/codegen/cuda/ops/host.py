"""What the host does with the device: allocating, copying and launching.

Everything is queued on one stream in program order, which is all that tokens could ask for.
"""

from irkit.codegen.c.buffers import Buffer
from irkit.codegen.c.ops.memref import contiguous_run, define_pointer, writable
from irkit.codegen.c.types import UnsupportedError
from irkit.codegen.cuda.ops.control import check_on_device, node_of
from irkit.codegen.cuda.ops.memref import each_index
from irkit.codegen.cuda.writer import HostWriter, emits_on_host
from irkit.dialects import memref
from irkit.dialects.gpu import host
from irkit.ir import Op, Value


def _bind_tokens(w: HostWriter, op: Op) -> None:
    for result in op.results:
        if host.AsyncToken.accepts(result.type):
            w.bind(result, "true")


@emits_on_host(memref.GetGlobal)
def emit_get_global(w: HostWriter, op: memref.GetGlobal) -> None:
    buffer = Buffer.of(memref.type_of(op.result), "", is_constant=True)
    start = f"&state(context).weights[{w.unit.weight_offsets[op.symbol]}]"
    define_pointer(w, op.result, buffer, f"({buffer.pointer_type}){start}")


@emits_on_host(memref.Alloc, host.Alloc)
def emit_alloc(w: HostWriter, op: memref.Alloc | host.Alloc) -> None:
    result = op.result if isinstance(op, memref.Alloc) else op.memref
    if (type := memref.type_of(result)).layout:
        raise UnsupportedError("a fresh buffer must be dense")
    buffer = Buffer.of(type, "", w.indices(op.dynamic_sizes))
    sizes = ", ".join(map(w.index_text, buffer.sizes))
    define_pointer(w, result, buffer, f"allocate<{buffer.element}>(context, {{{sizes}}})")
    w.fail_if(f"!{w.buffers[result].pointer}")
    _bind_tokens(w, op)


@emits_on_host(memref.Dealloc, host.Dealloc)
def emit_dealloc(w: HostWriter, op: memref.Dealloc | host.Dealloc) -> None:
    w.line(f"release(context, {w.buffers[op.memref].pointer});")
    _bind_tokens(w, op)


@emits_on_host(host.Wait)
def emit_wait(w: HostWriter, op: host.Wait) -> None:
    if not op.token:
        w.fail_if("!synchronize(context)")
    _bind_tokens(w, op)


@emits_on_host(host.Memcpy, memref.Copy)
def emit_copy(w: HostWriter, op: host.Memcpy | memref.Copy) -> None:
    def side(buffer: Value) -> str:
        return "Host" if w.is_private(buffer) else "Device"

    source, target = w.buffers[op.source], writable(w, op.target)
    depth, run = contiguous_run(source.sizes, source.strides, target.strides)
    size, kind = run * source.element.bytes, f"cudaMemcpy{side(op.source)}To{side(op.target)}"
    with each_index(w, source.sizes, depth) as at:
        to = w.address(op.target, target.offset(at))
        origin = w.address(op.source, source.offset(at))
        w.fail_if(f"!copy(context, {to}, {origin}, {w.index_text(size)}, {kind})")
    if w.is_private(op.target):
        w.fail_if("!synchronize(context)")
    _bind_tokens(w, op)


@emits_on_host(host.Memset)
def emit_memset(w: HostWriter, op: host.Memset) -> None:
    check_on_device(w, op)
    w.definitions.include("fill.h")
    target = writable(w, op.target)
    depth, run = contiguous_run(target.sizes, target.strides)
    with each_index(w, target.sizes, depth) as at:
        arguments = f"{w.address(op.target, target.offset(at))}, {w.index_text(run)}, {w[op.value]}"
        w.fail_if(f"!fill<{target.element}>(context, {arguments})")
    _bind_tokens(w, op)


@emits_on_host(host.LaunchFunc)
def emit_launch(w: HostWriter, op: host.LaunchFunc) -> None:
    kernel = w.unit.device_functions.get(op.kernel_path)
    if not kernel or op.cluster_x or op.stream:
        raise UnsupportedError("it must launch a 'gpu.func', with no cluster and no stream")
    check_on_device(w, op)
    arguments = [
        f"context, {node_of(w, op)}, {kernel.name}",
        f"{{{w[op.grid_x]}, {w[op.grid_y]}, {w[op.grid_z]}}}",
        f"{{{w[op.block_x]}, {w[op.block_y]}, {w[op.block_z]}}}",
        w[op.shared_bytes] if op.shared_bytes else "0",
        *["state(context).failure"] * w.unit.kernels_can_fail,
    ]
    for position, argument in enumerate(op.arguments):
        arguments += w.parts_of(argument, is_constant=position not in kernel.summary.written)
    w.fail_if(f"!launch({', '.join(arguments)})")
    _bind_tokens(w, op)

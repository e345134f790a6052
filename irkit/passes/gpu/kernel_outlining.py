"""`gpu-kernel-outlining`: move the body of each launch into a kernel of its own.

    func.func @scale(%x: memref<64xf32>) {
      gpu.launch blocks(...) in (2, 1, 1) threads(...) in (32, 1, 1) { ... %x ... }

becomes

    func.func @scale(%x: memref<64xf32>) {
      gpu.launch_func @scale_kernel::@scale_kernel blocks in (2, 1, 1) ... args(%x)
    }
    gpu.module @scale_kernel {
      gpu.func @scale_kernel(%x: memref<64xf32>) kernel { ... }
    }

Constants, index arithmetic and views are made again inside, so that the CUDA compiler sees sizes,
strides and alignments. The functions that a kernel calls are copied into its module.
"""

from collections.abc import Mapping, Sequence

from irkit.dialects import affine, arith, conventions, func, memref, views
from irkit.dialects.builtin import Module
from irkit.dialects.checks import types_of
from irkit.dialects.gpu import device, kernels
from irkit.dialects.gpu.host import Launch, LaunchFunc, Terminator
from irkit.ir import Block, Builder, Effect, Op, Region, Trait, Value, VectorType
from irkit.ir.attributes import SymbolRefAttr, UnitAttr, to_attribute
from irkit.ir.symbols import referenced_symbols, symbols_of, unique_name
from irkit.ir.types import FunctionType, index
from irkit.rewrite import Pass, register_pass
from irkit.rewrite.drivers import erase_dead_inside

# What the region arguments of a launch stand for, three at a time.
_QUERIES = (
    device.BlockId,
    device.ThreadId,
    device.GridDim,
    device.BlockDim,
    device.ClusterId,
    device.ClusterDim,
)


def _is_sunk(op: Op) -> bool:
    if isinstance(op, arith.AddI | arith.SubI | arith.MulI) and op.result.type is index:
        return True
    if isinstance(op, views.View):
        return not isinstance(op, memref.View)  # the pieces of an arena are buffers of their own
    if op.effect is Effect.NONE and any(isinstance(r.type, VectorType) for r in op.results):
        return True
    return Trait.CONSTANT in op.traits or isinstance(op, affine.MapApplication)


def _captured(launch: Launch) -> tuple[list[Op], list[Value]]:
    """The ops to copy into the kernel, each after those that it uses, and the values to pass."""
    sunk: dict[Op, None] = {}
    passed: dict[Value, None] = {}
    used = (value for op in launch.children() for value in op.used_values())
    pending = [value for value in dict.fromkeys(used) if not launch.encloses(value)][::-1]
    while pending:
        op = pending[-1].defined_by(Op)
        if not op or not _is_sunk(op):
            passed[pending.pop()] = None
        elif missing := [v for v in op.used_values() if v not in passed and v.owner not in sunk]:
            pending += reversed(missing)
        else:
            sunk[op] = None
            pending.pop()
    return list(sunk), list(passed)


def _pass_globals(launch: Launch) -> None:
    """The device reaches a global through a pointer that only the host has."""
    for op in launch.walk(memref.GetGlobal):
        Builder.before(launch).insert(op)


def _known(sizes: Sequence[Value]) -> tuple[int, ...] | None:
    numbers = tuple(int(n) for n in map(arith.constant_value, sizes) if n is not None)
    return numbers if len(numbers) == len(sizes) and all(0 < n < 2**31 for n in numbers) else None


def _ask_for(b: Builder, launch: Launch, argument: Value) -> Value:
    """The value of a region argument. Along an axis of size 1, every place is 0."""
    kind, axis = divmod(argument.index, 3)
    query = _QUERIES[kind]
    is_of_cluster = query in (device.ClusterId, device.ClusterDim)
    size = None if is_of_cluster else arith.constant_value(launch.sizes[argument.index % 6])
    is_count = query in (device.GridDim, device.BlockDim)
    if size is not None and (is_count or size == 1):
        return affine.materialize(b, int(size) if is_count else 0)
    return b.value(query, axis="xyz"[axis])


def _kernel_of(launch: Launch, name: str) -> tuple[kernels.Func, list[Value]]:
    """The kernel, which takes over the ops of the launch, and its arguments."""
    _pass_globals(launch)
    (sunk, passed), old = _captured(launch), launch.body.block
    buffers = old.arguments[launch.first_attribution :]
    entry = Block(types_of([*passed, *buffers]))
    b = Builder(entry, None, launch.location)
    mapping = dict(zip([*passed, *buffers], entry.arguments, strict=True))
    for argument in old.arguments[: launch.first_attribution]:
        if argument.users:
            mapping[argument] = _ask_for(b, launch, argument)
    for op in sunk:
        b.insert(op.clone(mapping))
    for op in old:
        b.insert(op)
    kernel = kernels.Func.build(
        sym_name=name,
        is_kernel=True,
        function_type=FunctionType(types_of(passed), ()),
        workgroup_attributions=launch.workgroup_attributions,
        known_grid_size=_known(launch.sizes[:3]),
        known_block_size=_known(launch.sizes[3:]),
        body=Region(entry, *launch.body.blocks[1:]),
    )
    del launch.body.blocks[1:]
    for op in kernel.walk():
        op.set_operands([mapping.get(value, value) for value in op.operands])
        if isinstance(op, Terminator):
            Builder.before(op).op(kernels.Return)
            op.erase()
    return kernel, passed


def _nodes_of(launch: Launch, function: func.Func) -> Sequence[str]:
    return conventions.nodes_of(launch) or conventions.nodes_of(function) or launch.location.nodes


def _bring_callees(module: kernels.Module, symbols: Mapping[str, Op]) -> None:
    present, pending = symbols_of(module), module.children()
    for op in pending:
        for name in referenced_symbols(op):
            if name in symbols and name not in present:
                present[name] = module.body.block.insert(symbols[name].clone())
                pending.append(present[name])


def _outline(launch: Launch, function: func.Func, symbols: dict[str, Op]) -> None:
    wanted = launch.function or f"{function.sym_name.removeprefix('kernel_')}_kernel"
    module = symbols.get(launch.module or "")
    if not isinstance(module, kernels.Module):
        name = unique_name(launch.module or wanted, symbols)
        last: Op = function
        while isinstance(last.next, kernels.Module):
            last = last.next
        module = symbols[name] = Builder.after(last).op(kernels.Module, sym_name=name, body=Block())
    name = wanted if launch.function or launch.module else module.sym_name
    kernel, arguments = _kernel_of(launch, unique_name(name, symbols_of(module)))
    Builder(module.body.block, None, launch.location).insert(kernel)
    _bring_callees(module, symbols)
    if nodes := _nodes_of(launch, function):
        kernel.attributes[conventions.NODES] = to_attribute(nodes)
    if conventions.MIN_BLOCKS in launch.attributes:
        kernel.attributes[conventions.MIN_BLOCKS] = launch.attributes[conventions.MIN_BLOCKS]

    call = Builder.before(launch).op(
        LaunchFunc,
        launch.dependencies,
        *launch.sizes,
        *(launch.cluster_x, launch.cluster_y, launch.cluster_z, launch.shared_bytes),
        arguments,
        kernel=SymbolRefAttr(module.sym_name, (kernel.sym_name,)),
        token=types_of(launch.token),
    )
    launch.replace_with(call.results)


@register_pass("gpu-kernel-outlining")
class KernelOutlining(Pass):
    """Turn each `gpu.launch` into a `gpu.func` and a `gpu.launch_func`."""

    anchor = Module.name

    def run(self, root: Op) -> None:
        symbols = symbols_of(root)
        for function in func.functions_in(root):
            for launch in function.walk(Launch):
                if inner := launch.walk(Launch)[1:]:
                    raise inner[0].error("cannot be inside another launch")
                _outline(launch, function, symbols)
            erase_dead_inside(function)
        root.attributes[conventions.HAS_DEVICE] = UnitAttr()

"""`gpu-narrow-indices`: mark the index arithmetic of kernels that can be done more cheaply.

    gpu.func @copy(%x: memref<4096xf32>, ...) kernel {
      %row = affine.apply affine_map<(t) -> (t floordiv 7)>(%thread)

becomes

    gpu.func @copy(%x: memref<4096xf32>, ...) kernel attributes {irkit.index_bits = 32} {
      %row = affine.apply affine_map<(t) -> (t floordiv 7)>(%thread) {irkit.nonnegative}

A GPU's registers have 32 bits, and it divides in software. A kernel is narrowed if its buffers,
its launches and its loops prove that every index fits; any other keeps 64 bits. A division of what
is never negative is marked or made unsigned in either kind.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from irkit.analysis.interval_arithmetic import Interval, union
from irkit.dialects import affine, arith, conventions, func, loop, memref
from irkit.dialects.builtin import Module
from irkit.dialects.gpu import device, host, kernels
from irkit.dialects.gpu.device import WARP
from irkit.dialects.gpu.memory import is_shared
from irkit.ir import DYNAMIC, Builder, Expr, MemRefType, Op, Value, remark
from irkit.ir.affine import Nonlinear, variable
from irkit.ir.attributes import UnitAttr, to_attribute
from irkit.ir.types import element_of, i32, index
from irkit.passes.gpu.analyses.intervals import Intervals, exprs_of
from irkit.rewrite import Pass, register_pass
from irkit.targets.gpu import MAX_GRID, MAX_THREADS

_NARROW = Interval.of_type(i32)

_UNSIGNED: dict[type[Op], type[Op]] = {
    arith.DivSI: arith.DivUI,
    arith.FloorDivSI: arith.DivUI,
    arith.RemSI: arith.RemUI,
}


class _Host:
    """The bounds of the host's values. A private function gets those of what its callers pass."""

    def __init__(self, module: Op) -> None:
        self._calls = defaultdict(list)
        for function in func.functions_in(module):
            for call in function.walk(func.Call):
                self._calls[call.callee].append(call)
        self._functions: dict[Op, Intervals | None] = {}

    def bounds(self, value: Value, user: Op) -> Interval:
        function = user.enclosing(func.Func)
        if function and function not in self._functions:
            self._functions[function] = None  # while it is worked on, in case it calls itself
            calls = () if function.is_public else self._calls[function.sym_name]
            self._functions[function] = Intervals(function, self.passed(function, calls))
        known = self._functions[function] if function else None
        return known[value] if known else Interval.of_type(value.type)

    def passed(
        self, function: Op, calls: Sequence[func.Call | host.LaunchFunc]
    ) -> dict[Value, Interval]:
        parameters = function.regions[0].blocks[0].arguments
        return {
            parameter: union(self.bounds(call.arguments[parameter.index], call) for call in calls)
            for parameter in parameters[: len(calls[0].arguments) if calls else 0]
        }


def _places(
    kernel: kernels.Func, launches: Sequence[host.LaunchFunc], outside: _Host
) -> Iterator[tuple[Value, Interval]]:
    """The bounds of what a thread asks about its place. An empty launch runs no thread."""

    def count(position: int, known: Sequence[int] | None, limit: int) -> int:
        sizes = [outside.bounds(each.sizes[position], each).high for each in launches]
        return max(min(known[position % 3] if known else limit, max(sizes, default=limit)), 1)

    for op in kernel.walk(device.Query):
        axis = "xyz".index(op.axis) if isinstance(op, device.AxisQuery) else 0
        blocks = count(axis, kernel.known_grid_size, MAX_GRID[axis])
        threads = count(3 + axis, kernel.known_block_size, MAX_THREADS)
        bounds = {
            device.ThreadId: Interval(0, threads - 1),
            device.BlockId: Interval(0, blocks - 1),
            device.GlobalId: Interval(0, blocks * threads - 1),
            device.BlockDim: Interval(1, threads),
            device.GridDim: Interval(1, blocks),
            device.SubgroupId: Interval(0, MAX_THREADS // WARP - 1),
            device.NumSubgroups: Interval(1, MAX_THREADS // WARP),
            device.LaneId: Interval(0, WARP - 1),
            device.SubgroupSize: Interval(WARP, WARP),
        }
        yield op.result, bounds.get(type(op), Interval.of_type(index))


def _nonlinear_terms(expr: Expr) -> Iterator[Nonlinear]:
    for term, _ in () if isinstance(expr, int) else expr.terms:
        if isinstance(term, Nonlinear):
            yield term
            yield from _nonlinear_terms(term.lhs)
            yield from _nonlinear_terms(term.rhs)


def _is_narrow(expr: Expr, bounds: Intervals) -> bool:
    """Whether every sum within it fits, in whatever order its terms are added."""

    def fits(whole: Expr) -> bool:
        if isinstance(whole, int):
            return abs(whole) <= _NARROW.high
        sizes = (max(bounds.of_expr(variable(t)).magnitude, 1) * abs(n) for t, n in whole.terms)
        return abs(whole.constant) + sum(sizes) <= _NARROW.high

    return fits(expr) and all(fits(term.lhs) and fits(term.rhs) for term in _nonlinear_terms(expr))


def _is_small(type: MemRefType) -> bool:
    """An access is within its buffer, so its offset fits if that of the last element does."""
    if is_shared(type) or 0 in type.shape:
        return True
    try:
        steps = list(zip(type.shape, type.strides, strict=True))
    except ValueError:  # the layout has no strides
        return False
    last = sum((size - 1) * abs(stride) for size, stride in steps)
    return not any(DYNAMIC in step for step in steps) and last < _NARROW.high


def _why_wide(op: Op, bounds: Intervals) -> str | None:
    inner = (value for region in op.regions for block in region.blocks for value in block.arguments)
    for value in (*op.results, *inner):
        if isinstance(value.type, MemRefType):
            if value is memref.root_buffer(value) and not _is_small(value.type):
                return f"{value.type} may have 2^31 elements"
        elif element_of(value.type) is index and bounds[value] not in _NARROW:
            return "an index may not fit"
    match op:
        case func.Call():
            return "it calls a function"
        case affine.MapApplication() if not all(_is_narrow(e, bounds) for e in exprs_of(op)):
            return "a part of an index may not fit"
        case loop.For() if op.step.type is index:
            if bounds[op.upper].high + bounds[op.step].high > _NARROW.high:
                return "a loop's last step may not fit"
        case arith.IndexCastUI() if element_of(op.source.type) is index:
            if bounds[op.source].low < 0:
                return "a negative index may be taken as unsigned"
    return None


def _mark_divisions(kernel: kernels.Func, bounds: Intervals) -> None:
    unsigned = []
    for op in kernel.walk():
        if isinstance(op, affine.MapApplication):
            terms = (term for expr in exprs_of(op) for term in _nonlinear_terms(expr))
            dividends = [bounds.of_expr(term.lhs) for term in terms if term.operator != "*"]
            if dividends and all(each.low >= 0 for each in dividends):
                op.attributes[conventions.NONNEGATIVE] = UnitAttr()
        elif type(op) in _UNSIGNED and all(bounds[each].low >= 0 for each in op.operands):
            unsigned.append(op)
    for op in unsigned:
        op.replace_with([Builder.before(op).value(_UNSIGNED[type(op)], *op.operands)])


@register_pass("gpu-narrow-indices")
class NarrowIndices(Pass):
    """Mark the kernels whose indices fit 32 bits, and the divisions that need no sign."""

    anchor = Module.name

    def run(self, root: Op) -> None:
        outside, launches = _Host(root), defaultdict(list)
        for launch in root.walk(host.LaunchFunc):
            launches[launch.kernel_path].append(launch)
        for module in root.walk(kernels.Module):
            for kernel in (op for op in module.walk(kernels.Func) if op.is_kernel):
                _narrow(kernel, launches[module.sym_name, kernel.sym_name], outside)


def _narrow(kernel: kernels.Func, launches: Sequence[host.LaunchFunc], outside: _Host) -> None:
    given = outside.passed(kernel, launches) | dict(_places(kernel, launches, outside))
    bounds = Intervals(kernel, given)
    kernel.attributes.pop(conventions.INDEX_BITS, None)
    for op in dict.fromkeys([kernel, *kernel.walk()]):
        if reason := _why_wide(op, bounds):
            remark(f"indices keep 64 bits: {reason}", op.location)
            break
    else:
        kernel.attributes[conventions.INDEX_BITS] = to_attribute(32)
    _mark_divisions(kernel, bounds)

"""`time-kernels`: ask for a timer on each kernel, and count the work that a call of it does.

    func.func private @dense(%x: tensor<4x8xf32>, %w: tensor<8x2xf32> {irkit.constant})

gets

    irkit.timed = {operations = 128, data_bytes = 160, weight_bytes = 64}

The counts are those of the arithmetic as written and of moving each operand once, so that they do
not depend on the schedule that a profile is to judge. Those that are not known are left out.
"""

import math

from irkit.dialects import arith, conventions, func, linalg, loop, tensor
from irkit.dialects.builtin import Module
from irkit.ir import DYNAMIC, Op, ShapedType, Value, remark
from irkit.ir.attributes import to_attribute
from irkit.ir.types import FloatType, byte_size, byte_width
from irkit.passes.loop.nests import trip_count
from irkit.rewrite import Pass, register_pass

_UNKNOWN = math.nan  # which spreads to every count that is made from it


def _repeats(op: Op) -> float:
    """How often `op` runs in one call of its function."""
    return math.prod(map(_iterations, op.ancestors()))


def _iterations(op: Op) -> float:
    if isinstance(op, linalg.Structured):
        return _UNKNOWN if DYNAMIC in op.extents else math.prod(op.extents)
    if isinstance(op, loop.CountedLoop):
        return math.prod(_UNKNOWN if n is None else n for n in map(trip_count, op.ranges))
    return _UNKNOWN if isinstance(op, loop.Loop) else 1


def _is_arithmetic(op: Op) -> bool:
    """A math function counts as one operation; a choice or a conversion as none."""
    types = {value.type for value in (*op.operands, *op.results)}
    is_on_floats = len(types) == 1 and isinstance(types.pop(), FloatType)
    return is_on_floats and bool(op.operands and op.results) and not isinstance(op, arith.Select)


def _size(value: Value) -> float:
    if not isinstance(value.type, ShapedType):
        return 0
    return byte_size(value.type) if value.type.is_static else _UNKNOWN


def _bytes_read(argument: Value) -> float:
    """A gather or a slice reads only a part of its source, and an update none of its target."""
    total: float = 0
    for user in argument.users:
        if isinstance(user, tensor.Extract):
            total += _repeats(user) * byte_width(user.results[0].type)
        elif isinstance(user, tensor.ExtractSlice):
            total += _repeats(user) * _size(user.results[0])
        elif not (isinstance(user, tensor.InsertSlice) and user.source is not argument):
            return _size(argument)
    return min(total, _size(argument))


def _bytes_written(result: Value) -> float:
    update = result.defined_by(tensor.InsertSlice)
    return _size(update.source if update else result)


def _work(kernel: func.Func) -> dict[str, float]:
    weights = [
        argument
        for argument in kernel.arguments
        if conventions.CONSTANT in kernel.argument_attributes(argument.index)
    ]
    read = sum(_bytes_read(argument) for argument in kernel.arguments if argument not in weights)
    results = (value for op in kernel.walk(func.Return) for value in op.operands)
    return {
        "operations": sum(_repeats(op) for op in kernel.walk() if _is_arithmetic(op)),
        "data_bytes": read + sum(map(_bytes_written, results)),
        "weight_bytes": sum(map(_bytes_read, weights)),
    }


@register_pass("time-kernels")
class TimeKernels(Pass):
    """Mark each kernel to be timed, with the operations and bytes that a call of it takes."""

    anchor = Module.name

    def run(self, root: Op) -> None:
        for kernel in root.children():
            if isinstance(kernel, func.Func) and conventions.is_kernel(kernel):
                work = _work(kernel)
                known = {name: int(count) for name, count in work.items() if not math.isnan(count)}
                if len(known) < len(work):
                    remark("its work depends on sizes that are not known", kernel.location)
                kernel.attributes[conventions.TIMED] = to_attribute(known)

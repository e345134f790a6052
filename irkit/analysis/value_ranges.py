"""What is known at compile time of the integers in a tensor: all of them, or their range."""

import itertools
import math

from irkit.analysis.interval_arithmetic import Interval, result_of, union
from irkit.dialects import arith, linalg, simd, tensor
from irkit.dialects.views import Reshape
from irkit.interpreter import Array, evaluate
from irkit.ir import DYNAMIC, Block, Effect, Op, ShapedType, Value

# Casts, zero points and layouts take a few ops. What lies further back is not looked at.
MAX_OPS = 64

# Working out a value may fill so many elements for each that the module stores, and a few more.
MAX_GROWTH, FREE_ELEMENTS = 4, 1 << 16


def known_array(value: Value) -> Array | None:
    """The value, if a few ops make it of constants."""
    ops, pending = dict[Op, None](), [value]
    while pending:
        op = pending.pop().owner
        if isinstance(op, Block) or op.effect is not Effect.NONE or len(ops) > MAX_OPS:
            return None
        if op not in ops:
            ops[op] = None
            pending += op.used_values()
    if any(op.regions and not isinstance(op, linalg.Structured | tensor.Pad) for op in ops):
        return None
    arrays = [each for op in ops for each in op.results if isinstance(each.type, ShapedType)]
    stored = (each for each in arrays if each.defined_by(arith.Constant))
    room = MAX_GROWTH * sum(e.shaped_type.size for e in stored if arith.constant_value(e) is None)
    shapes = [each.shape for each in arrays]
    shapes += [op.extents for op in ops if isinstance(op, linalg.Structured)]
    if any(DYNAMIC in shape or math.prod(shape) > room + FREE_ELEMENTS for shape in shapes):
        return None
    return evaluate(next(iter(ops)))[value.index]


def range_of(value: Value) -> Interval:
    """Of an integer, or of the elements of a tensor, read as signed."""
    visits = itertools.count()

    def bounded(value: Value) -> Interval:
        whole = Interval.of_type(value.type)
        found = derived(value) if next(visits) < MAX_OPS else None
        return found if found and found in whole else whole

    def derived(value: Value) -> Interval | None:
        if (number := arith.constant_value(value)) is not None:
            return Interval(int(number), int(number))
        if isinstance(value.type, ShapedType) and (array := known_array(value)) is not None:
            return Interval(int(array.min()), int(array.max())) if array.size else None
        match op := value.owner:
            case arith.ExtUI():
                return bounded(op.source).unsigned(op.source.type)
            case arith.IntegerBinary():
                return result_of(op, bounded(op.lhs), bounded(op.rhs))
            case simd.MulHigh(addend=addend, shift=shift):
                return bounded(op.lhs).combined(
                    bounded(op.rhs), lambda x, y: x * y + addend >> shift
                )
        return union(map(bounded, sources)) if (sources := _sources(value)) else None

    return bounded(value)


def _sources(value: Value) -> list[Value]:
    """Values among whose numbers are all those of `value`."""
    match op := value.owner:
        case Reshape() | tensor.ExtractSlice() | tensor.Cast() | tensor.Extract() | arith.ExtSI():
            return [op.source]
        case tensor.Pad():
            return [op.source, *op.body.block.terminator.operands]
        case tensor.Concat():
            return list(op.inputs)
        case arith.Select():
            return [op.true_value, op.false_value]
        case linalg.Structured() if op.output_maps[value.index].is_permutation:
            return [op.body.block.terminator.operands[value.index]]
        case Block(parent_op=linalg.Structured() as outer) if value.index < len(outer.inputs):
            return [outer.inputs[value.index]]
    return []

"""How the open sizes of a lowered function's results follow from those of its arguments."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from irkit.dialects import affine, arith, func, memref
from irkit.dialects.shapes import sizes_of
from irkit.ir import Builder, Expr, MemRefType, Value
from irkit.ir.affine import substitute, variable, variables


class Axis(NamedTuple):
    position: int  # of an argument, or of a result
    axis: int


def result_sizes(function: func.Func) -> Iterator[tuple[Axis, Expr]]:
    """Each size that is an affine expression of the arguments' axes, and that expression."""
    if len(function.body.blocks) > 1:
        return
    copy = function.clone()  # asking for sizes may add ops
    assert isinstance(copy, func.Func)
    end = copy.body.block.terminator
    for position, result in enumerate(end.operands):
        sizes = sizes_of(Builder.before(end), result) if isinstance(result.type, MemRefType) else ()
        for axis, size in enumerate(sizes):
            if not isinstance(size, int) and (known := _traced(size, copy)) is not None:
                yield Axis(position, axis), known


def _traced(size: Expr, function: func.Func) -> Expr | None:
    parts = {value: _definition(value, function) for value in variables(size)}
    return None if None in parts.values() else substitute(size, parts)


def _definition(value: Value, function: func.Func) -> Expr | None:
    if value.defined_by(affine.Apply) or value.defined_by(arith.Constant):
        return _traced(affine.expr_of(value), function)
    dim = value.defined_by(memref.Dim)
    axis = arith.constant_value(dim.axis) if dim else None
    if dim and axis is not None and dim.source in function.arguments:
        return variable(Axis(dim.source.index, int(axis)))
    return None

"""The least and the greatest number that each integer of a function can be.

Branches are not followed, so the bounds hold wherever a value is defined. For a vector they hold
in every lane, and in a kernel for every thread.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce

from irkit.analysis.interval_arithmetic import ANY_INDEX, Interval, divided, result_of, union
from irkit.dialects import affine, arith, loop, memref, vector
from irkit.dialects.gpu import device
from irkit.ir import DYNAMIC, Block, Expr, MemRefType, Op, Value
from irkit.ir.affine import Nonlinear, variable
from irkit.ir.attributes import IntegerAttr
from irkit.ir.elements import ElementsAttr
from irkit.ir.types import element_of, i1, index

# A carried value that is still growing after this many turns of its loop may be anything.
_TURNS = 3

_REARRANGEMENTS = (vector.Broadcast, vector.Extract, vector.ShapeCast)


class Intervals:
    """`given` has the bounds that come from outside, as of arguments and of `gpu.thread_id`."""

    def __init__(self, function: Op, given: Mapping[Value, Interval]) -> None:
        self._known = dict(given)
        for block in function.regions[0].blocks:
            self._visit(block)

    def __getitem__(self, value: Value) -> Interval:
        return self._known.get(value) or Interval.of_type(value.type)

    def of_expr(self, expr: Expr) -> Interval:
        """For an expression over values. Unlike an op's result, it may exceed 64 bits."""
        if isinstance(expr, int):
            return Interval(expr, expr)
        total = Interval(expr.constant, expr.constant)
        for term, scale in expr.terms:
            part = self._of_term(term).combined(Interval(scale, scale), int.__mul__)
            total = total.combined(part, int.__add__)
        return total

    def _of_term(self, term: object) -> Interval:
        if isinstance(term, Value):
            return self[term]
        assert isinstance(term, Nonlinear)
        lhs, rhs = self.of_expr(term.lhs), self.of_expr(term.rhs)
        if term.operator == "*":
            return lhs.combined(rhs, int.__mul__)
        return divided(term.operator, lhs, rhs)

    def _visit(self, block: Block) -> None:
        for op in block:
            if isinstance(op, loop.For) and not op.unsigned:
                self._visit_loop(op)
                continue
            for inner in (each for region in op.regions for each in region.blocks):
                self._visit(inner)
            if isinstance(op, loop.If):
                for result in op.outputs:
                    ends = (region.block.terminator for region in op.regions)
                    self._known[result] = union(self[end.operands[result.index]] for end in ends)
            elif op.results and (found := self._of_result(op)):
                whole = Interval.of_type(op.results[0].type)
                self._known[op.results[0]] = found if found in whole else whole

    def _visit_loop(self, op: loop.For) -> None:
        counter, *carried = op.body.block.arguments
        first = self[op.lower].low
        self._known[counter] = Interval(first, max(self[op.upper].high - 1, first))
        bounds = [
            self[each] if element_of(each.type) is index else Interval.of_type(each.type)
            for each in op.inits
        ]
        for turn in range(1, _TURNS + len(carried) + 1):
            self._known.update(zip(carried, bounds, strict=True))
            self._visit(op.body.block)
            ends = [self[value] for value in op.body.block.terminator.operands]
            if all(end in bound for end, bound in zip(ends, bounds, strict=True)):
                break
            bounds = [
                bound | end if turn < _TURNS or end in bound else ANY_INDEX
                for bound, end in zip(bounds, ends, strict=True)
            ]
        self._known.update(zip(op.outputs, bounds, strict=True))

    def _of_result(self, op: Op) -> Interval | None:
        match op:
            case arith.Constant(value=IntegerAttr(value=number)):
                return Interval(number, number) if op.result.type is not i1 else None
            case arith.Constant(value=ElementsAttr() as lanes) if lanes.type.element is index:
                return Interval.around(lanes.array.ravel().tolist())
            case affine.MapApplication():
                return self._of_map(op)
            case arith.IntegerBinary():
                return result_of(op, self[op.lhs], self[op.rhs])
            case arith.IndexCast() | arith.ExtSI() | arith.TruncI():
                return self[op.source]
            case arith.IndexCastUI() | arith.ExtUI():
                return self[op.source].unsigned(op.source.type)
            case arith.Select():
                return self[op.true_value] | self[op.false_value]
            case device.Shuffle():
                return self[op.value]
            case memref.Dim():
                root = memref.root_buffer(op.source).type
                size = root.size if isinstance(root, MemRefType) else DYNAMIC
                return Interval(0, size if size > 0 else ANY_INDEX.high)
            case vector.Step():
                return Interval(0, op.result.shape[0] - 1)
            case vector.Insert():
                return self[op.source] | self[op.dest]
            case vector.FromElements():
                return union(self[each] for each in op.elements)
        return self[op.source] if isinstance(op, _REARRANGEMENTS) else None

    def _of_map(self, op: affine.MapApplication) -> Interval:
        """Affine arithmetic is not allowed to overflow, so what would is left out."""
        pick = min if isinstance(op, affine.Min) else max
        results = map(self.of_expr, exprs_of(op))
        found = reduce(lambda a, b: a.combined(b, pick), results)
        return Interval(max(found.low, ANY_INDEX.low), min(found.high, ANY_INDEX.high))


def exprs_of(op: affine.MapApplication) -> Sequence[Expr]:
    """The results of its map over its own operands, not seen through."""
    return op.map(*map(variable, op.arguments))

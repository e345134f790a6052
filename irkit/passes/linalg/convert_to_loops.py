"""`convert-linalg-to-loops`: write out the loops of structured ops on buffers.

    linalg.copy ins(%x : memref<8xf32>) outs(%y : memref<8xf32>)

becomes

    loop.for %i = %c0 to %c8 step %c1 {
      %0 = memref.load %x[%i]
      memref.store %0, %y[%i]
    }

`convert-linalg-to-parallel-loops` makes one `loop.parallel` of the parallel loops.
"""

from collections.abc import Sequence

from irkit.dialects import affine, linalg, loop, memref
from irkit.ir import Builder, Expr, MemRefType, Op, Value, remark
from irkit.ir.affine import variable
from irkit.passes.linalg.extents import extents_of
from irkit.passes.linalg.restructure import body_at
from irkit.rewrite import Pass, register_pass
from irkit.rewrite.drivers import erase_dead


def _lower(root: Op, *, in_parallel: bool) -> None:
    for op in reversed(root.walk(linalg.Structured)):
        if op.on_tensors:
            remark("not converted to loops: it is on tensors; bufferize first", op.location)
            continue
        b = Builder.before(op)
        extents, point = extents_of(b, op), dict[int, Expr]()
        if in_parallel and op.parallel_loops:
            b, counters = loop.parallel(b, [(0, extents[i], 1) for i in op.parallel_loops])
            point = dict(zip(op.parallel_loops, map(variable, counters), strict=True))
        loops_from(b, op, extents, point)
        op.erase()
    erase_dead(root.walk()[1:])


def loops_from(
    b: Builder, op: linalg.Structured, extents: Sequence[Expr], point: dict[int, Expr]
) -> None:
    """Build the loops that `point` leaves open, and the body of `op` within them."""
    following = next((i for i in range(len(extents)) if i not in point), None)
    if following is None:
        return _compute_at(b, op, point)

    def body(b: Builder, at: Expr, _: Sequence[Value]) -> Sequence[Value]:
        loops_from(b, op, extents, point | {following: at})
        return ()

    loop.for_(b, (0, extents[following], 1), (), body)
    return None


def _compute_at(b: Builder, op: linalg.Structured, point: dict[int, Expr]) -> None:
    loops = [point[i] for i in range(len(point))]
    places = [affine.materialize_all(b, map(*loops)) for map in op.maps]
    elements = [
        b.value(memref.Load, operand, at) if isinstance(operand.type, MemRefType) else operand
        for operand, at in zip(op.operands, places, strict=True)
    ]
    yielded = body_at(b, op, elements, point)
    for value, output, at in zip(yielded, op.outputs, places[len(op.inputs) :], strict=True):
        b.op(memref.Store, value, output, at)


@register_pass("convert-linalg-to-loops")
class ConvertToLoops(Pass):
    """Lower linalg ops on buffers to nests of `loop.for`."""

    def run(self, root: Op) -> None:
        _lower(root, in_parallel=False)


@register_pass("convert-linalg-to-parallel-loops")
class ConvertToParallelLoops(Pass):
    """Lower linalg ops on buffers to a `loop.parallel` around their reduction loops."""

    def run(self, root: Op) -> None:
        _lower(root, in_parallel=True)

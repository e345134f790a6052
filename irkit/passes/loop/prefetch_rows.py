"""`prefetch-rows`: fetch the next row of a kernel's arguments during the arithmetic on this one.

A softmax reads a row in its first loop and writes one in its last. Left alone, those wait for
memory, which then idles during the loop of exponentials between them.

    loop.for %row ... {
      %x = memref.subview %input[%row, 0] [1, 512]
      loop.for %i ... { maximum }
      loop.for %i ... { exp }

gains `memref.prefetch %input[%row + 1, %i]` in the inner loop that has the most work.
"""

from irkit.dialects import affine, func, loop, memref, vector
from irkit.ir import Builder, Expr, Op, Value
from irkit.ir.affine import substitute, variable, variables
from irkit.ir.types import byte_size, byte_width
from irkit.passes.loop.prefetch_weights import INTO_L2
from irkit.passes.target import CACHE_LINE_BYTES, Target, target_of
from irkit.rewrite import Pass, register_pass

# The L2 cache has to hold two rows of each of a few arguments, and the values between the loops.
ROWS_IN_CACHE = 8


def _busiest_sweep(rows: loop.For) -> loop.For | None:
    """Of several loops along a row, the one with the most ops for each element."""
    sweeps = [
        op
        for op in rows.body.block
        if isinstance(op, loop.For) and all(isinstance(bound, int) for bound in op.ranges[0])
        if any(isinstance(inner, vector.TransferRead) for inner in op.body.block)
    ]
    if len(sweeps) < 2:
        return None
    return max(sweeps, key=lambda sweep: len(sweep.children()) / _step(sweep))


def _step(sweep: loop.For) -> int:
    step = sweep.ranges[0][2]
    assert isinstance(step, int)
    return step


def _row_bytes(view: memref.SubView, rows: loop.For, target: Target) -> int | None:
    """The size of a view that is this iteration's row of an argument too large for the cache."""
    whole, box = memref.root_buffer(view.source), view.slice
    type, counter = memref.type_of(whole), rows.induction_variables[0]
    if not isinstance(whole.owner.parent_op, func.Func) or isinstance(whole.owner, Op):
        return None
    if type.is_static and byte_size(type) <= target.l2_bytes:
        return None
    moves = any(counter in variables(offset) for offset in box.offsets[:-1])
    if not moves or rows.encloses(view.source) or set(box.sizes[:-1]) != {1}:
        return None
    length = box.sizes[-1]
    return length * byte_width(type.element) if isinstance(length, int) else None


def _prefetch_next(view: memref.SubView, rows: loop.For, sweep: loop.For) -> None:
    b, counter = Builder(sweep.body.block, sweep.body.block.first, sweep.location), _counter(rows)
    following = {rows.induction_variables[0]: counter + rows.ranges[0][2]}
    *outer, start = (substitute(offset, following) for offset in view.slice.offsets)
    per_line = max(CACHE_LINE_BYTES // byte_width(view.result.shaped_type.element), 1)
    hints = {"is_write": _is_written(view.result), "locality": INTO_L2, "is_data": True}
    for offset in range(0, _step(sweep), per_line):
        at = affine.materialize_all(b, [*outer, start + _counter(sweep) + offset])
        b.op(memref.Prefetch, view.source, at, **hints)


def _counter(op: loop.For) -> Expr:
    return variable(op.induction_variables[0])


def _is_written(buffer: Value) -> bool:
    return any(
        isinstance(user, vector.TransferWrite)
        or (isinstance(user, memref.SubView) and _is_written(user.result))
        for user in buffer.users
    )


@register_pass("prefetch-rows")
class PrefetchRows(Pass):
    """Overlap the memory traffic of kernels that work row by row with their arithmetic."""

    def run(self, root: Op) -> None:
        target = target_of(root)
        for rows in root.walk(loop.For):
            if not (sweep := _busiest_sweep(rows)):
                continue
            for view in [op for op in rows.body.block if isinstance(op, memref.SubView)]:
                size = _row_bytes(view, rows, target)
                if size and size * ROWS_IN_CACHE <= target.l2_bytes:
                    _prefetch_next(view, rows, sweep)

"""`gpu-lower-copies`: leave dense copies to the driver, and write out the others.

    memref.copy %x, %dense        ->    gpu.memcpy %dense, %x
    memref.copy %x, %strided      ->    linalg.generic ins(%x) outs(%strided) {...}

A copy in a parallel loop, or one of a few elements, is written out too.
"""

from collections.abc import Sequence

from irkit.dialects import linalg, memref
from irkit.dialects.gpu import host
from irkit.ir import AffineMap, MemRefType, Op, Value
from irkit.passes.gpu.placement import is_in_parallel, is_small
from irkit.rewrite import Pass, Rewriter, apply_once, pattern, register_pass


def _is_dense_device_buffer(buffer: Value) -> bool:
    is_on_stack = memref.root_buffer(buffer).defined_by(memref.Alloca) is not None
    return not memref.type_of(buffer).layout and not is_on_stack


@pattern(memref.Copy)
def lower_copy(op: memref.Copy, rewriter: Rewriter) -> Sequence[Value] | None:
    if not all(isinstance(buffer.type, MemRefType) for buffer in op.operands):
        rewriter.decline("not lowered: the rank of a buffer is not known")
        return None
    if all(map(_is_dense_device_buffer, op.operands)) and not (is_in_parallel(op) or is_small(op)):
        return rewriter.op(host.Memcpy, (), op.target, op.source, token=[]).results
    rank = len(op.source.shape)
    maps, iterators = [AffineMap.identity(rank)] * 2, [linalg.PARALLEL] * rank
    return linalg.generic(
        rewriter, [op.source], [op.target], maps, iterators, lambda _, elements: elements[:1]
    ).results


@register_pass("gpu-lower-copies")
class LowerCopies(Pass):
    """Turn each `memref.copy` into a `gpu.memcpy` if it is dense, and else into a linalg op."""

    def run(self, root: Op) -> None:
        apply_once(root, [lower_copy])

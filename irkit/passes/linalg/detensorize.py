"""Computes with scalars where a tensor of rank 0 is only a box to take a scalar out of.

    %boxed = linalg.fill ins(%i) outs(%empty)
    %next = linalg.generic ins(%boxed) outs(%empty) { addi(x, 1) }    ->    %j = arith.addi %i, %c1
    %j = tensor.extract %next[]

The counters and conditions of loops so become plain arithmetic, and not calls of kernels.
"""

from irkit.dialects import affine, linalg, tensor
from irkit.ir import Op, Value
from irkit.rewrite import Pass, Rewriter, apply_greedily, pattern, register_pass


@register_pass("linalg-detensorize")
class Detensorize(Pass):
    """Turn linalg ops on tensors of rank 0 into scalar arithmetic."""

    def run(self, root: Op) -> None:
        apply_greedily(root, [unbox])


@pattern(tensor.Extract)
def unbox(op: tensor.Extract, rewriter: Rewriter) -> Value | None:
    box = op.operands[0]
    if box.shape or op.enclosing(linalg.Structured):
        return None
    if fill := box.defined_by(linalg.Fill):
        return fill.inputs[0] if fill.inputs[0].type is op.result.type else None
    maker = box.defined_by(linalg.Generic)
    if not maker or maker.extents or not maker.parent:
        return None
    rewriter.block, rewriter.anchor = maker.parent, maker  # which may be outside a loop
    body = maker.regions[0].block
    elements = [
        rewriter.value(tensor.Extract, operand, affine.materialize_all(rewriter, map.results))
        if operand.type is not argument.type
        else operand
        for operand, map, argument in zip(maker.operands, maker.maps, body.arguments, strict=True)
    ]
    return rewriter.inline(body, elements)[box.index]

"""Replaces each `tf` op that is short for others by those, so later passes meet fewer kinds.

    %y = "tf.BiasAdd"(%x, %bias)    ->    %y = "tf.AddV2"(%x, %bias)

Each op's rule stands with its declaration.
"""

from collections.abc import Sequence

from irkit.dialects import tf
from irkit.dialects.tf.casts import fitted
from irkit.ir import Op, Value
from irkit.rewrite import Pass, Rewriter, apply_greedily, pattern, register_pass


@register_pass("tf-decompose")
class Decompose(Pass):
    """Rewrite composite TensorFlow ops as simpler ones."""

    def run(self, root: Op) -> None:
        apply_greedily(root, [decompose])


@pattern(tf.Composite)
def decompose(op: tf.Composite, rewriter: Rewriter) -> Sequence[Value] | None:
    if not op.can_decompose:
        rewriter.decline(f"'{op.name}' cannot be decomposed until more of its shapes are known")
        return None
    values = zip(op.decompose(rewriter), op.results, strict=True)
    return [fitted(rewriter, value, result.type) for value, result in values]

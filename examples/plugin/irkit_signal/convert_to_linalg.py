"""Lowers the signal dialect.

%y = signal.moving_sum %x over 3    ->    %y = linalg.generic ... ins(%x, %window) outs(%zeros)
"""

from collections.abc import Sequence

from irkit.ir import Op, Value
from irkit.rewrite import Pass, Rewriter, apply_once, pattern, register_pass
from irkit_signal.signal import MovingSum


@pattern(MovingSum)
def expand(op: MovingSum, rewriter: Rewriter) -> Sequence[Value]:
    return op.expand(rewriter)


@register_pass("convert-signal-to-linalg")
class ConvertSignalToLinalg(Pass):
    """Lower signal ops to linalg."""

    def run(self, root: Op) -> None:
        apply_once(root, [expand])

"""The meaning of calls."""

from irkit.dialects import func
from irkit.interpreter.arrays import Array
from irkit.interpreter.frame import Frame, semantics


@semantics(func.Call)
def call(op: func.Call, frame: Frame) -> list[Array]:
    callee = frame.machine.look_up(op, op.callee)
    if not isinstance(callee, func.Func) or not callee.body.blocks:
        raise ValueError(f"@{op.callee} has no body")
    return Frame(frame.machine).run(callee.body, frame.all(op.arguments))

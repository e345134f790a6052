"""The meaning of unstructured control flow."""

from irkit.dialects import cf
from irkit.interpreter.frame import Frame, failure, semantics


@semantics(cf.Assert, lanewise=True)
def check(op: cf.Assert, frame: Frame) -> None:
    if not frame[op.condition].all():
        raise failure(op, op.msg)

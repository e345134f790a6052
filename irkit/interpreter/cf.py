"""The meaning of unstructured control flow."""

from irkit.dialects import cf
from irkit.interpreter.arrays import Array
from irkit.interpreter.frame import Frame, failure, semantics
from irkit.ir import Block


@semantics(cf.Assert, lanewise=True)
def check(op: cf.Assert, frame: Frame) -> None:
    if not frame[op.condition].all():
        raise failure(op, op.msg)


@semantics(cf.Branch)
def branch(op: cf.Branch, frame: Frame) -> tuple[Block, list[Array]]:
    return op.target, frame.all(op.values)


@semantics(cf.ConditionalBranch)
def conditional_branch(op: cf.ConditionalBranch, frame: Frame) -> tuple[Block, list[Array]]:
    if frame[op.condition]:
        return op.true_target, frame.all(op.true_values)
    return op.false_target, frame.all(op.false_values)


@semantics(cf.Switch)
def switch(op: cf.Switch, frame: Frame) -> tuple[Block, list[Array]]:
    cases = op.case_values.array.ravel() if op.case_values else ()
    for case, target, values in zip(cases, op.case_targets, op.case_groups, strict=True):
        if frame[op.selector] == case:
            return target, frame.all(values)
    return op.default_target, frame.all(op.default_values)

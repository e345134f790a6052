"""Unstructured control flow."""

import itertools

from irkit.dialects.checks import check_types, types_of
from irkit.ir import (
    Attr,
    Block,
    Dialect,
    Op,
    Operand,
    Operands,
    OptionalAttr,
    Successor,
    Successors,
    Trait,
    Value,
    kinds,
)
from irkit.ir.constraints import Bool, Integer
from irkit.ir.elements import DenseAttr
from irkit.ir.types import i32

dialect = Dialect("cf")


@dialect.op("assert")
class Assert(Op):
    """Stops the program with a message unless the condition holds."""

    condition = Operand(Bool)
    msg = Attr(kinds.STRING)
    format = "$condition `,` $msg attr-dict"


@dialect.op("br", traits=(Trait.TERMINATOR, Trait.PURE))
class Branch(Op):
    """Goes on at another block, passing it its arguments."""

    values = Operands()
    target = Successor()
    format = "$target (`(` $values^ `:` type($values) `)`)? attr-dict"

    def verify(self) -> None:
        _check_jump(self, self.values, self.target)


@dialect.op("cond_br", traits=(Trait.TERMINATOR, Trait.PURE))
class ConditionalBranch(Op):
    """Goes on at one of two blocks."""

    condition = Operand(Bool)
    true_values = Operands()
    false_values = Operands()
    weights = OptionalAttr(kinds.dense_array(i32), key="branch_weights")
    true_target = Successor()
    false_target = Successor()
    format = (
        "$condition (`weights` `(` $weights^ `)`)? "
        "`,` $true_target (`(` $true_values^ `:` type($true_values) `)`)? "
        "`,` $false_target (`(` $false_values^ `:` type($false_values) `)`)? attr-dict"
    )

    def verify(self) -> None:
        _check_jump(self, self.true_values, self.true_target)
        _check_jump(self, self.false_values, self.false_target)


@dialect.op("switch", traits=(Trait.TERMINATOR, Trait.PURE))
class Switch(Op):
    """Goes on at the block of the case that equals the selector, or else at the default."""

    selector = Operand(Integer)
    default_values = Operands()
    case_operands = Operands()
    case_values = OptionalAttr(kinds.instance_of("dense<...>", DenseAttr))
    case_operand_segments = Attr(kinds.dense_array(i32))
    default_target = Successor()
    case_targets = Successors()
    format = "$selector `:` type($selector) `,` custom<SwitchTargets> attr-dict"

    @property
    def case_groups(self) -> list[tuple[Value, ...]]:
        """The values passed to the block of each case."""
        ends = itertools.accumulate(self.case_operand_segments, initial=0)
        return [self.case_operands[start:end] for start, end in itertools.pairwise(ends)]

    def verify(self) -> None:
        cases = self.case_values.type.size if self.case_values else 0
        if not cases == len(self.case_targets) == len(self.case_operand_segments):
            raise self.error("expects a value and a group of operands for each case")
        _check_jump(self, self.default_values, self.default_target)
        for values, target in zip(self.case_groups, self.case_targets, strict=True):
            _check_jump(self, values, target)


def _check_jump(op: Op, values: tuple[Value, ...], target: Block) -> None:
    check_types(op, "block arguments", values, types_of(target.arguments))

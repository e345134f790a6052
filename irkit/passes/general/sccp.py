"""Sparse conditional constant propagation, for scalars.

    %r = loop.for %i = ... iter_args(%a = %one) {        %r = loop.for ... {
      %b = arith.muli %a, %a : i32                 ->      loop.yield %one : i32
      loop.yield %b : i32                                }
    }                                                    return %one : i32
    return %r : i32

Unlike folding, it assumes that a value is constant and that a block never runs until it sees
otherwise. So it finds constants that go around loops, through branches and into private functions.
The control flow itself is left for `canonicalize` to remove.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeAlias, TypeVar

from irkit.dialects import arith, cf, func, loop
from irkit.ir import Block, Builder, Effect, Op, Trait, Value
from irkit.ir.attributes import FloatAttr, IntegerAttr
from irkit.ir.symbols import nearest_table, referenced_symbols, symbols_of
from irkit.passes.general.canonicalize import hoist_constants
from irkit.passes.general.fold import scalar_results
from irkit.rewrite import Pass, count, register_pass
from irkit.rewrite.drivers import erase_dead_inside

T = TypeVar("T")

Fact: TypeAlias = IntegerAttr | FloatAttr | None
"""The one constant that a value can be, or None if it varies. A value not yet reached has none."""


@register_pass("sccp")
class SCCP(Pass):
    """Replace the scalars that are constant on every path that can be taken."""

    def run(self, root: Op) -> None:
        for value, fact in _Propagation(root).in_order():
            if fact and value.users and not value.defined_by(arith.Constant):
                assert value.block
                b = Builder(value.block, value.block.first, value.block.terminator.location)
                value.replace_uses(arith.materialize(b, fact))
                count("replaced values")
        erase_dead_inside(root)
        hoist_constants(root)


class _Propagation:
    """Facts only ever move from unreached to constant to varying, so the order does not matter."""

    def __init__(self, root: Op) -> None:
        self.root = root
        self.facts: dict[Value, Fact] = {}
        self.reached: set[Block | None] = set()
        self.pending: list[Op] = []
        self.calls = _closed_functions(root)
        self.callees = {call: function for function, calls in self.calls.items() for call in calls}
        self.facts.update(dict.fromkeys(root.used_values()))
        self.enter_regions(root)
        while self.pending:
            op = self.pending.pop()
            if op.parent in self.reached and all(value in self.facts for value in op.operands):
                self.visit(op, [self.facts[value] for value in op.operands])

    def in_order(self) -> list[tuple[Value, Fact]]:
        values: list[Value] = []
        for op in self.root.walk():
            values += (a for region in op.regions for b in region.blocks for a in b.arguments)
            values += op.results if op is not self.root else ()
        return [(value, self.facts.get(value)) for value in values]

    def learn(self, values: Sequence[Value], facts: Iterable[Fact] | None = None) -> None:
        """Note that the values can be these; with no facts, that they can be anything."""
        for value, fact in zip(values, facts or [None] * len(values), strict=True):
            joined = fact if self.facts.get(value, fact) is fact else None
            if value not in self.facts or self.facts[value] is not joined:
                self.facts[value] = joined
                self.pending += value.users

    def enter(self, block: Block, facts: Iterable[Fact] | None = None) -> None:
        self.learn(block.arguments, facts)
        if block not in self.reached:
            self.reached.add(block)
            self.pending += reversed(list(block))

    def enter_regions(self, op: Op) -> None:
        for region in op.regions:
            if region.blocks:
                self.enter(region.block)

    def visit(self, op: Op, facts: list[Fact]) -> None:
        match op:
            case arith.Constant(value=IntegerAttr() | FloatAttr() as value):
                self.learn(op.results, [value])
            case arith.Select() if facts[0]:
                self.learn(op.results, [facts[1 if facts[0].value else 2]])
            case func.Func() if op in self.calls:
                pass  # it is entered by its calls
            case func.Call() if op in self.callees:
                self.enter(self.callees[op].body.block, facts)
            case loop.If():
                for region in _possible(facts[0], op.then_region, op.else_region):
                    if region.blocks:
                        self.enter(region.block)
            case loop.For():
                self.continue_for(op, facts[3:])
            case loop.While():
                self.enter(op.before.block, facts)
            case cf.Branch():
                self.enter(op.target, facts)
            case cf.ConditionalBranch():
                edges = (op.true_target, op.true_values), (op.false_target, op.false_values)
                for target, values in _possible(facts[0], *edges):
                    self.enter(target, [self.facts[value] for value in values])
            case _ if op.successors:
                for successor in op.successors:
                    self.enter(successor)
                self.learn(op.results)
            case _ if Trait.TERMINATOR in op.traits and not op.regions:
                self.leave(op.parent_op, op, facts)
            case _:
                self.enter_regions(op)
                known = [fact for fact in facts if fact]
                is_foldable = facts and len(known) == len(facts) and op.effect is Effect.NONE
                self.learn(op.results, scalar_results(op, known) if is_foldable else None)

    def continue_for(self, op: loop.For, carried: list[Fact]) -> None:
        self.enter(op.body.block, [None, *carried])
        self.learn(op.results, carried)

    def leave(self, owner: Op | None, terminator: Op, facts: list[Fact]) -> None:
        match owner:
            case func.Func() if isinstance(terminator, func.Return):
                for call in self.calls.get(owner, ()):
                    self.learn(call.results, facts)
            case _ if owner is self.root:
                pass
            case loop.If():
                self.learn(owner.results, facts)
            case loop.For():
                self.continue_for(owner, facts)
            case loop.While() if isinstance(terminator, loop.Condition):
                condition, *passed = facts
                if _may_be(condition, True):
                    self.enter(owner.after.block, passed)
                if _may_be(condition, False):
                    self.learn(owner.results, passed)
            case loop.While():
                self.enter(owner.before.block, facts)


def _may_be(condition: Fact, truth: bool) -> bool:
    return condition is None or bool(condition.value) == truth


def _possible(condition: Fact, if_true: T, if_false: T) -> list[T]:
    return [way for way, truth in ((if_true, True), (if_false, False)) if _may_be(condition, truth)]


def _closed_functions(root: Op) -> dict[func.Func, list[func.Call]]:
    """The private functions that nothing but calls refers to, each with those calls."""
    if Trait.SYMBOL_TABLE not in root.traits:
        return {}
    mentions, calls = Counter(referenced_symbols(root)), defaultdict(list)
    for call in root.walk(func.Call):
        if nearest_table(call) is root:
            calls[call.callee].append(call)
    return {
        op: calls[name]
        for name, op in symbols_of(root).items()
        if isinstance(op, func.Func) and op.sym_visibility == "private" and op.body.blocks
        if len(calls[name]) == mentions[name]
        if all(isinstance(b.last, func.Return) or b.terminator.successors for b in op.body.blocks)
    }

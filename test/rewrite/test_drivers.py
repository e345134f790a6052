"""The greedy driver and the passes on it: they end, scale, and depend on the IR alone."""

import random
import sys

import pytest

from irkit.dialects import arith
from irkit.interpreter.semantics_check import SemanticsCheck
from irkit.ir.diagnostics import listening
from irkit.rewrite import apply_greedily, pattern, run_pipeline
from irkit.syntax import parse_module, print_op
from irkit.syntax.limits import MAX_REGION_DEPTH


def random_program(seed, length):
    rng, values = random.Random(seed), ["%x", "%y"]
    lines = []
    for number in range(length):
        a, b = rng.choice(values[-4:]), rng.choice(values)
        name = rng.choice(["addi", "addi", "subi", "muli", "xori", "andi", "ori", "maxsi", "minui"])
        choices = [
            f"arith.constant {rng.choice([-1, 0, 1, 3])} : index",
            f"affine.apply affine_map<(a, b) -> (a * 2 - b + 1)>({a}, {b})",
            f"arith.{name} {a}, {b} : index",
        ]
        lines.append(f"%v{number} = {rng.choices(choices, [2, 1, 5])[0]}")
        values.append(f"%v{number}")
    results, types = ", ".join(values[-8:]), ", ".join(["index"] * 8)
    body = "\n".join([*lines, f"return {results} : {types}"])
    return f"func.func @f(%x: index, %y: index) -> ({types}) {{\n{body}\n}}"


@pytest.mark.parametrize("seed", range(30))
def test_canonicalize_keeps_values_reaches_a_fixed_point_and_ignores_use_order(seed):
    module, shuffled = (parse_module(random_program(seed, 40)) for _ in range(2))
    for value in (operand for op in shuffled.walk() for operand in op.operands):
        value.users = dict(random.Random(seed).sample(list(value.users.items()), len(value.users)))
    run_pipeline(module, "cse,canonicalize", instrumentations=[SemanticsCheck(module)])
    run_pipeline(shuffled, "cse,canonicalize")
    assert print_op(shuffled) == print_op(module)
    run_pipeline(shuffled, "canonicalize")
    assert print_op(shuffled) == print_op(module)


def test_patterns_that_undo_each_other_are_stopped():
    @pattern(arith.AddI)
    def swap(op, rewriter):
        return rewriter.value(arith.AddI, op.rhs, op.lhs)

    remarks = []
    with listening(remarks.append):
        apply_greedily(parse_module(random_program(0, 40)), [swap])
    assert [remark.message for remark in remarks] == ["patterns did not reach a fixed point"]


CHAINS = {
    "identities": "arith.muli {last}, %one",
    "merged constants": "arith.addi %one, {last}",
    "nothing to do": "arith.muli {last}, %x",
    "duplicates": "arith.xori %x, %one",
}


def calls_to_simplify(link, length):
    lines = [f"%v{i + 1} = {link.format(last=f'%v{i}')} : i32" for i in range(length)]
    module = parse_module(f"""
        func.func @f(%x: i32, %v0: i32) -> i32 {{
          %one = arith.constant 1 : i32
          {" ".join(lines)}
          return %v{length} : i32
        }}""")
    events = []
    sys.setprofile(lambda *_: events.append(None))
    try:
        run_pipeline(module, "canonicalize,cse")
    finally:
        sys.setprofile(None)
    return len(events)


@pytest.mark.parametrize("chain", CHAINS)
def test_work_grows_linearly_along_a_chain(chain):
    calls_to_simplify(CHAINS[chain], 2)  # imports the passes
    assert calls_to_simplify(CHAINS[chain], 2000) < 11 * calls_to_simplify(CHAINS[chain], 200)


def test_the_deepest_nest_that_parses_can_be_simplified_and_run():
    depth = MAX_REGION_DEPTH - 2
    opening = "".join(f"%r{level} = loop.if %c -> i32 {{\n" for level in range(depth))
    closing = "".join(
        f"loop.yield %r{level + 1} : i32 }} else {{ loop.yield %x : i32 }}\n"
        for level in reversed(range(depth))
    )
    module = parse_module(f"""
        func.func @f(%c: i1, %x: i32) -> i32 {{
          {opening} %r{depth} = arith.subi %x, %x : i32 {closing}
          return %r0 : i32
        }}""")
    run_pipeline(module, "sccp,cse,canonicalize,inline", instrumentations=[SemanticsCheck(module)])
    assert not module.walk(arith.SubI)

"""Loops and branches. Values that leave a region are assigned to variables declared before it."""

from collections.abc import Iterator
from contextlib import contextmanager

from irkit.codegen.c.types import INDEX, c_type
from irkit.codegen.c.writer import Writer, emits
from irkit.dialects import arith, loop
from irkit.ir import Value, VectorType
from irkit.ir.types import index

# What a tile needs beside its accumulators, for the factors.
SPARE_REGISTERS = 4


@contextmanager
def counting(w: Writer, counter: Value, lower: Value, upper: Value, step: Value) -> Iterator[None]:
    """Counters are 64 bits wide, so that the last step past a narrower bound cannot overflow."""
    name, type = w.fresh_name("k"), w.held_type(counter.type)
    wide = type if counter.type is index else INDEX
    advance = f"{name}++" if w[step] == "1" else f"{name} += {w[step]}"
    with w.braces(f"for ({wide} {name} = {w[lower]}; {name} < {w[upper]}; {advance})"):
        w.bind(counter, name if type == wide else w.temporary(type, f"({type}){name}"))
        yield


@contextmanager
def _counting_unsigned(
    w: Writer, counter: Value, lower: Value, upper: Value, step: Value
) -> Iterator[None]:
    name, type = w.fresh_name("k"), c_type(counter.type)
    start, end, stride = (f"({type.unsigned}){w[bound]}" for bound in (lower, upper, step))
    with w.braces(f"for (u64 {name} = {start}; {name} < {end}; {name} += {stride})"):
        w.define(counter, f"({type}){name}")
        yield


def _sums_blocks_of_a_crowded_tile(op: loop.For, registers: int) -> bool:
    """Whether it adds up the results of an inner loop, and the accumulators of both nearly fit the
    registers. GCC then tries to hold all, and may spill one of the inner loop's."""
    updates = (each.sole_user for each in op.carried)
    return 0 <= registers - 2 * len(op.inits) <= SPARE_REGISTERS and all(
        isinstance(each, arith.AddF)
        and isinstance(each.result.type, VectorType)
        and each.rhs.defined_by(loop.For)
        for each in updates
    )


@emits(loop.For)
def emit_for(w: Writer, op: loop.For) -> None:
    waits_in_memory = _sums_blocks_of_a_crowded_tile(op, w.unit.target.registers)
    emit_counted_loop(w, op, storage="volatile " if waits_in_memory else "")


def emit_counted_loop(w: Writer, op: loop.For, pragma: str = "", storage: str = "") -> None:
    counter, *carried = op.body.block.arguments
    variables = w.declare_mutable(carried, "acc", op.inits, storage)
    if pragma:
        w.line(f"#pragma {pragma}")
    with (_counting_unsigned if op.unsigned else counting)(w, counter, op.lower, op.upper, op.step):
        w.assign(variables, w.emit_block(op.body.block).operands)
        w.poll(op)
    w.alias(op.outputs, carried)


@emits(loop.If)
def emit_if(w: Writer, op: loop.If) -> None:
    variables = w.declare_mutable(op.outputs, "v")
    with w.braces(f"if ({w[op.condition]})"):
        w.assign(variables, w.emit_block(op.then_region.block).operands)
    if op.else_region.blocks:
        with w.braces("else"):
            w.assign(variables, w.emit_block(op.else_region.block).operands)


@emits(loop.While)
def emit_while(w: Writer, op: loop.While) -> None:
    carried = w.declare_mutable(op.before.block.arguments, "acc", op.inits)
    results = w.declare_mutable(op.outputs, "v")
    with w.braces("for (;;)"):
        condition, *passed = w.emit_block(op.before.block).operands
        with w.braces(f"if (!{w[condition]})"):
            w.assign(results, passed)
            w.line("break;")
        w.alias(op.after.block.arguments, passed)
        w.assign(carried, w.emit_block(op.after.block).operands)
        w.poll(op)

"""Loops and branches. Values that leave a region are assigned to variables declared before it."""

from contextlib import ExitStack

from irkit.codegen.c.indices import index_operand
from irkit.codegen.c.types import INDEX, UnsupportedError, c_type
from irkit.codegen.c.writer import Escape, Writer, emits
from irkit.dialects import conventions, loop
from irkit.ir import Value
from irkit.ir.affine import ceildiv
from irkit.ir.types import index


def _counting(w: Writer, counter: Value, lower: Value, upper: Value, step: Value) -> str:
    """Counters are 64 bits wide, so that the last step past a narrower bound cannot overflow."""
    name, type = w.fresh_name("k"), w.held_type(counter.type)
    wide = type if counter.type is index else INDEX
    w.bind(counter, name if type == wide else f"(({type}){name})")
    advance = f"{name}++" if w[step] == "1" else f"{name} += {w[step]}"
    return f"for ({wide} {name} = {w[lower]}; {name} < {w[upper]}; {advance})"


def _counting_unsigned(w: Writer, counter: Value, lower: Value, upper: Value, step: Value) -> str:
    name, type = w.fresh_name("k"), c_type(counter.type)
    w.bind(counter, f"(({type}){name})")
    start, end, stride = (f"({type.unsigned}){w[bound]}" for bound in (lower, upper, step))
    return f"for (u64 {name} = {start}; {name} < {end}; {name} += {stride})"


def _taking_tasks(w: Writer, op: loop.For) -> str:
    assert op.parent
    w.bind(op.body.block.arguments[0], task := w.fresh_name("k"))
    own = w[op.parent.arguments[0]]
    return f"FOR_TASKS({task}, {w[op.lower]}, {w[op.upper]}, {w.task_runs[op]}, {own})"


@emits(loop.For)
def emit_for(w: Writer, op: loop.For, pragma: str = "") -> None:
    counter, *carried = op.body.block.arguments
    variables = w.declare_mutable(carried, "acc", op.inits)
    counting = _counting_unsigned if op.unsigned else _counting
    bounds = op.lower, op.upper, op.step
    if pragma:
        w.line(f"#pragma {pragma}")
    with w.braces(_taking_tasks(w, op) if op in w.task_runs else counting(w, counter, *bounds)):
        w.assign(variables, w.emit_block(op.body.block).operands)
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


@emits(loop.Parallel)
def emit_parallel(w: Writer, op: loop.Parallel) -> None:
    if op.inits:
        raise UnsupportedError("it has reductions")
    if w.in_parallel or w.unit.target.threads == 1:
        with _nest(w, op):
            w.emit_block(op.body.block)
        return
    w.definitions.include("parallel.h")
    _declare_task_runs(w, op)
    w.line(f"PARALLEL_FOR({len(op.lower)}, {w.unit.target.threads}, {_iterations(w, op)})")
    # Control cannot leave an OpenMP loop, so a failure skips the rest of its iteration only.
    label = w.fresh_name("next")
    outer, inner = w.escape, Escape(f"goto {label};")
    w.escape, w.in_parallel = inner, True
    with _nest(w, op):
        w.emit_block(op.body.block)
        if inner.is_used:
            w.line(f"{label}:;")
    w.escape, w.in_parallel = outer, False
    if inner.is_used:
        w.fail_if("__atomic_load_n(&context->error.status, __ATOMIC_RELAXED)")


def _declare_task_runs(w: Writer, op: loop.Parallel) -> None:
    """Marked loops of any other form than `plan-memory` gives them are printed as plain loops."""
    (lower, count, step), *more = op.ranges
    if more or (lower, step) != (0, 1) or not isinstance(count, int) or count < 1:
        return
    for inner in op.body.block:
        if isinstance(inner, loop.For) and conventions.TASKS in inner.attributes:
            is_plain = not inner.inits and not inner.unsigned and inner.lower.type is index
            if is_plain and w.index(inner.step) == 1:
                w.definitions.include("runs.h")
                w.task_runs[inner] = w.fresh_name("runs")
                w.line(f"TASK_RUNS({w.task_runs[inner]}, {count})")


def _iterations(w: Writer, op: loop.Parallel) -> str:
    known, factors = 1, []
    for lower, upper, step in zip(op.lower, op.upper, op.step, strict=True):
        span, stride = w.index(upper) - w.index(lower), w.index(step)
        if isinstance(span, int) and isinstance(stride, int) and stride > 0:
            known *= ceildiv(span, stride)
        else:
            padded = index_operand(w.definitions, span + stride - 1)
            factors.append(padded if stride == 1 else f"({padded} / {w[step]})")
    return " * ".join([*factors, str(known)]).removesuffix(" * 1")


def _nest(w: Writer, op: loop.Parallel) -> ExitStack:
    loops = ExitStack()
    for bounds in zip(op.body.block.arguments, op.lower, op.upper, op.step, strict=True):
        loops.enter_context(w.braces(_counting(w, *bounds)))
    return loops

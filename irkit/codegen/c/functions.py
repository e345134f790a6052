"""Each `func.func` as a static C function.

A memref is passed as a pointer and its unknown sizes and strides, and results leave through
pointers. A function that can fail returns false, with the cause recorded in the context.
"""

from dataclasses import dataclass

from irkit.codegen.c.buffers import count_unknowns
from irkit.codegen.c.ops.cf import emit_region
from irkit.codegen.c.text import comment, wrapped
from irkit.codegen.c.timers import timer_name
from irkit.codegen.c.types import c_type, stored_type
from irkit.codegen.c.unit import Unit
from irkit.codegen.c.writer import Variable, Writer, blaming
from irkit.dialects import conventions, func
from irkit.ir import MemRefType, Type


@dataclass(frozen=True)
class CFunction:
    prototype: str
    definition: str


def emit_function(unit: Unit, function: func.Func) -> CFunction:
    summary, w = unit.summaries[function.sym_name], Writer(unit, function)
    with blaming(function):
        arguments = [
            each
            for argument in function.arguments
            for each in w.variables_for(argument, "arg", argument.index not in summary.written)
        ]
        results = [
            Variable(f"{part}{'' if part.endswith('*') else ' '}*", w.fresh_name("result"))
            for type in function.function_type.results
            for part in _part_types(type)
        ]
    if conventions.TIMED in function.attributes:
        w.definitions.include("timers.h")
        w.line(f"TIMED({timer_name(unit.names[function.sym_name])});")
    returned = emit_region(w, function.body)
    parts = [part for value in returned for part in w.parts_of(value)]
    for result, part in zip(results, parts, strict=True):
        w.line(f"*{result.name} = {part};")
    if summary.can_fail:
        w.line("return true;")
    head = _head(unit, function, [*arguments, *results])
    description = comment(", ".join(conventions.nodes_of(function)))
    definition = [*description, f"{head} {{", w.finish(arguments), "}"]
    if conventions.TIMED in function.attributes:
        definition.insert(0, f"irkit_timer {timer_name(unit.names[function.sym_name])};")
    return CFunction(f"{head};", "\n".join(definition))


def _part_types(type: Type) -> list[str]:
    if isinstance(type, MemRefType):
        return [f"{stored_type(type.element)} *", *["i64"] * count_unknowns(type)]
    return [str(c_type(type))]


def _head(unit: Unit, function: func.Func, variables: list[Variable]) -> str:
    summary, is_kernel = unit.summaries[function.sym_name], conventions.is_kernel(function)
    parameters = ["irkit_context *context"] if summary.uses_context else []
    for each in variables:
        is_restricted = is_kernel and each.type.endswith("*")
        parameters.append(f"{each.type}restrict {each.name}" if is_restricted else str(each))
    # Kernels are shared between layers, and a copy at each call would only slow the C compiler.
    attributes = "__attribute__((noinline))\n" if is_kernel else ""
    result, name = "bool" if summary.can_fail else "void", unit.names[function.sym_name]
    return attributes + wrapped(f"static {result} {name}({', '.join(parameters) or 'void'})")

"""Calling a public function on the `irkit_tensor`s that an entry point is given."""

from collections.abc import Iterator

from irkit.codegen.c.text import wrapped
from irkit.codegen.c.types import c_type, stored_type
from irkit.codegen.c.unit import Unit
from irkit.dialects import conventions, func
from irkit.ir import DYNAMIC, MemRefType, Type
from irkit.ir.elements import ElementsAttr


def descriptors_of(function: func.Func) -> Iterator[tuple[str | None, Type]]:
    """Where each argument comes from, and then where each result goes. The workspace has none."""
    inputs, outputs = 0, len(function.function_type.results)
    for position, type in enumerate(function.function_type.inputs):
        attributes = function.argument_attributes(position)
        if conventions.WORKSPACE in attributes:
            yield None, type
        elif conventions.RESULT in attributes:
            yield f"outputs[{outputs}]", type
            outputs += 1
        else:
            yield f"inputs[{inputs}]", type
            inputs += 1
    yield from ((f"outputs[{i}]", type) for i, type in enumerate(function.function_type.results))


def call_with_descriptors(unit: Unit, function: func.Func, workspace: str) -> list[str]:
    """A buffer that the function returns is described to the caller, and stays in the context."""
    descriptors, count = list(descriptors_of(function)), len(function.function_type.inputs)
    arguments = ["context"] if unit.summaries[function.sym_name].uses_context else []
    for where, type in descriptors[:count]:
        data = f"{where}.data" if where else workspace
        if isinstance(type, MemRefType):
            arguments += [f"({stored_type(type.element)} *){data}", *_open_sizes(where, type)]
        else:
            arguments.append(f"*(const {stored_type(type)} *){data}")
    before, after = [], []
    for position, (where, type) in enumerate(descriptors[count:]):
        if not isinstance(type, MemRefType):
            arguments.append(f"({c_type(type)} *){where}.data")
            continue
        before.append(f"  {stored_type(type.element)} *result{position} = NULL;")
        arguments += [f"&result{position}", *(f"&{size}" for size in _open_sizes(where, type))]
        after.append(f"  {where}.data = result{position};")
        known = ((axis, size) for axis, size in enumerate(type.shape) if size != DYNAMIC)
        after += (f"  {where}.sizes[{axis}] = {size};" for axis, size in known)
    return [*before, wrapped(f"  {unit.names[function.sym_name]}({', '.join(arguments)});"), *after]


def _open_sizes(where: str | None, type: MemRefType) -> list[str]:
    return [f"{where}.sizes[{axis}]" for axis, size in enumerate(type.shape) if size == DYNAMIC]


def initial_state(function: func.Func) -> list[ElementsAttr]:
    """What the first call takes for the variables that the function writes."""
    found = (each.as_dict().get(conventions.STATE) for each in function.arg_attrs)
    return [value for value in found if isinstance(value, ElementsAttr)]

"""The ways to make a module smaller. None need keep its meaning, or even keep it valid.

An edit lists changes that it could make to a module. The search makes any run of them at once, so
a change does nothing if an earlier one has taken its op away.
"""

from collections.abc import Callable, Sequence
from functools import partial

from irkit.dialects import func
from irkit.ir import Block, Op, Trait, Value
from irkit.ir.elements import DenseAttr, ElementsAttr
from irkit.ir.symbols import referenced_symbols, symbol_name
from irkit.passes.general.inline import Inline

Change = Callable[[], object]
Edit = Callable[[Op], Sequence[Change]]


def _ops(module: Op) -> list[Op]:
    """Users come before what they use, so that a run of ops leaves nothing behind."""
    return [op for op in reversed(module.walk()[1:]) if Trait.TERMINATOR not in op.traits]


def _open_functions(module: Op) -> list[func.Func]:
    """Those whose signature may change, since nothing calls them."""
    called = set(referenced_symbols(module))
    functions = (each for each in module.walk(func.Func) if each.sym_name not in called)
    return [each for each in functions if each.body.blocks and isinstance(_end(each), func.Return)]


def _end(function: func.Func) -> Op:
    return function.body.blocks[-1].terminator


def _set_results(function: func.Func, values: Sequence[Value]) -> None:
    attributes = {v: function.result_attributes(i) for i, v in enumerate(_end(function).operands)}
    function.res_attrs = func.dictionaries([attributes.get(value, {}) for value in values])
    _end(function).set_operands(values)
    function.update_type()


def erase_symbols(module: Op) -> Sequence[Change]:
    used = set(referenced_symbols(module))
    symbols = (op for op in _ops(module) if Trait.SYMBOL in op.traits)
    return [op.erase for op in symbols if symbol_name(op) not in used]


def cut_ops(module: Op) -> Sequence[Change]:
    """The function takes what an op gave, and returns what only that op used."""
    functions = _open_functions(module)

    def cut(op: Op, function: func.Func) -> None:
        if op.enclosing(func.Func) is not function:
            return
        needed = op.used_values()
        _set_results(function, [v for v in _end(function).operands if v not in op.results])
        for result in op.results:
            if result.users:
                result.replace_uses(function.add_argument(result.type, {}))
        op.erase()
        computed = (value for value in needed if isinstance(value.owner, Op))
        orphans = [v for v in computed if not v.users and v.block is _end(function).parent]
        _set_results(function, [*_end(function).operands, *orphans])

    return [partial(cut, op, function) for function in functions for op in _ops(function)]


def bypass_ops(module: Op) -> Sequence[Change]:
    """The users of an op get one of its operands, of the same type."""

    def bypass(op: Op) -> None:
        operands = {value.type: value for value in reversed(op.operands)}
        if op.parent and all(each.type in operands or not each.users for each in op.results):
            op.replace_with([operands.get(each.type, each) for each in op.results])

    return [partial(bypass, op) for op in _ops(module) if Trait.SYMBOL not in op.traits]


def unwrap_regions(module: Op) -> Sequence[Change]:
    """The ops inside a loop or a branch take its place. The function takes what they lack."""

    def unwrap(op: Op, block: Block, function: func.Func) -> None:
        if not op.parent or op.enclosing(func.Func) is not function:
            return
        for inner in block.without_terminator():
            op.parent.insert(inner, before=op)
        yielded = {value.type: value for value in block.terminator.operands}
        for value in (*op.results, *block.arguments):
            if value.users:
                known = yielded.get(value.type) if value.owner is op else None
                value.replace_uses(known or function.add_argument(value.type, {}))
        op.erase()

    return [
        partial(unwrap, op, region.block, function)
        for function in _open_functions(module)
        for op in _ops(function)
        for region in op.regions
        if len(region.blocks) == 1 and region.block.last
    ]


def inline_calls(module: Op) -> Sequence[Change]:
    return [partial(Inline().run, module)] if module.walk(func.Call) else []


def drop_results(module: Op) -> Sequence[Change]:
    def drop(function: func.Func, value: Value) -> None:
        _set_results(function, [each for each in _end(function).operands if each is not value])

    functions = _open_functions(module)
    return [partial(drop, each, value) for each in functions for value in _end(each).operands]


def drop_arguments(module: Op) -> Sequence[Change]:
    def drop(function: func.Func, argument: Value) -> None:
        kept = (each for each in function.arguments if each is not argument)
        function.arg_attrs = func.dictionaries(
            [function.argument_attributes(v.index) for v in kept]
        )
        function.body.block.erase_argument(argument)
        function.update_type()

    arguments = ((each, value) for each in _open_functions(module) for value in each.arguments)
    return [partial(drop, function, value) for function, value in arguments if not value.users]


def flatten_constants(module: Op) -> Sequence[Change]:
    """Every element of an array becomes its first."""

    def flatten(op: Op, name: str, array: ElementsAttr) -> None:
        op.attributes[name] = DenseAttr(array.type, array.array.flat[:1].tobytes())

    return [
        partial(flatten, op, name, value)
        for op in module.walk()
        for name, value in op.attributes.items()
        if isinstance(value, ElementsAttr) and not (isinstance(value, DenseAttr) and value.is_splat)
    ]


def drop_attributes(module: Op) -> Sequence[Change]:
    """Those with a dialect's prefix, which no op needs."""
    found = ((op, name) for op in module.walk() for name in op.attributes)
    return [partial(op.attributes.pop, name) for op, name in found if "." in name]


# The earlier ones remove the most, and so make each later run of the command quicker.
EDITS: Sequence[Edit] = (
    erase_symbols,
    flatten_constants,
    cut_ops,
    bypass_ops,
    unwrap_regions,
    inline_calls,
    drop_results,
    drop_arguments,
    drop_attributes,
)

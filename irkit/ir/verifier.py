"""Checks that IR is well formed: declared structure, dominance, terminators and symbols."""

from collections.abc import Hashable, Mapping

from irkit.ir.core import Block, Op, Region, Value
from irkit.ir.diagnostics import CompileError, Diagnostic
from irkit.ir.dominance import immediate_dominators
from irkit.ir.symbols import symbol_name, symbols_of
from irkit.ir.traits import Trait


def verify(root: Op) -> None:
    """Raise a `CompileError` at the first op in or under `root` that breaks a rule."""
    ops = root.walk()
    # An op's own rules may look at its neighbours, so all must have their declared form first.
    checked = set()
    for op in ops:
        if (signature := _signature(op)) not in checked:
            op.declaration.verify(op)
            checked.add(signature)
    _verify_scopes(root, {value for value in root.used_values() if root.parent})
    for op in ops:
        op.verify()
    outer = next((op for op in root.ancestors() if Trait.SYMBOL_TABLE in op.traits), None)
    _verify_symbols(root, symbols_of(outer) if outer else {})


def _signature(op: Op) -> Hashable:
    """All that a declaration's checks look at. Most ops of a module share it with another."""
    types = [value.type for value in op.operands + op.results]
    counts = len(op.results), len(op.regions), len(op.successors)
    return type(op), counts, *types, *op.attributes.items()


def _verify_scopes(op: Op, visible: set[Value]) -> None:
    for position, operand in enumerate(op.operands):
        if operand not in visible:
            raise _invisible_operand(op, position)
    for region in op.regions:
        if Trait.SINGLE_BLOCK in op.traits and len(region.blocks) > 1:
            raise op.error("expects a region with at most one block")
        for block in region.blocks:
            _verify_terminator(op, block)
        _verify_region(region, set() if Trait.ISOLATED in op.traits else visible)


def _verify_region(region: Region, visible: set[Value]) -> None:
    dominators = immediate_dominators(region) if len(region.blocks) > 1 else {}
    # The ops in one block of an unknown op may be the nodes of a graph, in any order.
    is_graph = region.parent and Trait.UNREGISTERED in region.parent.traits and not dominators
    for block in region.blocks:
        added = [value for other in _earlier_blocks(block, dominators) for value in _defined(other)]
        added += _defined(block) if is_graph else block.arguments
        visible.update(added)
        for op in block:
            _verify_scopes(op, visible)
            visible.update(op.results)
            added += op.results
        visible.difference_update(added)


def _earlier_blocks(block: Block, dominators: Mapping[Block, Block | None]) -> list[Block]:
    if block not in dominators:  # code that never runs may use any value
        return [other for other in dominators if other is not block]
    chain = [block]
    while parent := dominators[chain[-1]]:
        chain.append(parent)
    return chain[1:]


def _defined(block: Block) -> list[Value]:
    return [*block.arguments, *(result for op in block for result in op.results)]


def _invisible_operand(op: Op, position: int) -> CompileError:
    value = op.operands[position]
    isolated = next((outer for outer in op.ancestors() if Trait.ISOLATED in outer.traits), None)
    if isolated and value.block and not isolated.encloses(value):
        return op.error(f"uses a value defined outside the enclosing '{isolated.name}'")
    definer = value.defined_by(Op)
    notes = [Diagnostic("note", "operand defined here", definer.location)] if definer else []
    return CompileError(f"operand #{position} does not dominate this use", op.location, notes)


def _verify_terminator(owner: Op, block: Block) -> None:
    for op in block:
        if op.next and (Trait.TERMINATOR in op.traits or op.successors):
            raise op.error("must be the last operation in its block")
        for successor in op.successors:
            if not block.parent or successor.parent is not block.parent:
                raise op.error("branches to a block of another region")
            if successor is block.parent.block:
                raise op.error("branches to the entry block")
    if Trait.NO_TERMINATOR in owner.traits or Trait.UNREGISTERED in owner.traits:
        return
    if not block.last:
        raise owner.error("has an empty block, where a terminator is required")
    if block.last.traits.isdisjoint((Trait.TERMINATOR, Trait.UNREGISTERED)):
        raise CompileError(
            f"block with no terminator, has '{block.last.name}'", block.last.location
        )


def _verify_symbols(op: Op, symbols: Mapping[str, Op]) -> None:
    op.verify_symbol_uses(symbols)
    if not op.regions:
        return
    if Trait.SYMBOL_TABLE in op.traits:
        symbols = _distinct_symbols(op)
    for child in op.children():
        _verify_symbols(child, symbols)


def _distinct_symbols(table: Op) -> dict[str, Op]:
    symbols: dict[str, Op] = {}
    for op in table.children():
        name = symbol_name(op)
        if name is not None and symbols.setdefault(name, op) is not op:
            note = Diagnostic("note", "see existing symbol definition here", symbols[name].location)
            raise CompileError(f"redefinition of symbol named '{name}'", op.location, [note])
    return symbols

"""Values inside a loop or a launch that could as well be computed before it."""

from irkit.dialects import memref
from irkit.dialects.gpu import device
from irkit.ir import Builder, Effect, Op, Trait, Value


def has_one_size(allocation: memref.Allocation, outer: Op) -> bool:
    return all(is_invariant(size, outer) for size in allocation.dynamic_sizes)


def is_invariant(value: Value, outer: Op) -> bool:
    """Whether `value` is, or could be, computed before `outer`."""
    return _ops_behind(value, outer) is not None


def hoist(value: Value, outer: Op) -> None:
    """Move what computes an invariant value out of `outer`."""
    needed = _ops_behind(value, outer)
    assert needed is not None, "the value is not invariant"
    for op in outer.walk() if needed else ():
        if op in needed:
            Builder.before(outer).insert(op)


def _ops_behind(value: Value, outer: Op) -> set[Op] | None:
    found: set[Op] = set()
    pending = [value]
    while pending:
        if not outer.encloses(value := pending.pop()) or value.owner in found:
            continue
        op = value.defined_by(Op)
        if not op or op.regions or op.effect is not Effect.NONE or Trait.MAY_TRAP in op.traits:
            return None
        if isinstance(op, device.Query):
            return None
        found.add(op)
        pending += op.operands
    return found

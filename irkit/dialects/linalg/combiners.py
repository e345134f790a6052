"""Recognising reductions that may be reordered, and so vectorized, blocked or split."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

from irkit.dialects import arith
from irkit.dialects.linalg.structured import Structured
from irkit.ir import Op, Type, Value
from irkit.ir.types import byte_width, i1


@dataclass(frozen=True)
class Combiner:
    """An associative and commutative op."""

    op: type[Op]
    kind: str  # its name in `vector.reduction`
    neutral: Callable[[Type], float]


def _sign_bit(type: Type) -> int:
    return 1 if type is i1 else 1 << (8 * byte_width(type) - 1)


COMBINERS = {
    combiner.op: combiner
    for combiner in (
        Combiner(arith.AddF, "add", lambda type: 0.0),
        Combiner(arith.MulF, "mul", lambda type: 1.0),
        Combiner(arith.MaximumF, "maximumf", lambda type: -math.inf),
        Combiner(arith.MinimumF, "minimumf", lambda type: math.inf),
        Combiner(arith.MaxNumF, "maxnumf", lambda type: math.nan),
        Combiner(arith.MinNumF, "minnumf", lambda type: math.nan),
        Combiner(arith.AddI, "add", lambda type: 0),
        Combiner(arith.MulI, "mul", lambda type: 1),
        Combiner(arith.MaxSI, "maxsi", lambda type: -_sign_bit(type)),
        Combiner(arith.MinSI, "minsi", lambda type: _sign_bit(type) - 1),
        Combiner(arith.MaxUI, "maxui", lambda type: 0),
        Combiner(arith.MinUI, "minui", lambda type: -1),
        Combiner(arith.AndI, "and", lambda type: -1),
        Combiner(arith.OrI, "or", lambda type: 0),
        Combiner(arith.XOrI, "xor", lambda type: 0),
    )
}


def combining_op(kind: str, *, on_floats: bool) -> type[Op] | None:
    """The op that `vector.reduction` and `gpu.all_reduce` mean by a name, if it fits the type."""
    named = (op for op, combiner in COMBINERS.items() if combiner.kind == kind)
    return next((op for op in named if issubclass(op, arith.FloatBinary) == on_floats), None)


@dataclass(frozen=True)
class Reduction:
    """An output that is updated as `output = combiner(output, term)`."""

    combiner: Combiner
    term: Value
    update: Op

    @property
    def factors(self) -> tuple[Value, Value] | None:
        """The two values multiplied, if this is a floating-point sum of products."""
        product = self.term.defined_by(arith.MulF)
        is_local = product and product.parent is self.update.parent
        if product and is_local and self.combiner.op is arith.AddF:
            return product.lhs, product.rhs
        return None


def find_reduction(op: Structured, output: int = 0) -> Reduction | None:
    block = op.body.block
    total, updated = block.arguments[len(op.inputs) + output], block.terminator.operands[output]
    update = updated.defined_by(Op)
    if not update or type(update) not in COMBINERS:
        return None
    if total.users != {update: 1} or updated.users != {block.terminator: 1}:
        return None
    term = next(operand for operand in update.operands if operand is not total)
    return Reduction(COMBINERS[type(update)], term, update)


def is_reorderable(op: Structured) -> bool:
    """Whether the terms of every output may be combined in any order."""
    return all(find_reduction(op, output) for output in range(len(op.outputs)))

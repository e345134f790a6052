"""No op gives a number outside the bounds that `gpu-narrow-indices` relies on."""

import itertools

import numpy as np
import pytest
from elementwise_ops import kinds_of
from lowered_code import interpreted, mapping

from irkit.analysis.interval_arithmetic import Interval
from irkit.dialects import affine, arith, memref
from irkit.ir import Trait
from irkit.ir.affine import ceildiv, variable
from irkit.ir.elements import dtype_of
from irkit.ir.types import i8, i32, index
from irkit.passes.gpu.analyses.intervals import Intervals

BOUNDS = [(-128, -126), (-4, 3), (0, 5), (1, 3), (6, 9), (125, 127)]


def computed(b, x, y, can_divide):
    for op in kinds_of(arith.IntegerBinary):
        if op.name.startswith("arith.") and (can_divide or Trait.MAY_TRAP not in op.traits):
            yield b.value(op, x, y)
    yield b.value(arith.Select, b.value(arith.CmpI, x, y, predicate="ult"), x, y)
    if x.type is index:
        yield from (b.value(op, x, result=i8) for op in (arith.IndexCast, arith.IndexCastUI))
        u, v = variable(x), variable(y)
        exprs = [(u - 3 * v) // 4, (u + v) % 7, ceildiv(u, 3) - v % 200]
        yield from (affine.materialize(b, expr) for expr in exprs)
        map, values = affine.as_map([u, 2 - v])
        yield from (b.value(op, values, map=map) for op in (affine.Min, affine.Max))
    else:
        yield from (b.value(op, x, result=i32) for op in (arith.ExtSI, arith.ExtUI))


@pytest.mark.parametrize("type", [i8, index], ids=str)
@pytest.mark.parametrize("right", BOUNDS, ids=str)
def test_results_lie_within_their_bounds(type, right):
    for left in BOUNDS:
        pairs = itertools.product(*(range(low, high + 1) for low, high in (left, right)))
        xs, ys = np.array(list(pairs), dtype_of(type)).T
        module = mapping([type, type], len(xs), 0, lambda *a, ys=ys: [*computed(*a, ys.all())])
        given = [load.result for load in module.walk(memref.Load)]
        known = dict(zip(given, (Interval(*left), Interval(*right)), strict=True))
        bounds = Intervals(module.children()[0], known)
        for store, got in zip(
            module.walk(memref.Store), interpreted(module, [xs, ys]), strict=True
        ):
            assert Interval(int(got.min()), int(got.max())) in bounds[store.value], (
                store.value.owner
            )

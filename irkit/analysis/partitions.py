"""Whether the iterations of some loops each update a tile of their own, and together the whole."""

from __future__ import annotations

from collections.abc import Sequence

from irkit.analysis.divisibility import divisor_of
from irkit.dialects import affine, arith, loop, tensor
from irkit.dialects.shapes import is_update_of, sizes_of
from irkit.ir import Builder, Expr, Op, Value
from irkit.ir.affine import as_variable, ceildiv, variable


def tile_of_partition(outer: loop.For | loop.Forall, position: int) -> tensor.ExtractSlice | None:
    """The slice that a nest of loops updates of one of its initial values, if each element of that
    is in the slice just once."""
    loops, carried = [outer], outer.carried[position]
    while isinstance(inner := carried.sole_user, loop.For | loop.Forall):
        if carried.users[inner] > 1 or not _passes_on(loops[-1], carried, inner):
            return None
        loops.append(inner)
        carried = inner.carried[inner.inits.index(carried)]
    tile = _updated_tile(loops[-1], carried)
    if not tile or set(tile.slice.strides) - {1}:
        return None
    counters = {
        counter: bounds
        for each in loops
        for counter, bounds in zip(each.induction_variables, each.ranges, strict=True)
    }
    whole = sizes_of(Builder.before(outer), outer.inits[position])
    for axis in zip(tile.slice.offsets, tile.slice.sizes, whole, strict=True):
        if axis[:2] != (0, axis[2]):
            counter = next((c for c in counters if _steps_through(c, counters[c], *axis)), None)
            if counter is None:
                return None
            del counters[counter]
    return None if counters else tile


def _passes_on(outer: loop.For | loop.Forall, carried: Value, update: Op) -> bool:
    if isinstance(outer, loop.Forall):
        return update.parent_op is outer.body.block.terminator
    yielded = outer.body.block.terminator.operands[outer.carried.index(carried)]
    return yielded.owner is update and is_update_of(yielded, carried)


def _updated_tile(owner: loop.For | loop.Forall, carried: Value) -> tensor.ExtractSlice | None:
    users = [user for user in carried.users if not isinstance(user, tensor.Dim)]
    reads = [user for user in users if isinstance(user, tensor.ExtractSlice)]
    writes = [user for user in users if isinstance(user, tensor.SliceInsertion)]
    if (len(users), len(reads), len(writes)) != (2, 1, 1) or writes[0].source is carried:
        return None
    is_put_back = reads[0].slice == writes[0].slice and _passes_on(owner, carried, writes[0])
    return reads[0] if is_put_back else None


def _steps_through(
    counter: Value, bounds: loop.Range, offset: Expr, size: Expr, extent: Expr
) -> bool:
    """Whether the runs at `offset` follow each other from the start of an axis to its end."""
    lower, upper, step = bounds
    start = _other_bound(offset, extent) or offset
    width = _other_bound(size, extent - offset) or size
    if lower != 0:
        return False
    if isinstance(upper, int) and isinstance(step, int) and 0 < upper <= step:
        return size == extent and start != 0 and _factors(start)[0] == variable(counter)
    if width == size and not (isinstance(size, int) and size and divisor_of(extent) % size == 0):
        return False
    if start == variable(counter) and (upper, step) == (extent, width):
        return True
    is_numbered = step == 1 and _factors(start) == (variable(counter), width)
    return is_numbered and (upper == ceildiv(extent, width) or width == ceildiv(extent, upper))


def _other_bound(least: Expr, bound: Expr) -> Expr | None:
    """`x`, given `min(x, bound)`."""
    value = as_variable(least)
    minimum = value.defined_by(affine.Min) if isinstance(value, Value) else None
    exprs = list(minimum.exprs) if minimum else []
    return exprs[0] if len(exprs) == 2 and exprs[1] == bound else None


def _factors(start: Expr) -> Sequence[Expr]:
    value = as_variable(start)
    if isinstance(value, Value) and (product := value.defined_by(arith.MulI)):
        return tuple(map(affine.expr_of, product.operands))
    if isinstance(start, int) or start.constant or len(start.terms) != 1:
        return start, 1
    ((term, scale),) = start.terms
    return variable(term), scale

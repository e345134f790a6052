"""Reshaping a tensor whose sizes may be dynamic, keeping apart the axes that stay as they are."""

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import pairwise

from irkit.dialects import affine, arith, tensor
from irkit.dialects.shapes import sizes_of
from irkit.dialects.views import Groups, Reshape, collapsed_shape
from irkit.ir import Builder, Expr, Value
from irkit.ir.affine import Nonlinear


def reshape(
    b: Builder, source: Value, sizes: Sequence[Expr], old_sizes: Sequence[Expr] = ()
) -> Value:
    """The same elements in another shape, which must hold as many.

    A caller that has the sizes of `source`, in the same terms as the new ones, should give them.
    """
    type = source.shaped_type.with_shape(affine.static_part(sizes))
    if type.is_static and source.shaped_type.is_static:
        return tensor.reshape(b, source, type.shape)
    while not old_sizes and (earlier := source.defined_by(Reshape)):
        source = earlier.source
    merged, split = common_axes(old_sizes or sizes_of(b, source), sizes)
    if len(merged) < source.shaped_type.rank:
        if not merged:
            source = cast(b, source, [1] * source.shaped_type.rank)
        coarse = type.with_shape(collapsed_shape(source.shape, merged))
        source = b.value(tensor.CollapseShape, source, reassociation=merged, result=coarse)
    if len(split) == len(sizes):
        return cast(b, source, type.shape)
    fine = type if split else type.with_shape([1] * len(sizes))
    expanded = b.value(
        tensor.ExpandShape,
        cast(b, source, collapsed_shape(fine.shape, split)),
        affine.dynamic_part(b, sizes if split else ()),
        reassociation=split,
        static_output_shape=fine.shape,
        result=fine,
    )
    return cast(b, expanded, type.shape)


def cast(b: Builder, value: Value, shape: Sequence[int]) -> Value:
    """`value`, with the sizes in its type known or unknown as they are in `shape`."""
    type = value.shaped_type.with_shape(shape)
    return value if value.type is type else b.value(tensor.Cast, value, result=type)


def common_axes(first: Sequence[Expr], second: Sequence[Expr]) -> tuple[Groups, Groups]:
    """How the axes of each shape group into the finest shape that both are known to collapse to."""
    if not first or not second:
        return (), ()
    cuts = [(0, 0)]
    for i in range(1, len(first)):
        for j in range(cuts[-1][1] + 1, len(second)):
            if _can_cut((first[:i], second[:j]), (first[i:], second[j:])):
                cuts.append((i, j))
                break
    cuts.append((len(first), len(second)))
    merged = tuple(tuple(range(start[0], end[0])) for start, end in pairwise(cuts))
    return merged, tuple(tuple(range(start[1], end[1])) for start, end in pairwise(cuts))


def _can_cut(*halves: tuple[Sequence[Expr], Sequence[Expr]]) -> bool:
    """One half of two shapes is known to be equal. Only with no elements can the other differ."""
    pairs = [(factors(one), factors(other)) for one, other in halves]
    differ = any(one != other and one[1] == other[1] for one, other in pairs)
    return not differ and any(one == other for one, other in pairs)


def factors(sizes: Sequence[Expr]) -> tuple[int, Counter[Hashable]]:
    """A product of sizes as a number and the unknowns that it multiplies."""
    number, unknowns, pending = 1, Counter[Hashable](), list(sizes)
    while pending:
        size = pending.pop()
        if isinstance(size, int):
            number *= size
        elif size.constant or len(size.terms) > 1:
            unknowns[size] += 1
        else:
            ((term, coefficient),) = size.terms
            number *= coefficient
            if isinstance(term, Nonlinear) and term.operator == "*":
                pending += term.lhs, term.rhs
            elif isinstance(term, Value) and (factor := term.defined_by(arith.MulI)):
                pending += map(affine.expr_of, factor.operands)
            else:
                unknowns[term] += 1
    return number, unknowns

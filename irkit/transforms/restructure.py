"""Rebuilding a structured op over other loops: what fusing, splitting and merging loops share."""

from collections.abc import Callable, Sequence

from irkit.analysis.operands import Access
from irkit.dialects import affine, conventions, linalg, tensor
from irkit.dialects.reshaping import reshape
from irkit.dialects.shapes import sizes_of
from irkit.ir import AffineMap, Builder, Expr, Op, Value
from irkit.ir.affine import dims_in, variable


def inline_body(
    b: Builder, op: linalg.Structured, elements: Sequence[Value], loops: Sequence[Expr]
) -> list[Value]:
    """Copy the body of `op` into that of another op, in whose loops `loops` is written."""
    positions = {}
    for index_op in op.walk(linalg.Index):
        expr = loops[index_op.loop]
        used = dims_in(expr)
        at = [
            variable(b.value(linalg.Index, loop=loop)) if loop in used else 0
            for loop in range(max(used, default=-1) + 1)
        ]
        positions[index_op.loop] = AffineMap(len(at), (expr,))(*at)[0]
    return body_at(b, op, elements, positions)


def body_at(
    b: Builder, op: linalg.Structured, elements: Sequence[Value], point: dict[int, Expr]
) -> list[Value]:
    """Copy the body of `op`, with each `linalg.index` replaced by that loop's place in `point`."""
    block = op.body.block
    mapping = dict(zip(block.arguments, elements, strict=True))
    for inner in block.without_terminator():
        if isinstance(inner, linalg.Index):
            mapping[inner.result] = affine.materialize(b, point[inner.loop])
            continue
        for nested in b.insert(inner.clone(mapping)).walk(linalg.Index):
            nested.replace_with([affine.materialize(Builder.before(nested), point[nested.loop])])
    return [mapping.get(value, value) for value in block.terminator.operands]


def generic_over(
    b: Builder,
    inputs: Sequence[Access],
    outputs: Sequence[Access],
    iterators: Sequence[str],
    body: Callable[[Builder, Sequence[Value]], Sequence[Value]],
) -> linalg.Generic:
    maps = [AffineMap(len(iterators), access.indices) for access in (*inputs, *outputs)]
    ins, outs = [access.value for access in inputs], [access.value for access in outputs]
    return linalg.generic(b, ins, outs, maps, iterators, body)


def rebuilt(
    b: Builder,
    op: linalg.Structured,
    operands: Sequence[Access],
    iterators: Sequence[str],
    loops: Sequence[Expr],
) -> linalg.Generic:
    """The body of `op` on other operands. `loops` gives each old loop in terms of the new ones."""
    inputs, outputs = operands[: len(op.inputs)], operands[len(op.inputs) :]
    return generic_over(b, inputs, outputs, iterators, lambda b, x: inline_body(b, op, x, loops))


def over_other_loops(
    b: Builder,
    op: linalg.Structured,
    operands: Sequence[Access],
    iterators: Sequence[str],
    loops: Sequence[Expr],
) -> list[Value]:
    """Like `rebuilt`, for reshaped operands. Returns results that have the shapes of the old."""
    keep_fusion(op, generic := rebuilt(b, op, operands, iterators, loops))
    pairs = zip(generic.results, op.results, strict=True)
    return [reshape(b, new, sizes_of(b, old)) for new, old in pairs]


def blank_like(b: Builder, blank: Value, sizes: Sequence[Expr]) -> Value:
    """An empty tensor of other sizes, which is filled if the given one is."""
    empty, fill = tensor.empty(b, sizes, blank.shaped_type.element), blank.defined_by(linalg.Fill)
    return linalg.fill(b, fill.inputs[0], empty) if fill else empty


def keep_fusion(old: Op, new: Op) -> None:
    """`new` makes what `old` did, and is fused into the same users."""
    if conventions.FUSED in old.attributes:
        new.attributes[conventions.FUSED] = old.attributes[conventions.FUSED]

"""Rebuilding a structured op over other loops: what fusing, splitting and merging loops share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from irkit.dialects import affine, linalg, tensor
from irkit.dialects.reshaping import reshape
from irkit.dialects.shapes import sizes_of
from irkit.dialects.views import Reshape
from irkit.ir import AffineMap, Builder, Expr, ShapedType, Value
from irkit.ir.affine import dims_in, variable
from irkit.passes.general.canonicalizations.tensor import merge_reshapes, reshape_of_empty
from irkit.rewrite import Rewriter, pattern


@dataclass(frozen=True)
class Access:
    """An operand, and its indices in terms of the loops."""

    value: Value
    indices: tuple[Expr, ...]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.value.shape if isinstance(self.value.type, ShapedType) else ()

    def sizes(self, b: Builder) -> tuple[Expr, ...]:
        return sizes_of(b, self.value) if self.shape else ()

    def reshaped(self, b: Builder, axes: Sequence[tuple[Expr, Expr]]) -> "Access":
        """The same elements along other axes, each given as its index and its size."""
        sizes = [size for _, size in axes]
        value = self.value if len(sizes) == len(self.shape) else reshape(b, self.value, sizes)
        return Access(value, tuple(index for index, _ in axes))


def accesses(op: linalg.Structured, loops: Sequence[Expr] | None = None) -> list[Access]:
    """The operands of `op`, with each of its loops written as an expression of other loops."""
    return [
        Access(operand, map.results if loops is None else map(*loops))
        for operand, map in zip(op.operands, op.maps, strict=True)
    ]


def has_work_on_tensors(op: linalg.Structured) -> bool:
    """An op on tensors none of which is known to be empty."""
    return op.on_tensors and not any(0 in access.shape for access in accesses(op))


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


def over_other_loops(
    b: Builder,
    op: linalg.Structured,
    operands: Sequence[Access],
    iterators: Sequence[str],
    loops: Sequence[Expr],
) -> list[Value]:
    """Rebuild `op` on reshaped operands, and return results that have the shapes of its own.

    `loops` gives each old loop in terms of the new ones.
    """
    inputs, outputs = operands[: len(op.inputs)], operands[len(op.inputs) :]
    rebuilt = generic_over(
        b, inputs, outputs, iterators, lambda b, elements: inline_body(b, op, elements, loops)
    )
    pairs = zip(rebuilt.results, op.results, strict=True)
    return [reshape(b, new, sizes_of(b, old)) for new, old in pairs]


@pattern(tensor.CollapseShape, tensor.ExpandShape)
def reshape_of_fill(op: Reshape, rewriter: Rewriter) -> Value | None:
    """reshape(fill(x)) -> fill(x)"""
    if not (fill := op.source.defined_by(linalg.Fill)):
        return None
    blank = tensor.empty(rewriter, sizes_of(rewriter, op.result), op.result.shaped_type.element)
    return linalg.fill(rewriter, fill.inputs[0], blank)


ABSORB_RESHAPES = merge_reshapes, reshape_of_empty, reshape_of_fill
"""Patterns that clear away the reshapes with which `over_other_loops` surrounds an op."""

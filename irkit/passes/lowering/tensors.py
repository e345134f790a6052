"""Building tensors from a description of each element."""

import itertools
from collections.abc import Callable, Sequence

from irkit.dialects import affine, linalg, shapes, tensor
from irkit.ir import AffineMap, Builder, Expr, TensorType, Type, Value
from irkit.ir.affine import variable

Element = Callable[[Builder, Sequence[Value]], Value]


def mapped(
    b: Builder, reads: Sequence[tuple[Value, AffineMap]], out: Value, body: Element
) -> Value:
    """Overwrite `out` with `body(b, elements)`, given each input and where it is read."""
    rank = len(out.shape)
    maps = [*(map for _, map in reads), AffineMap.identity(rank)]
    op = linalg.generic(
        b,
        [value for value, _ in reads],
        [out],
        maps,
        [linalg.PARALLEL] * rank,
        lambda b, elements: [body(b, elements[:-1])],
    )
    return op.results[0] if op.results else out


def rearranged(b: Builder, source: Value, read_at: AffineMap, out: Value) -> Value:
    return mapped(b, [(source, read_at)], out, lambda b, elements: elements[0])


def elementwise(b: Builder, operands: Sequence[Value], element: Type, body: Element) -> Value:
    """Operands that are not tensors are the same for each element."""
    like = next(operand for operand in operands if isinstance(operand.type, TensorType))
    rank = len(like.shape)
    everywhere, nowhere = AffineMap.identity(rank), AffineMap(rank, ())
    reads = [(o, everywhere if isinstance(o.type, TensorType) else nowhere) for o in operands]
    return mapped(b, reads, tensor.empty(b, shapes.sizes_of(b, like), element), body)


def generated(b: Builder, out: Value, body: Callable[[Builder, Sequence[Expr]], Value]) -> Value:
    """Overwrite `out` with `body(b, position)`."""

    def at_position(b: Builder, _: Sequence[Value]) -> Value:
        return body(b, [variable(b.value(linalg.Index, loop=i)) for i in range(len(out.shape))])

    return mapped(b, [], out, at_position)


def element_at(b: Builder, source: Value, position: Sequence[Expr]) -> Value:
    return b.value(tensor.Extract, source, affine.materialize_all(b, position))


def blank(b: Builder, like: Value) -> Value:
    """An empty tensor with the static shape and the element type of a tensor or a vector."""
    return tensor.empty(b, like.shape, like.shaped_type.element)


def positions(shape: Sequence[int]) -> list[tuple[int, ...]]:
    return list(itertools.product(*map(range, shape)))


def from_elements(b: Builder, elements: Sequence[Value], out: Value) -> Value:
    for element, position in zip(elements, positions(out.shape), strict=True):
        out = b.value(tensor.Insert, element, out, affine.materialize_all(b, position))
    return out

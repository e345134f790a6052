"""The operands of a structured op, each with its indices in terms of the loops."""

from collections.abc import Sequence
from dataclasses import dataclass

from irkit.dialects import linalg, tensor
from irkit.dialects.reshaping import reshape
from irkit.dialects.shapes import sizes_of
from irkit.ir import Builder, Expr, ShapedType, Value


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


def is_broadcast(op: linalg.Structured) -> bool:
    """Whether `op` only repeats its one input along some axes."""
    if len(op.inputs) != 1 or len(op.outputs) != 1 or op.reduction_loops:
        return False
    body, read = op.regions[0].block, op.input_maps[0].positions
    is_copy = list(body.terminator.operands) == body.arguments[:1]
    return is_copy and read is not None and len(read) < len(op.iterators)


def is_blank(value: Value) -> bool:
    """Whether it is empty or freshly filled, and so can be made again in any size."""
    fill = value.defined_by(linalg.Fill)
    return (fill.outputs[0] if fill else value).defined_by(tensor.Empty) is not None


def only_initializes(op: linalg.Structured) -> bool:
    """Whether `op` is a fill that its users will take in, if they are tiled or vectorized."""
    is_fill = isinstance(op, linalg.Fill) and op.on_tensors
    return is_fill and all(isinstance(user, linalg.Structured) for user in op.results[0].users)

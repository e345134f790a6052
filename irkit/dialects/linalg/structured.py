"""The structure that all linalg ops share, and `linalg.generic`, which spells it out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from irkit.ir import (
    DYNAMIC,
    AffineMap,
    Attr,
    Block,
    Body,
    Builder,
    Dialect,
    Effect,
    MemRefType,
    Op,
    Operands,
    OptionalAttr,
    Result,
    Results,
    ShapedType,
    TensorType,
    Trait,
    Value,
    constraints,
    kinds,
)
from irkit.ir.affine import as_dim
from irkit.ir.types import element_of

T = TypeVar("T")

dialect = Dialect("linalg")

PARALLEL, REDUCTION = "parallel", "reduction"


class Structured(Op):
    """At each point of its loops, passes one element of each operand to its body.

    The body yields the new elements of the outputs. Outputs that are tensors give their updated
    versions as results; buffers are written in place.
    """

    traits = frozenset({Trait.RECURSIVE_EFFECTS, Trait.SINGLE_BLOCK})

    inputs = Operands()
    outputs = Operands(constraints.RankedTensor | constraints.MemRef)
    result_tensors = Results(constraints.RankedTensor)
    body = Body()

    @property
    def maps(self) -> tuple[AffineMap, ...]:
        """For each operand, its indices in terms of the loops."""
        raise NotImplementedError

    @property
    def iterators(self) -> tuple[str, ...]:
        """For each loop, PARALLEL or REDUCTION."""
        raise NotImplementedError

    @property
    def effect(self) -> Effect:
        has_buffers = any(isinstance(operand.type, MemRefType) for operand in self.operands)
        return Effect.WRITE if has_buffers else super().effect

    @property
    def on_tensors(self) -> bool:
        return bool(self.results)

    @property
    def input_maps(self) -> tuple[AffineMap, ...]:
        return self.maps[: len(self.inputs)]

    @property
    def output_maps(self) -> tuple[AffineMap, ...]:
        return self.maps[len(self.inputs) :]

    @property
    def reduction_loops(self) -> list[int]:
        return [loop for loop, kind in enumerate(self.iterators) if kind == REDUCTION]

    @property
    def parallel_loops(self) -> list[int]:
        return [loop for loop, kind in enumerate(self.iterators) if kind == PARALLEL]

    def reads(self, position: int) -> bool:
        """Whether the elements of an operand matter, and not just its shape."""
        return bool(self.body.block.arguments[position].users)

    @property
    def extents(self) -> tuple[int, ...]:
        """How often each loop runs, or DYNAMIC."""
        shapes = [o.shape if isinstance(o.type, ShapedType) else () for o in self.operands]
        return self.extents_from(shapes)

    def extents_from(self, shapes: Sequence[Sequence[T]]) -> tuple[T, ...]:
        """How often each loop runs, given the sizes of each operand. Numbers are preferred."""
        found: dict[int, T] = {}
        for map, shape in zip(self.maps, shapes, strict=True):
            for expr, size in zip(map.results, shape, strict=True):
                is_number = isinstance(size, int) and size != DYNAMIC
                if (loop := as_dim(expr)) is not None and (is_number or loop not in found):
                    found[loop] = size
        return tuple(found[loop] for loop in range(len(self.iterators)))


@dialect.op("generic")
class Generic(Structured):
    """A structured op whose maps, loop kinds and body are all written out."""

    indexing_maps = Attr(kinds.array_of(kinds.MAP))
    iterator_types = Attr(
        kinds.array_of(kinds.dialect_enum("linalg.iterator_type", PARALLEL, REDUCTION))
    )
    doc = OptionalAttr(kinds.STRING)
    library_call = OptionalAttr(kinds.STRING)
    format = (
        "custom<LoopNest>($indexing_maps, $iterator_types, $doc, $library_call) custom<InsOuts>"
        " custom<ExtraAttributes> $body custom<ArrowResults>($result_tensors)"
    )

    @property
    def maps(self) -> tuple[AffineMap, ...]:
        return self.indexing_maps

    @property
    def iterators(self) -> tuple[str, ...]:
        return self.iterator_types


@dialect.op("yield", traits=(Trait.TERMINATOR, Trait.PURE))
class Yield(Op):
    """Gives the new element of each output."""

    values = Operands()
    format = "attr-dict ($values^ `:` type($values))?"


@dialect.op("index", traits=(Trait.PURE,))
class Index(Op):
    """The current position along one loop of the enclosing structured op."""

    loop = Attr(kinds.INT, key="dim")
    result = Result(constraints.Index)
    format = "$loop attr-dict `:` type($result)"


def tensor_types(outputs: Sequence[Value]) -> list[TensorType]:
    return [output.type for output in outputs if isinstance(output.type, TensorType)]


def generic(
    b: Builder,
    inputs: Sequence[Value],
    outputs: Sequence[Value],
    maps: Sequence[AffineMap],
    iterators: Sequence[str],
    body: Block | Callable[[Builder, Sequence[Value]], Sequence[Value]],
) -> Generic:
    """Build a `linalg.generic` around a block, or from `body(b, elements)`."""
    if isinstance(body, Block):
        block = body
    else:
        block = Block(element_of(operand.type) for operand in (*inputs, *outputs))
        b.inside(block).op(Yield, body(b.inside(block), block.arguments))
    return b.op(
        Generic,
        inputs,
        outputs,
        indexing_maps=maps,
        iterator_types=iterators,
        body=block,
        result_tensors=tensor_types(outputs),
    )

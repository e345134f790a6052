"""Tensor lists and optionals: scalars of TensorFlow's type `variant`, which hold tensors.

The type does not say what is inside. That is found by following a value back to the ops that made
and filled it, through branches and loops.
"""

from __future__ import annotations

from collections.abc import Sequence

from irkit.dialects.tf.base import TFOp, tf_op
from irkit.dialects.tf.control import Branching, ControlFlow, WhileRegion, common_type
from irkit.dialects.tf.identities import SHAPE
from irkit.dialects.tf.sizes import Sizes, Unknown, shape_of, unknown
from irkit.dialects.tf.types import Bools
from irkit.ir import (
    DYNAMIC,
    Attr,
    Op,
    Operand,
    Operands,
    Result,
    Results,
    TensorType,
    Trait,
    Type,
    Value,
    kinds,
)
from irkit.ir.constraints import AnyTensor, Constraint
from irkit.ir.types import OpaqueType, element_of

VARIANT = OpaqueType("tf_type.variant")
HANDLE = TensorType((), VARIANT)


def _is_handle(type: Type) -> bool:
    """TensorFlow may print what a variant holds. irkit works that out from the ops, instead."""
    element = element_of(type)
    return isinstance(element, OpaqueType) and element.name == VARIANT.name


Variant = Constraint("a variant", _is_handle, only=HANDLE)


def is_variant(value: Value) -> bool:
    return _is_handle(value.type)


class VariantOp(TFOp):
    """An op that makes, changes or reads a variant."""

    @property
    def bases(self) -> Sequence[Value]:
        """The variants of which the first result is a new version."""
        return ()

    @property
    def stored(self) -> Sequence[Value]:
        """What goes in as it is: the one item of a list, or each component of an optional."""
        return ()

    @property
    def fetched(self) -> Sequence[Value]:
        """The results that come out of the first operand as they went in."""
        return ()

    def origins(self, fetched: Value) -> list[Value]:
        """The stored values that one of the fetched ones may be."""
        return [item for op in history(self.operands[0]) for item in op.stored]

    def result_shapes(self) -> Sequence[Sizes]:
        return [() for _ in self.results]

    def check_lowerable(self) -> None:
        """What is inside is checked at the ops that compute it."""


def predecessors(value: Value) -> list[Value]:
    """The variants whose contents `value` may have taken over."""
    owner = value.defined_by(Op) or value.owner.parent_op
    if isinstance(owner, WhileRegion) or (owner is value.owner and isinstance(owner, ControlFlow)):
        return owner.sources(value.index)
    if not isinstance(owner, VariantOp):
        raise Unknown
    return owner.origins(value) if value in owner.fetched else list(owner.bases)


def history(value: Value) -> list[VariantOp]:
    """The ops that may have made or changed a variant."""
    seen, pending = {value: None}, [value]
    while pending:
        for earlier in predecessors(pending.pop()):
            if earlier not in seen:
                seen[earlier] = None
                pending.append(earlier)
    return [op for v in seen if (op := v.defined_by(VariantOp)) and v not in op.fetched]


def common_shape(types: Sequence[Type]) -> Sizes | None:
    """What the tensors in one place of a variant agree on. They all have one rank."""
    ranked = [type for type in types if isinstance(type, TensorType)]
    if not ranked or not isinstance(common := common_type(ranked), TensorType):
        return None
    is_complete = len(ranked) == len(types)
    return [size if is_complete and size != DYNAMIC else unknown() for size in common.shape]


@tf_op
class VariantZerosLike(VariantOp):
    """`ZerosLike` on a variant: the same, with zeros in place of each tensor."""

    x = Operand(Variant)
    result = Result(Variant)

    @property
    def bases(self) -> Sequence[Value]:
        return self.operands


@tf_op
class VariantAdd(VariantOp):
    """`AddV2` on variants, tensor by tensor. One that is missing counts as zeros."""

    x = Operand(Variant)
    y = Operand(Variant)
    result = Result(Variant)

    @property
    def bases(self) -> Sequence[Value]:
        return self.operands


@tf_op
class OptionalNone(VariantOp):
    """An optional with nothing in it."""

    traits = frozenset({Trait.ALLOCATES})  # merged, two would tie unrelated optionals together

    result = Result(Variant)


@tf_op
class OptionalFromValue(VariantOp):
    """An optional that holds the operands."""

    components = Operands(AnyTensor)
    result = Result(Variant)

    @property
    def stored(self) -> Sequence[Value]:
        return self.components


@tf_op
class OptionalHasValue(VariantOp):
    """Whether an optional holds anything."""

    optional = Operand(Variant)
    result = Result(Bools)


@tf_op
class OptionalGetValue(VariantOp):
    """What an optional holds. It is an error if that is nothing."""

    optional = Operand(Variant)
    components = Results(AnyTensor)
    output_shapes = Attr(kinds.array_of(SHAPE), ())

    @property
    def fetched(self) -> Sequence[Value]:
        return self.components

    def result_shapes(self) -> Sequence[Sizes]:
        return list(map(self._shape, self.components))

    def origins(self, fetched: Value) -> list[Value]:
        """The branches of a conditional pass unrelated values to its gradient in one optional.

        Where types do not tell which is meant, a branch reads what the one in its place wrote.
        """
        position, makers = fetched.index, history(self.optional)
        values = [v for op in makers for v in op.stored[position:][:1] if self._fits(v, fetched)]
        ranks = {len(v.shape) if isinstance(v.type, TensorType) else None for v in values}
        if len(ranks) == 1 and None not in ranks and not is_variant(fetched):
            return values
        here = _branch_number(self)
        mine = {v for op in makers if _branch_number(op) == here for v in op.stored}
        return [value for value in values if value in mine] or values

    def _fits(self, stored: Value, fetched: Value) -> bool:
        shape = self._declared(fetched)
        has_rank = (
            shape is None
            or not isinstance(stored.type, TensorType)
            or len(stored.shape) == len(shape)
        )
        return has_rank and element_of(stored.type) is element_of(fetched.type)

    def _declared(self, component: Value) -> Sequence[int | None] | None:
        return next(iter(self.output_shapes[component.index :]), None)

    def _shape(self, component: Value) -> Sizes:
        if is_variant(component):
            return ()
        if (shape := common_shape([value.type for value in self.origins(component)])) is not None:
            return shape
        if (declared := self._declared(component)) is None:
            return shape_of(component)
        return [unknown() if size is None else size for size in declared]


def _branch_number(op: Op) -> int | None:
    for inner in (op, *op.ancestors()):
        if isinstance(outer := inner.parent_op, Branching) and inner.parent:
            return outer.blocks.index(inner.parent)
    return None

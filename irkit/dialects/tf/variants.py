"""Tensor lists and optionals: scalars of TensorFlow's type `variant`, which hold tensors.

The type does not say what is inside. That is found by following a value back to the ops that made
and filled it, through branches and loops.
"""

from __future__ import annotations

from collections.abc import Sequence

from irkit.dialects.tf.base import TFOp, tf_op
from irkit.dialects.tf.control import ControlFlow, WhileRegion, common_type
from irkit.dialects.tf.sizes import Sizes, Unknown, shape_of, unknown
from irkit.dialects.tf.types import Bools
from irkit.ir import DYNAMIC, Op, Operand, Operands, Result, Results, TensorType, Type, Value
from irkit.ir.constraints import AnyTensor, exactly
from irkit.ir.types import OpaqueType, element_of

VARIANT = OpaqueType("tf_type.variant")
HANDLE = TensorType((), VARIANT)
Variant = exactly(HANDLE)


def is_variant(value: Value) -> bool:
    return element_of(value.type) is VARIANT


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
    if value not in owner.fetched:
        return list(owner.bases)
    slot = owner.fetched.index(value)
    return [item for op in history(owner.operands[0]) for item in op.stored[slot : slot + 1]]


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

    @property
    def fetched(self) -> Sequence[Value]:
        return self.components

    def result_shapes(self) -> Sequence[Sizes]:
        return list(map(self._shape, self.components))

    def _shape(self, component: Value) -> Sizes:
        if is_variant(component):
            return ()
        stored = [v for op in history(self.optional) for v in op.stored[component.index :][:1]]
        shape = common_shape([value.type for value in stored])
        return shape_of(component) if shape is None else shape

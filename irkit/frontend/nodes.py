"""Turning one node into an op.

Most nodes become the `tf` op of the same name. A variable is only ever read, so its handle stands
for its value, and the nodes that take handles become their counterparts on tensors.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from irkit.dialects import tf
from irkit.dialects.tf.base import materialize_constant
from irkit.frontend.graph import Node
from irkit.frontend.model import PLACEHOLDERS, VARIABLES
from irkit.frontend.protos import attribute_of, elements_from, result_type
from irkit.ir import Attribute, Builder, Value
from irkit.ir.types import i32

Converter: TypeAlias = Callable[[Builder, Node, Sequence[Value]], Sequence[Value]]

_ON_HANDLES = {
    "ReadVariableOp": "Identity",
    "ResourceGatherNd": "GatherNd",
    "VariableShape": "Shape",
}
_converters: dict[str, Converter] = {}


def is_supported(op: str) -> bool:
    return op in _converters or f"tf.{_ON_HANDLES.get(op, op)}" in tf.dialect.ops


def convert_node(b: Builder, node: Node, operands: Sequence[Value]) -> Sequence[Value]:
    if node.op in _converters:
        return _converters[node.op](b, node, operands)
    return _build(b, _ON_HANDLES.get(node.op, node.op), node, operands)


def _build(b: Builder, name: str, node: Node, operands: Sequence[Value]) -> Sequence[Value]:
    cls = tf.dialect.ops[f"tf.{name}"]
    assert issubclass(cls, tf.TFOp)
    if issubclass(cls, tf.identities.Passthrough | tf.identities.IdentityN):
        types = [operand.type for operand in operands]  # the node's own may be that of a handle
    else:
        types = list(map(result_type, node.dtypes))
    op = b.insert(cls(operands, types, _attributes(node)))
    op.declaration.verify(op)
    op.verify()
    op.refine_types()
    return op.results


def _attributes(node: Node) -> dict[str, Attribute]:
    """As in TensorFlow's MLIR, those are left out that the operands and results already tell."""
    definition = node.definition
    arguments = [*definition.input_arg, *definition.output_arg]
    derived = {name for a in arguments for name in (a.type_attr, a.type_list_attr, a.number_attr)}
    if node.op == "PlaceholderWithDefault":
        derived.add("shape")
    return {
        declared.name: attribute_of(node.attribute(declared.name))
        for declared in definition.attr
        if declared.name not in derived
        and (node.has(declared.name) or declared.HasField("default_value"))
    }


def _converts(*ops: str) -> Callable[[Converter], Converter]:
    def register(converter: Converter) -> Converter:
        _converters.update(dict.fromkeys(ops, converter))
        return converter

    return register


@_converts("Const")
def _constant(b: Builder, node: Node, operands: Sequence[Value]) -> Sequence[Value]:
    return [materialize_constant(b, elements_from(node.attribute("value").tensor))]


@_converts("NoOp")
def _nothing(b: Builder, node: Node, operands: Sequence[Value]) -> Sequence[Value]:
    return []


@_converts("ResourceGather")
def _gather_from_variable(b: Builder, node: Node, operands: Sequence[Value]) -> Sequence[Value]:
    axis = tf.constant(b, node.attribute("batch_dims").i, i32)
    return _build(b, "GatherV2", node, [*operands, axis])


@_converts(*PLACEHOLDERS)
def _unfed(b: Builder, node: Node, operands: Sequence[Value]) -> Sequence[Value]:
    raise node.error("the outputs need this placeholder, but it is not among the inputs")


@_converts(*VARIABLES)
def _unsaved(b: Builder, node: Node, operands: Sequence[Value]) -> Sequence[Value]:
    raise node.error(
        "this variable has no saved value; give the SavedModel, the MetaGraph beside its "
        "checkpoint, or a frozen graph"
    )

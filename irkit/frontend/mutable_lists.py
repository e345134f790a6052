"""The stacks and TensorArrays of TensorFlow 1 that must be treated as the mutable things they are.

The gradient of a loop pushes on stacks, and adds into a second TensorArray for each of the loop's.
No flow carries those, nor the arrays of the ops before V3. So in a graph that has any, each stack
and array becomes a local variable that holds a list, and handles and flows only set the order.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from irkit.dialects import tf
from irkit.dialects.tf import lists, variants
from irkit.dialects.tf.arithmetic import AddV2
from irkit.dialects.tf.fills import Range, ZerosLike
from irkit.dialects.tf.segments import UnsortedSegmentSum
from irkit.dialects.tf.shapes import Shape
from irkit.dialects.tf.state.variables import AssignVariableOp, VarHandleOp, handle_type, read
from irkit.dialects.tf.terms import Term
from irkit.dialects.tf.variants import HANDLE
from irkit.frontend.frames import kind_of
from irkit.frontend.graph import Graph, Node
from irkit.frontend.lists import apply_array_op, is_list_or_frame_op, new_array
from irkit.frontend.protos import element_type
from irkit.ir import Builder, Value
from irkit.ir.types import UnrankedTensorType, element_of, f32, i32

_OP = re.compile(
    r"(?P<kind>Stack(Push|Pop|Close)?"
    r"|TensorArray(Grad|Read|Write|Scatter|Gather|Concat|Split|Size|Close|Pack|Unpack)?)(V[23])?"
)
_CREATIONS = ("Stack", "TensorArray")


def is_mutable_list_op(op: str) -> bool:
    return bool(_OP.fullmatch(op))


def _kind(node: Node) -> str | None:
    return (match := _OP.fullmatch(node.op)) and match["kind"]


class MutableLists:
    """Those of one graph. Which list each node uses is found before loops become functions."""

    def __init__(self, graph: Graph, nodes: Sequence[Node]) -> None:
        self._graph = graph
        users = [node for node in nodes if _kind(node)]
        if all(is_list_or_frame_op(node.op) for node in users):
            users = []
        for node in users:
            if len(node.inputs) != len(node.input_dtypes):
                raise node.error(f"a {node.op} node needs {len(node.input_dtypes)} inputs")
        self._names = {node.name: self._name_of_list(node) for node in users}
        self._gradients: dict[str, list[str]] = {}
        for node in (node for node in users if _kind(node) == "TensorArrayGrad"):
            known = self._gradients.setdefault(self._name_of_list(node, node.inputs[0].node), [])
            known += {self._names[node.name]} - {*known}
        for trigger in (node for node in nodes if node.op == "ControlTrigger"):
            for name in trigger.after:
                if _kind(graph.nodes[name]) == "StackPush":
                    raise graph.nodes[name].error(
                        "the gradient of a branch in a loop of TensorFlow 1 is not supported"
                    )

    def _name_of_list(self, user: Node, start: str | None = None) -> str:
        """That of the list that a node uses, or that the handle from the node `start` names."""
        node, sources = self._graph.node(start or user.name), ""
        for _ in self._graph.nodes:  # a longer chain would be a cycle
            if _kind(node) in _CREATIONS:
                return node.name + sources
            if _kind(node) == "TensorArrayGrad":
                sources = f"/{node.attribute('source').s.decode(errors='replace')}{sources}"
            elif node is not user and kind_of(node) not in ("Enter", "Identity", "Switch"):
                break
            node = self._graph.node(node.inputs[0].node, node) if node.inputs else node
        raise user.error("uses a list that is chosen at run time, as in nested loops' gradients")

    def has(self, node: Node) -> bool:
        return node.name in self._names and node.proto is self._graph.nodes[node.name].proto

    def convert(
        self, b: Builder, node: Node, operands: Sequence[Value], is_nested: bool
    ) -> Sequence[Value]:
        name, kind = self._names[node.name], _kind(node) or ""
        tokens = [tf.constant(b, 0, f32)] * len(node.dtypes)
        if kind in _CREATIONS and is_nested:
            raise node.error("must be made outside of loops and branches, in a graph like this")
        if kind.endswith(("Close", "Grad")):
            return tokens
        if kind.startswith("Stack"):
            return _stack_op(b, node, name, operands) or tokens
        if kind == "TensorArray":
            for each in self._family(name):
                _assign(b, each, new_array(b, node, operands[0]))
            return tokens
        action, given = _as_in_v3(b, kind.removeprefix("TensorArray"), name, operands[1:-1])
        if action not in ("Write", "Scatter", "Split"):
            return apply_array_op(b, node, action, _read(b, name), given)
        is_gradient = any(name in each for each in self._gradients.values())
        _assign(b, name, (_added if is_gradient else _changed)(b, node, action, name, given))
        # A gradient starts as zeros in the shape of each item that its array gets.
        position = 0 if action == "Split" else 1
        for gradient in () if is_gradient else self._family(name)[1:]:
            given[position] = tf.node(b, ZerosLike, given[position])
            _assign(b, gradient, _changed(b, node, action, gradient, given))
        return tokens

    def _family(self, name: str) -> list[str]:
        """An array, and its gradients of every order."""
        return [name, *(each for g in self._gradients.get(name, ()) for each in self._family(g))]


def _stack_op(b: Builder, node: Node, name: str, operands: Sequence[Value]) -> list[Value]:
    any_shape = tf.constant(b, -1, i32)
    match _kind(node):
        case "StackPush":
            _assign(b, name, b.value(lists.TensorListPushBack, _read(b, name), operands[1]))
            return [operands[1]]
        case "StackPop":
            item = UnrankedTensorType(element_type(node.dtypes[0]))
            op = b.op(lists.TensorListPopBack, _read(b, name), any_shape, result=HANDLE, item=item)
            _assign(b, name, op.result)
            return [op.item]
    _assign(b, name, b.value(lists.EmptyTensorList, any_shape, any_shape))
    return []


def _as_in_v3(
    b: Builder, action: str, name: str, given: Sequence[Value]
) -> tuple[str, list[Value]]:
    if action == "Pack":
        return "Gather", [tf.node(b, Range, 0, _length(b, name), 1)]
    if action == "Unpack":
        count = Term(b, given[0]).apply(Shape, element=i32)[0].value
        return "Scatter", [tf.node(b, Range, 0, count, 1), *given]
    return action, list(given)


def _changed(b: Builder, node: Node, action: str, name: str, given: Sequence[Value]) -> Value:
    return apply_array_op(b, node, action, _read(b, name), given)[0]


def _added(b: Builder, node: Node, action: str, name: str, given: Sequence[Value]) -> Value:
    """What is written to a gradient adds to what is there."""
    old, any_shape = _read(b, name), tf.constant(b, -1, i32)
    if action == "Split":
        return b.value(variants.VariantAdd, old, _changed(b, node, action, name, given))
    place, value = given
    unranked = UnrankedTensorType(element_of(value.type))
    if action == "Write":
        item = b.value(lists.TensorListGetItem, old, place, any_shape, item=unranked)
        return _changed(b, node, action, name, [place, tf.node(b, AddV2, item, value)])
    rows = b.value(lists.TensorListStack, old, any_shape, tensor=unranked)
    sums = tf.node(b, UnsortedSegmentSum, value, place, _length(b, name))
    return b.value(lists.TensorListFromTensor, tf.node(b, AddV2, rows, sums), any_shape)


def _length(b: Builder, name: str) -> Value:
    return b.value(lists.TensorListLength, _read(b, name), result=UnrankedTensorType(i32))


def _handle(b: Builder, name: str) -> Value:
    return b.value(VarHandleOp, shared_name=name, is_local=True, resource=handle_type(HANDLE))


def _read(b: Builder, name: str) -> Value:
    return read(b, _handle(b, name)).value


def _assign(b: Builder, name: str, value: Value) -> None:
    b.op(AssignVariableOp, _handle(b, name), value)

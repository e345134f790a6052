"""Choosing the inputs and outputs: from what the user says, a signature, or the graph itself."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral

from irkit.frontend.graph import Node, Port
from irkit.frontend.live import DEFAULT_SIGNATURE
from irkit.frontend.model import PLACEHOLDERS, VARIABLES, Endpoint, Model, Signature
from irkit.frontend.protos import Shape, dtype_name, op_definition, shape_from
from irkit.ir import CompileError
from irkit.ir.diagnostics import suggestion

# Before this version of the format, a placeholder's empty shape meant an unknown one.
_SCALAR_PLACEHOLDERS_SINCE = 22


def choose_signature(
    model: Model,
    name: str | None,
    inputs: Sequence[str] | None,
    shapes: Sequence[Shape] | None,
    outputs: Sequence[str] | None,
) -> Signature:
    declared = _declared(model, name, is_needed=outputs is None)
    if outputs is not None:
        fetched = _find_all(model, outputs, declared.outputs)
    else:
        fetched = list(declared.outputs or _sinks(model))
    if inputs is not None:
        fed = _find_all(model, inputs, declared.inputs)
    else:
        fed = list(declared.inputs or _placeholders(model, fetched))
    if len({endpoint.port for endpoint in fed}) < len(fed):
        raise CompileError(f"a tensor is fed twice among {_names(fed)}")
    if shapes is not None:
        if len(shapes) != len(fed):
            raise CompileError(f"got {len(shapes)} shapes for the {len(fed)} inputs {_names(fed)}")
        fed = list(map(_reshaped, fed, shapes))
    return Signature(fed, fetched)


def _names(endpoints: Sequence[Endpoint]) -> list[str]:
    return [endpoint.name for endpoint in endpoints]


def _declared(model: Model, name: str | None, is_needed: bool) -> Signature:
    known = model.signatures
    if name is None and len(known) == 1:
        return next(iter(known.values()))
    if name is None and "__call__" in known and "__call__:1" not in known:
        name = DEFAULT_SIGNATURE if DEFAULT_SIGNATURE in known else "__call__"
    if (signature := known.get(DEFAULT_SIGNATURE if name is None else name)) is not None:
        return signature
    if name is not None:
        raise CompileError(f"the model has no signature '{name}'; it has {list(known)}")
    if known and is_needed:
        raise CompileError(f"the model has several signatures; choose one of {list(known)}")
    return Signature((), ())


def _reshaped(endpoint: Endpoint, shape: Shape) -> Endpoint:
    if shape is None:
        return endpoint
    sizes = list(shape) if hasattr(shape, "__iter__") else None
    if sizes is None or not all(s is None or (isinstance(s, Integral) and s >= -1) for s in sizes):
        raise CompileError(f"the shape of '{endpoint.name}' must list sizes, but is {shape!r}")
    return replace(endpoint, shape=[None if size == -1 else size for size in sizes])


def _find_all(model: Model, names: Sequence[str], declared: Sequence[Endpoint]) -> list[Endpoint]:
    keys = {endpoint.name: endpoint for endpoint in declared}
    names = [names] if isinstance(names, str) else names
    return [keys.get(name) or _find_tensor(model, name, list(keys)) for name in names]


def _find_tensor(model: Model, name: str, keys: Sequence[str] = ()) -> Endpoint:
    port = Port.parse(name)
    if (node := model.graph.nodes.get(port.node)) is None:
        hint = suggestion(port.node, [*keys, *model.graph.nodes])
        raise CompileError(f"the graph has no tensor named '{name}'{hint}")
    if op_definition(node.op) and port.output >= len(node.dtypes):
        raise node.error(f"there is no tensor '{name}': the node has {len(node.dtypes)} output(s)")
    return Endpoint(str(port), port, _recorded_shape(model, node, port.output))


def _recorded_shape(model: Model, node: Node, output: int) -> Shape:
    if node.op.startswith("Placeholder") and node.has("shape"):
        shape = shape_from(node.attribute("shape").shape)
        return shape if shape or model.producer >= _SCALAR_PLACEHOLDERS_SINCE else None
    for key in filter(node.has, ("_output_shapes", "output_shapes")):
        if output < len(shapes := node.attribute(key).list.shape):
            return shape_from(shapes[output])
    return None


def _placeholders(model: Model, outputs: Sequence[Endpoint]) -> list[Endpoint]:
    nodes = model.graph.needed([output.port for output in outputs], ())
    if drawn := _drawn_from_pipelines(nodes):
        raise CompileError(f"the graph has an input pipeline; name its inputs, perhaps {drawn}")
    needed = {node.name for node in nodes}
    return [
        _find_tensor(model, node.name)
        for node in model.graph.nodes.values()
        if node.op in PLACEHOLDERS and node.name in needed and node.name not in model.values
    ]


def _drawn_from_pipelines(nodes: Sequence[Node]) -> list[str]:
    """The tensors that come out of a queue or a dataset, and are used."""
    sources = {n.name for n in nodes if n.op.startswith(("QueueDequeue", "IteratorGetNext"))}
    return sorted({str(port) for node in nodes for port in node.inputs if port.node in sources})


def _sinks(model: Model) -> list[Endpoint]:
    """The computed tensors that nothing uses. In a graph that also trains, that is a poor guess."""
    nodes = model.graph.nodes.values()
    used = {port.node for node in nodes for port in node.inputs}
    used |= {name for node in nodes for name in node.after}
    sinks = [n.name for n in nodes if n.name not in used and _is_computed(model, n)]
    if not sinks:
        raise CompileError("the graph has no obvious outputs; name them")
    if len(sinks) > 1 and any(node.op in VARIABLES for node in nodes):
        raise CompileError(f"cannot tell the graph's outputs; name them, perhaps among {sinks}")
    return [_find_tensor(model, name) for name in sinks]


def _is_computed(model: Model, node: Node) -> bool:
    if (definition := op_definition(node.op)) is None:
        return True
    is_bookkeeping = any(argument.is_ref for argument in definition.input_arg) or any(
        model.graph.node(port.node, node).op == "VarHandleOp" for port in node.inputs
    )
    return bool(node.inputs and node.dtypes) and not is_bookkeeping and not _saves(node)


def _saves(node: Node) -> bool:
    """A saver's result is the name of the file that it wrote."""
    return all(dtype_name(dtype) == "string" for dtype in node.dtypes)

"""Reading models from disk. The format is told by content, and nothing in a file is ever run."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from irkit.frontend.checkpoints import attach_checkpoint, attach_objects
from irkit.frontend.graph import Port
from irkit.frontend.loading import load_tensorflow
from irkit.frontend.locating import graph_file, meta_graph_prefix, saved_model_prefix
from irkit.frontend.model import Endpoint, Model, Signature
from irkit.frontend.protos import Proto, shape_from
from irkit.frontend.saved_functions import add_signatures
from irkit.ir import CompileError
from irkit.ir.encoding import decoded
from irkit.ir.location import FileLocation


def read_file(path: Path, tags: Collection[str] | None) -> Model:
    try:
        path = graph_file(path)
        return read_bytes(path.read_bytes(), tags, path)
    except OSError as error:
        raise CompileError(f"cannot read {path}: {error.strerror}") from None


def read_bytes(data: bytes, tags: Collection[str] | None, path: Path | None = None) -> Model:
    """With no path there is no checkpoint to look for, so the graph must be frozen."""
    load_tensorflow()
    from tensorflow.core.framework.graph_pb2 import GraphDef
    from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef
    from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

    for parse in _parse_binary, _parse_text:
        if (graph_def := parse(data, GraphDef())) and _is_graph(graph_def):
            return Model.of(graph_def)
        if (meta := parse(data, MetaGraphDef())) and _is_graph(meta.graph_def):
            return _read_meta_graph(meta, path and meta_graph_prefix(path))
        saved = parse(data, SavedModel())
        if saved and any(_is_graph(meta.graph_def) for meta in saved.meta_graphs):
            prefix = path and saved_model_prefix(path)
            return _read_meta_graph(_tagged(saved.meta_graphs, tags), prefix)
    _report_text_error(data, GraphDef(), path)
    raise CompileError(
        f"{path or 'the input'} is not a GraphDef, MetaGraph, SavedModel or Keras file, "
        "or is cut short"
    )


def _parse_binary(data: bytes, message: Proto) -> Proto:
    from google.protobuf.message import DecodeError

    with suppress(DecodeError):
        return message.FromString(data)
    return None


def _parse_text(data: bytes, message: Proto) -> Proto:
    from google.protobuf import text_format

    with suppress(text_format.ParseError):
        return text_format.Parse(_text(data), message)
    return None


def _text(data: bytes) -> str:
    """Protobuf's parser takes only UTF-8, and ends a comment only at a line feed."""
    text = decoded(data).encode(errors="replace").decode()
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _report_text_error(data: bytes, graph_def: Proto, path: Path | None) -> None:
    """Point at the mistake in a text that starts as a graph does."""
    from google.protobuf import text_format

    text = _text(data)
    try:
        text_format.Parse(text, graph_def)
    except text_format.ParseError as error:
        if graph_def.node and error.GetLine():
            place = FileLocation(str(path or "<input>"), error.GetLine(), error.GetColumn(), text)
            raise CompileError(str(error).partition(" : ")[2], place) from None


def _is_graph(graph_def: Proto) -> bool:
    """The wire format has no tags, so one kind of message often parses as another."""
    nodes = graph_def.node
    return bool(nodes) and all(node.name and node.op.isidentifier() for node in nodes[:1])


def _tagged(meta_graphs: Proto, tags: Collection[str] | None) -> Proto:
    tag_sets = [set(meta.meta_info_def.tags) for meta in meta_graphs]
    wanted = set(tags) if tags is not None else {"serve"} if len(tag_sets) > 1 else tag_sets[0]
    if wanted not in tag_sets:
        known = " and ".join(str(sorted(tag_set)) for tag_set in tag_sets)
        raise CompileError(f"the SavedModel has no graph with tags {sorted(wanted)}, only {known}")
    return meta_graphs[tag_sets.index(wanted)]


def _read_meta_graph(meta: Proto, checkpoint: Path | None) -> Model:
    signatures = {
        name: Signature(_endpoints(signature.inputs), _endpoints(signature.outputs))
        for name, signature in sorted(meta.signature_def.items())
        if not name.startswith("__")  # those only set the model up
    }
    has_only_functions = meta.HasField("object_graph_def") and not signatures
    if has_only_functions and not (signatures := add_signatures(meta)):
        raise CompileError(
            "the SavedModel has no signatures, and no traced function that uses only variables "
            "and constants; save it with `signatures=`"
        )
    model = Model.of(meta.graph_def)
    model.signatures = signatures
    if checkpoint and has_only_functions:
        attach_objects(model, len(meta.object_graph_def.nodes), checkpoint)
    elif checkpoint:
        attach_checkpoint(model, meta.saver_def.restore_op_name, checkpoint)
    return model


def _endpoints(infos: Proto) -> list[Endpoint]:
    return [
        Endpoint(key, Port.parse(info.name), shape_from(info.tensor_shape))
        for key, info in sorted(infos.items())
    ]


def load_keras_file(path: Path) -> Any:
    load_tensorflow()
    from keras.src.saving import saving_lib  # the public function goes by the file's suffix

    try:
        with path.open("rb") as file:
            return saving_lib.load_model(file, compile=False, safe_mode=True)
    except Exception as error:  # Keras raises whatever the layer that it was building did
        raise CompileError(f"cannot load the Keras model {path}: {error}") from None

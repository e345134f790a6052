"""Telling what kind of source was given, and reading it."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from irkit.frontend import files, live
from irkit.frontend.loading import load_tensorflow
from irkit.frontend.locating import is_keras_file
from irkit.frontend.model import Model
from irkit.frontend.protos import Shape
from irkit.ir import CompileError


def read_source(source: Any, tags: Collection[str] | None, shapes: Sequence[Shape] | None) -> Model:
    tags = tags.split(",") if isinstance(tags, str) else tags
    if isinstance(source, str | os.PathLike):
        if not is_keras_file(path := Path(source)):
            return files.read_file(path, tags)
        return live.read_keras_model(files.load_keras_file(path), shapes)
    if isinstance(source, bytes):
        return files.read_bytes(source, tags)
    tf = load_tensorflow()
    if isinstance(source, tf.compat.v1.GraphDef):
        return Model.of(source)
    if isinstance(source, tf.types.experimental.ConcreteFunction):
        return replace(live.read_function(source), is_trusted=True)
    if live.is_keras_model(source):
        return replace(live.read_keras_model(source, shapes), is_trusted=True)
    hint = (
        "; call get_concrete_function() on it" if hasattr(source, "get_concrete_function") else ""
    )
    raise CompileError(f"cannot read a model from a {type(source).__name__}{hint}")

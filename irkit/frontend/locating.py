"""Which files a model on disk consists of."""

import glob
import zipfile
from contextlib import suppress
from pathlib import Path

from irkit.ir import CompileError

_SAVED_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")

# What follows the prefix in the names of a checkpoint's files, in the present format and the first.
_CHECKPOINT_ENDINGS = (".index", ".data-*", "", "-?????-of-?????")


def graph_file(path: Path) -> Path:
    """A checkpoint may also be named by its prefix, or by its folder if it is alone there."""
    if not path.is_dir():
        beside = Path(f"{path}.meta")
        return beside if beside.exists() and not path.exists() else path
    for name in _SAVED_MODEL_FILES:
        if (path / name).exists():
            return path / name
    found = sorted(path.glob("*.meta"))
    if len(found) > 1:
        names = [each.name for each in found]
        raise CompileError(f"{path} holds several checkpoints; choose one of {names}")
    if not found:
        raise CompileError(f"{path} is not a SavedModel: it has no saved_model.pb")
    return found[0]


def meta_graph_prefix(graph: Path) -> Path:
    return graph.with_suffix("")


def saved_model_prefix(graph: Path) -> Path:
    return graph.parent / "variables" / "variables"


def is_keras_file(path: Path) -> bool:
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return "config.json" in archive.namelist()
    return False


def files_of_model(path: Path) -> list[Path]:
    """All that reading the model may open. There are none to tell for a Keras file, whose layers
    are Python code, nor where a checkpoint's folder names further files."""
    try:
        graph = graph_file(path)
        prefixes = meta_graph_prefix(graph), saved_model_prefix(graph)
        if not graph.is_file() or is_keras_file(graph):
            return []
        if any((prefix / "checkpoint").exists() for prefix in prefixes):
            return []
        patterns = (glob.escape(str(p)) + end for p in prefixes for end in _CHECKPOINT_ENDINGS)
        found = (Path(name) for pattern in patterns for name in sorted(glob.glob(pattern)))
        return [graph, *filter(Path.is_file, found)]
    except OSError:
        return []

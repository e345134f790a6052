"""Getting a module, and the function to call in it, from whatever the user passed."""

import importlib.util
import os
from pathlib import Path
from typing import Any

from irkit.dialects import func
from irkit.ir import CompileError, Op, verify
from irkit.ir.diagnostics import suggestion
from irkit.ir.encoding import ir_text
from irkit.runtime.archive import is_archive


def is_ir(source: Any) -> bool:
    is_path = isinstance(source, str | os.PathLike)
    return isinstance(source, Op) or (is_path and Path(source).suffix.lower() == ".mlir")


def files_of(source: Any) -> list[Path]:
    """The files that decide what `load` gives, or none if more than files do."""
    if not isinstance(source, str | os.PathLike):
        return []
    if is_ir(source):
        return [Path(source)]
    from irkit.frontend.locating import files_of_model

    return files_of_model(Path(source))


def tensorflow_identity() -> tuple[str, int] | None:
    """Changes when TensorFlow is upgraded, and takes no import to find out."""
    try:
        spec = importlib.util.find_spec("tensorflow")
    except (ImportError, ValueError):
        return None
    return (spec.origin, os.stat(spec.origin).st_mtime_ns) if spec and spec.origin else None


def load(source: Any, signature: str | None, **selection: Any) -> tuple[Op, str]:
    """A module that we may change, and the name of its entry function."""
    if isinstance(source, str | os.PathLike) and is_archive(Path(source)):
        raise CompileError(f"'{source}' is compiled already; open it with irkit.load")
    if not is_ir(source):
        from irkit.frontend import import_tensorflow

        imported = import_tensorflow(source, signature=signature, **selection)
        return imported, _entry_function(imported, None)
    if given := [name for name, value in selection.items() if value is not None]:
        raise CompileError(f"'{given[0]}' applies to TensorFlow models, but the source is IR")
    if isinstance(source, Op) and source.name != "builtin.module":
        raise source.error("cannot be compiled by itself; pass the module")
    module = source.clone() if isinstance(source, Op) else _parse(Path(source))
    verify(module)
    return module, _entry_function(module, signature)


def _parse(path: Path) -> Op:
    from irkit.syntax import parse_module

    try:
        text = ir_text(path.read_bytes(), str(path))
    except OSError as error:
        raise CompileError(f"cannot read '{path}': {error.strerror}") from None
    module: Op = parse_module(text, str(path))
    return module


def public_functions(module: Op) -> list[str]:
    functions = func.functions_in(module)
    return [op.sym_name for op in functions if op.is_public and op.body.blocks]


def _entry_function(module: Op, wanted: str | None) -> str:
    names = public_functions(module)
    if not names:
        raise CompileError("the module has no public function", module.location)
    if wanted is None and len(names) == 1:
        return names[0]
    if (name := wanted or "main") in names:
        return name
    hint = suggestion(name, names) or f"; choose one of {', '.join(names)} as the signature"
    raise CompileError(f"the module has no public function '{name}'{hint}")

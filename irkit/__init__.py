"""irkit: a tensor compiler toolkit in the style of MLIR."""

import importlib
from typing import TYPE_CHECKING, Any

from irkit.ir.diagnostics import CompileError, Error, ExecutionError

if TYPE_CHECKING:
    from irkit.api import Compiled, Options, compile, load

__all__ = ["CompileError", "Compiled", "Error", "ExecutionError", "Options", "compile", "load"]


def __getattr__(name: str) -> Any:
    """The API brings in NumPy, which the tools that only transform IR can start without."""
    if name not in __all__:
        raise AttributeError(f"module 'irkit' has no attribute '{name}'")
    return getattr(importlib.import_module("irkit.api"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})

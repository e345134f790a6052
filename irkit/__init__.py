"""irkit: a tensor compiler toolkit in the style of MLIR."""

import importlib
from typing import TYPE_CHECKING, Any

from irkit.ir.diagnostics import CompileError, Error, ExecutionError

if TYPE_CHECKING:
    from irkit import testing
    from irkit.api import Compiled, Options, compile, load
    from irkit.api.tensorflow import Session, jit

__all__ = [
    "CompileError",
    "Compiled",
    "Error",
    "ExecutionError",
    "Options",
    "Session",
    "compile",
    "jit",
    "load",
    "testing",
]

_NEED_TENSORFLOW = ("Session", "jit")


def __getattr__(name: str) -> Any:
    """The API brings in NumPy, which the tools that only transform IR can start without."""
    if name not in __all__:
        raise AttributeError(f"module 'irkit' has no attribute '{name}'")
    if name == "testing":
        return importlib.import_module("irkit.testing")
    package = "irkit.api.tensorflow" if name in _NEED_TENSORFLOW else "irkit.api"
    return getattr(importlib.import_module(package), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})

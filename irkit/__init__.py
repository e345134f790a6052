"""irkit: a tensor compiler toolkit in the style of MLIR."""

from irkit.ir.diagnostics import CompileError, Error, ExecutionError

__all__ = ["CompileError", "Error", "ExecutionError"]

"""The Python interface: from a model to a function on NumPy arrays."""

from irkit.api.compiled import Compiled
from irkit.api.compiler import compile
from irkit.api.options import Options
from irkit.api.saving import load

__all__ = ["Compiled", "Options", "compile", "load"]

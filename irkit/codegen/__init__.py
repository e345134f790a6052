"""Printing fully lowered IR as source code. The emitters decide nothing: the passes have."""

from irkit.codegen.c.source import CSource, emit_c
from irkit.codegen.signature import Parameter, Signature, signature_of

__all__ = ["CSource", "Parameter", "Signature", "emit_c", "signature_of"]

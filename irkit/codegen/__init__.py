"""Printing fully lowered IR as source code. The emitters decide nothing: the passes have."""

from irkit.codegen.c.source import CSource, emit_c
from irkit.codegen.signature import Parameter, Signature as Signature, signature_of as signature_of

__all__ = ["CSource", "Parameter", "emit_c"]

"""Floating-point values as bit patterns, without NumPy."""

import math
import struct

from irkit.ir.types import FloatType, bf16, f16, f32, f64

_STRUCT_CODES = {f16: "<e", f32: "<f", f64: "<d"}


def float_to_bits(value: float, type: FloatType) -> int:
    """Round to the nearest value of `type`, ties to even."""
    if type is bf16:
        bits = float_to_bits(value, f32)
        return bits >> 16 if math.isnan(value) else (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    try:
        return int.from_bytes(struct.pack(_STRUCT_CODES[type], value), "little")
    except OverflowError:
        return float_to_bits(math.copysign(math.inf, value), type)


def bits_to_float(bits: int, type: FloatType) -> float:
    if type is bf16:
        return bits_to_float(bits << 16, f32)
    return float(struct.unpack(_STRUCT_CODES[type], bits.to_bytes(type.width // 8, "little"))[0])


def float_text(bits: int, type: FloatType) -> str:
    """A literal that reads back to the same bits: MLIR's six digits where they are enough."""
    value = bits_to_float(bits, type)
    if not math.isfinite(value):
        return f"0x{bits:0{type.width // 4}X}"
    candidates = (f"{value:.{digits}e}" for digits in range(6, 17))
    return next(text for text in candidates if float_to_bits(float(text), type) == bits)

"""Floating-point values as bit patterns, without NumPy."""

import math
import struct
from typing import NamedTuple

from irkit.ir.types import FloatType, f16, f32, f64

STRUCT_CODES = {f16: "e", f32: "f", f64: "d"}


class _Encoding(NamedTuple):
    exponent_bits: int
    fraction_bits: int
    bias: int
    # "ieee" has infinities and NaNs. The others have no infinity, and their one NaN is
    # "all ones", "negative zero" or "none".
    nan: str = "ieee"
    sign_bits: int = 1
    stores_leading_one: bool = False

    @property
    def magnitude_bits(self) -> int:
        return self.exponent_bits + self.stores_leading_one + self.fraction_bits


_ENCODINGS = {
    "f4E2M1FN": _Encoding(2, 1, 1, "none"),
    "f6E2M3FN": _Encoding(2, 3, 1, "none"),
    "f6E3M2FN": _Encoding(3, 2, 3, "none"),
    "f8E3M4": _Encoding(3, 4, 3),
    "f8E4M3": _Encoding(4, 3, 7),
    "f8E4M3FN": _Encoding(4, 3, 7, "all ones"),
    "f8E4M3FNUZ": _Encoding(4, 3, 8, "negative zero"),
    "f8E4M3B11FNUZ": _Encoding(4, 3, 11, "negative zero"),
    "f8E5M2": _Encoding(5, 2, 15),
    "f8E5M2FNUZ": _Encoding(5, 2, 16, "negative zero"),
    "f8E8M0FNU": _Encoding(8, 0, 127, "all ones", sign_bits=0),
    "bf16": _Encoding(8, 7, 127),
    "f16": _Encoding(5, 10, 15),
    "tf32": _Encoding(8, 10, 127),
    "f32": _Encoding(8, 23, 127),
    "f64": _Encoding(11, 52, 1023),
    "f80": _Encoding(15, 63, 16383, stores_leading_one=True),
    "f128": _Encoding(15, 112, 16383),
}

FLOAT_TYPES = {
    name: FloatType(name, encoding.sign_bits + encoding.magnitude_bits)
    for name, encoding in _ENCODINGS.items()
}


def float_to_bits(value: float, type: FloatType) -> int:
    """Round to the nearest value of `type`, ties to even."""
    if type not in STRUCT_CODES:
        return _encode(value, _ENCODINGS[type.name])
    try:
        return int.from_bytes(struct.pack(f"<{STRUCT_CODES[type]}", value), "little")
    except OverflowError:
        return float_to_bits(math.copysign(math.inf, value), type)


def bits_to_float(bits: int, type: FloatType) -> float:
    if type not in STRUCT_CODES:
        return _decode(bits, _ENCODINGS[type.name])
    data = bits.to_bytes(type.width // 8, "little")
    return float(struct.unpack(f"<{STRUCT_CODES[type]}", data)[0])


def float_text(bits: int, type: FloatType) -> str:
    """A literal that reads back to the same bits: MLIR's six digits where they are enough."""
    value = bits_to_float(bits, type)
    for digits in range(6, 17) if math.isfinite(value) else ():
        if float_to_bits(float(text := f"{value:.{digits}e}"), type) == bits:
            return text
    return f"0x{bits:0{type.width // 4}X}"


def _largest_finite(encoding: _Encoding) -> int:
    all_ones = (1 << encoding.exponent_bits + encoding.fraction_bits) - 1
    reserved = {"ieee": 1 << encoding.fraction_bits, "all ones": 1}
    return all_ones - reserved.get(encoding.nan, 0)


def _encode(value: float, encoding: _Encoding) -> int:
    places, largest = encoding.fraction_bits, _largest_finite(encoding)
    is_negative = math.copysign(1, value) < 0 and encoding.sign_bits
    magnitude = largest + 1
    if math.isnan(value) and encoding.nan == "ieee":
        magnitude |= 1 << places - 1
    elif value == 0:
        magnitude = 0
    elif math.isfinite(value):
        exponent = max(math.frexp(value)[1] - 1 + encoding.bias, 1 if places else 0)
        significand = round(math.ldexp(abs(value), places + encoding.bias - exponent))
        # Adding lets a significand that was rounded up carry into the exponent.
        magnitude = max(0, min((exponent - 1 << places) + significand, largest + 1))
    if encoding.nan == "negative zero" and not 0 < magnitude <= largest:
        return magnitude
    if encoding.nan == "none":
        magnitude = min(magnitude, largest)
    if encoding.stores_leading_one:
        exponent, fraction = divmod(magnitude, 1 << places)
        magnitude = (2 * exponent + bool(exponent) << places) + fraction
    return is_negative << encoding.magnitude_bits | magnitude


def _decode(bits: int, encoding: _Encoding) -> float:
    places = encoding.fraction_bits
    is_negative, magnitude = divmod(bits, 1 << encoding.magnitude_bits)
    exponent, fraction = divmod(magnitude, 1 << places)
    exponent >>= encoding.stores_leading_one
    if (exponent << places) + fraction > _largest_finite(encoding):
        value = math.inf if encoding.nan == "ieee" and not fraction else math.nan
    elif is_negative and not magnitude and encoding.nan == "negative zero":
        value = math.nan
    elif not exponent and places:
        value = math.ldexp(fraction, 1 - encoding.bias - places)
    elif exponent - encoding.bias > 1023:
        value = math.inf
    else:
        value = math.ldexp(1 + fraction / (1 << places), exponent - encoding.bias)
    return -value if is_negative else value

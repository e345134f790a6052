"""Numbers, strings and names."""

import re

from irkit.ir import DYNAMIC, CompileError, Type
from irkit.ir.floats import float_to_bits
from irkit.ir.types import FloatType, IndexType, IntegerType, i1
from irkit.syntax.limits import MAX_INTEGER_WIDTH
from irkit.syntax.reader import Reader, Token, action

_ESCAPE = re.compile(rb"\\([0-9a-fA-F]{2}|.)")
_ESCAPED = {b"n": b"\n", b"t": b"\t", b'"': b'"', b"\\": b"\\"}


def unquote(literal: str) -> str:
    if "\\" not in literal:
        return literal[1:-1]
    data = _ESCAPE.sub(_unescape, literal[1:-1].encode(errors="surrogateescape"))
    return data.decode(errors="surrogateescape")


def _unescape(escape: re.Match[bytes]) -> bytes:
    if len(escape[1]) == 2:
        return bytes([int(escape[1], 16)])
    if escape[1] not in _ESCAPED:
        raise CompileError("unknown escape in string literal")
    return _ESCAPED[escape[1]]


def read_integer(literal: str) -> int:
    if len(literal) > MAX_INTEGER_WIDTH // 3:
        raise CompileError("integer literal is too long")
    return int(literal, 16 if "x" in literal else 10)


def read_int64(literal: str) -> int:
    value = read_integer(literal)
    if not -(2**63) <= value < 2**63:
        raise CompileError("integer literal does not fit in 64 bits")
    return value


def scalar_bits(literal: str, type: Type) -> int:
    """The bits of the number of the given type that a literal stands for."""
    if literal in ("true", "false"):
        if type is not i1:
            raise CompileError(f"'{literal}' is not a value of type {type}")
        return literal == "true"
    if isinstance(type, FloatType):
        return _float_bits(literal, type)
    if not isinstance(type, IntegerType | IndexType) or "." in literal:
        raise CompileError(f"'{literal}' is not a value of type {type}")
    width, sign = (type.width, type.sign) if isinstance(type, IntegerType) else (64, "s")
    value, half = read_integer(literal), (1 << width) // 2
    if not (0 if sign == "u" else -half) <= value < (half if sign == "s" else 1 << width):
        raise CompileError(f"integer constant out of range for type {type}")
    return value % (1 << width)


def _float_bits(literal: str, type: FloatType) -> int:
    if "." in literal:
        return float_to_bits(float(literal), type)
    if "x" not in literal:
        raise CompileError(f"'{literal}' is an integer, but {type} needs a float: add '.0'")
    bits = read_integer(literal)
    if literal.startswith("-") or bits >> type.width:
        raise CompileError(f"hexadecimal float constant out of range for type {type}")
    return bits


@action
def integer(reader: Reader, token: Token) -> int:
    return read_int64(token[0])


@action
def dynamic(reader: Reader) -> int:
    return DYNAMIC


@action
def string(reader: Reader, token: Token) -> str:
    return unquote(token[0])


@action
def keyword(reader: Reader, token: Token) -> str:
    return token[0]


@action
def symbol(reader: Reader, token: Token) -> str:
    name = token[0][1:]
    return unquote(name) if name.startswith('"') else name

"""Constant arrays. A literal is one token, taken apart here once its type is known."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, TypeAlias

from irkit.ir import Attribute, CompileError, ShapedType, Type
from irkit.ir.attributes import VerbatimAttr
from irkit.ir.elements import Blob, DenseAttr, DenseResourceAttr, DenseStringsAttr
from irkit.ir.types import ComplexType, FloatType, IndexType, IntegerType, byte_size, byte_width, i1
from irkit.syntax.actions.literals import scalar_bits, unquote
from irkit.syntax.reader import Reader, Token, action

Untyped: TypeAlias = Callable[[ShapedType], Attribute]
"""A literal that is waiting for its type."""

_NUMBER = r"(?:-?(?:0x[0-9a-fA-F]++|[0-9]++(?:\.[0-9]*+(?:[eE][+-]?[0-9]++)?)?)|true|false)"
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_ELEMENT = re.compile(rf"({_NUMBER}|\(\s*{_NUMBER}\s*,\s*{_NUMBER}\s*\)|{_STRING})")
_COMMENT = re.compile(rf"({_STRING})|//.*")


@action
def typed_elements(reader: Reader, literal: Untyped, type: Type) -> Attribute:
    return reader.compound(with_type(literal, type), (type,))


def with_type(literal: Untyped, type: Type) -> Attribute:
    if not isinstance(type, ShapedType) or not type.is_static:
        raise CompileError(f"elements need a type with a static shape, but got {type}")
    return literal(type)


@action
def dense_elements(reader: Reader, token: Token | None) -> Untyped:
    return lambda type: _dense(token[0].rstrip() if token else "", type)


@action
def sparse_elements(reader: Reader, token: Token | None) -> Untyped:
    return lambda type: VerbatimAttr(f"sparse<{token[0] if token else ''}> : {type}")


@action
def resource_elements(reader: Reader, name: str) -> Untyped:
    blob, offset = reader.blobs.setdefault(name, Blob(None, name)), reader.start

    def typed(type: ShapedType) -> Attribute:
        reader.resource_uses.append((attribute := DenseResourceAttr(type, blob), offset))
        return attribute

    return typed


@action
def resources(reader: Reader, sections: list[tuple[str, Any]]) -> None:
    """Fill in the blobs. Other resources, such as a reproducer's options, are passed over."""
    for name, token in _entries(_entries(sections).get("dialect_resources")).get("builtin") or ():
        if isinstance(token, list) or not token[0].startswith('"0x') or len(token[0]) < 12:
            raise CompileError(f"expected resource '{name}' to be a string of hex digits")
        blob, literal = reader.blobs.setdefault(name, Blob(None, name)), token[0]
        blob.alignment = int.from_bytes(_hex_bytes(literal[3:11]), "little")
        blob.data = _hex_bytes(literal[11:-1])


def _entries(section: Any) -> dict[str, Any]:
    pairs = section if isinstance(section, list) else []
    return {name: value for name, value in pairs if isinstance(value, list)}


def check_resource_sizes(reader: Reader) -> None:
    for attribute, offset in reader.resource_uses:
        blob, type = attribute.blob, attribute.type
        if blob.data is None or not _is_numeric(type.element):
            continue
        if len(blob.data) != (wanted := byte_size(type)):
            message = f"resource '{blob.name}' has {len(blob.data)} bytes, but {type} has {wanted}"
            raise reader.error(message, offset)


def _is_numeric(element: Type) -> bool:
    return isinstance(element, IntegerType | IndexType | FloatType | ComplexType)


def _dense(text: str, type: ShapedType) -> Attribute:
    element = type.element
    if _is_numeric(element) and text.startswith('"0x') and text.endswith('"'):
        return DenseAttr(type, _unpack(_hex_bytes(text[3:-1]), type))
    literals = _flatten(text, type)
    if not _is_numeric(element):
        if not all(literal.startswith('"') for literal in literals):
            raise CompileError(f"expected strings as the elements of {type}")
        strings = tuple(map(unquote, literals))
        return DenseStringsAttr(type, strings[:1] if len(set(strings)) == 1 else strings)
    is_complex = isinstance(element, ComplexType)
    if any(text[0] == '"' or (text[0] == "(") != is_complex for text in literals):
        raise CompileError(f"expected each element to be a value of type {element}")
    if isinstance(element, ComplexType):
        literals = [part.strip() for pair in literals for part in pair[1:-1].split(",")]
        element = element.element
    width = byte_width(element)
    encoded = {text: scalar_bits(text, element).to_bytes(width, "little") for text in set(literals)}
    return DenseAttr(type, b"".join(map(encoded.__getitem__, literals)))


def _flatten(text: str, type: ShapedType) -> list[str]:
    """The elements of a literal whose brackets have the shape of `type`, or of a splat."""
    pieces = _ELEMENT.split(_COMMENT.sub(r"\1", text) if "//" in text else text)
    literals, outline = pieces[1::2], "".join("\0".join(pieces[::2]).split())
    if outline == "\0" or (not outline and not type.size):
        return literals if type.size else []
    expected = "\0"
    for size in reversed(type.shape):
        if size * len(expected) > len(outline):  # a huge shape must not be written out
            expected = "?" * (len(outline) + 1)
        else:
            expected = f"[{','.join([expected] * size)}]"
    if outline != expected or "\0" in text:
        raise CompileError(f"the literal is malformed, or does not have the shape of {type}")
    return literals


def _hex_bytes(digits: str) -> bytes:
    try:
        return bytes.fromhex(digits)
    except ValueError:
        raise CompileError("expected a string of hex digits, two for each byte") from None


def _unpack(data: bytes, type: ShapedType) -> bytes:
    """Widen the elements of a hex literal, which take as few bytes as they can, to `byte_width`."""
    element = type.element
    if element is i1 and len(data) == (type.size + 7) // 8:
        return bytes(data[at // 8] >> at % 8 & 1 for at in range(type.size))
    part = element.element if isinstance(element, ComplexType) else element
    stored, wide = max(1, (getattr(part, "width", 64) + 7) // 8), byte_width(part)
    each = stored * byte_width(element) // wide
    if len(data) not in (each, each * type.size):
        raise CompileError(f"the hex literal has {len(data)} bytes, which does not fit {type}")
    if (bits := getattr(part, "width", 64)) != 8 * wide:
        chunks = (data[at : at + stored] for at in range(0, len(data), stored))
        numbers = (int.from_bytes(chunk, "little") % (1 << bits) for chunk in chunks)
        data = b"".join(number.to_bytes(wide, "little") for number in numbers)
    return data if type.size else b""

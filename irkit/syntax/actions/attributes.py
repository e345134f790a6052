"""The builtin attributes, but for elements, affine maps and locations."""

from irkit.ir import Attribute, CompileError, Type, attributes as attrs
from irkit.ir.types import FloatType, IntegerType, f64, i1, i64
from irkit.syntax.actions.literals import scalar_bits
from irkit.syntax.reader import Reader, Token, action


@action
def number_attribute(reader: Reader, token: Token, type: Type | None) -> Attribute:
    type = type or (f64 if "." in token[0] else i64)
    bits = scalar_bits(token[0], type)
    if isinstance(type, FloatType):
        return attrs.FloatAttr(bits, type)
    return attrs.IntegerAttr(bits, type)


@action
def boolean_attribute(reader: Reader, token: Token) -> Attribute:
    return attrs.IntegerAttr(token[0] == "true", i1)


@action
def string_attribute(reader: Reader, text: str, type: Type | None) -> Attribute:
    value = attrs.StringAttr(text)
    return reader.compound(attrs.TypedAttr(value, type), (type,)) if type else value


@action
def unit_attribute(reader: Reader) -> Attribute:
    return attrs.UnitAttr()


@action
def type_attribute(reader: Reader, type: Type) -> Attribute:
    return reader.compound(attrs.TypeAttr(type), (type,))


@action
def flat_reference(reader: Reader, name: str) -> Attribute:
    return attrs.SymbolRefAttr(name)


@action
def nested_reference(reader: Reader, outer: attrs.SymbolRefAttr, name: str) -> Attribute:
    return reader.compound(attrs.SymbolRefAttr(outer.name, (*outer.nested, name)), (outer,))


@action
def array(reader: Reader, items: list[Attribute]) -> Attribute:
    return reader.compound(attrs.ArrayAttr(tuple(items)), items)


@action
def dictionary(reader: Reader, entries: list[tuple[str, Attribute | None]]) -> dict[str, Attribute]:
    found: dict[str, Attribute] = {}
    for name, value in entries:
        if name in found:
            raise CompileError(f"duplicate key '{name}' in dictionary attribute")
        if not name:
            raise CompileError("the name of an attribute cannot be empty")
        found[name] = value or attrs.UnitAttr()
    return found


@action
def dictionary_attribute(reader: Reader, entries: dict[str, Attribute]) -> Attribute:
    return reader.compound(attrs.DictionaryAttr.of(entries), entries.values())


@action
def dense_array(reader: Reader, element: Type, tokens: list[Token] | None) -> Attribute:
    if not isinstance(element, IntegerType | FloatType):
        raise CompileError(f"expected an integer or a float type, but got {element}")
    values = [scalar_bits(token[0], element) for token in tokens or ()]
    if isinstance(element, IntegerType):
        values = [attrs.wrap_integer(value, element) for value in values]
    return attrs.DenseArrayAttr(tuple(values), element)


@action
def strided_layout(reader: Reader, strides: list[int], offset: int | None) -> Attribute:
    return attrs.StridedLayout(tuple(strides), offset or 0)


@action
def distinct_attribute(reader: Reader, number: int, value: Attribute | None) -> Attribute:
    return reader.compound(attrs.VerbatimAttr(f"distinct[{number}]<{value or ''}>"), (value,))

"""Printing attributes as part of a module: maps go to aliases, and blobs to the trailer."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from irkit.ir import AffineMap, Attribute
from irkit.ir.affine import IntegerSet
from irkit.ir.attributes import ArrayAttr, DictionaryAttr, IntegerAttr, UnitAttr, name_text
from irkit.ir.elements import Blob, DenseAttr, DenseResourceAttr, ElementsAttr

_ELIDED = "__elided__"


class AttributePrinter:
    def __init__(self, elide_larger_than: int | None) -> None:
        self._elide_larger_than = elide_larger_than
        self._texts: dict[Attribute, str] = {}
        self._aliased: dict[str, list[Attribute]] = {"map": [], "set": []}
        self._blob_names: dict[Blob, str] = {}
        self._blob_counts: dict[str, int] = {}  # for each name taken, the last suffix tried on it

    def text(self, attribute: Attribute) -> str:
        if attribute not in self._texts:
            self._texts[attribute] = self._spell(attribute)
        return self._texts[attribute]

    def dictionary(self, entries: Mapping[str, Attribute]) -> str:
        texts = [
            name_text(key) + ("" if isinstance(value, UnitAttr) else f" = {self.text(value)}")
            for key, value in sorted(entries.items())
        ]
        return f"{{{', '.join(texts)}}}"

    def aliases(self) -> Iterator[str]:
        """The definitions of the aliases used so far."""
        for attributes in self._aliased.values():
            yield from (f"{self._texts[attribute]} = {attribute}\n" for attribute in attributes)

    def resources(self) -> Iterator[str]:
        """The trailer that holds the blobs used so far."""
        opening = separator = "\n{-#\n  dialect_resources: {\n    builtin: {\n"
        for blob, name in self._blob_names.items():
            if blob.data is not None:
                alignment = blob.alignment.to_bytes(4, "little").hex().upper()
                yield f'{separator}      {name_text(name)}: "0x{alignment}'
                yield memoryview(blob.data).hex().upper()  # type: ignore[arg-type]
                separator = '",\n'
        if separator is not opening:
            yield '"\n    }\n  }\n#-}\n'

    def _spell(self, attribute: Attribute) -> str:
        match attribute:
            case ArrayAttr(items):
                texts = [
                    i.short_text() if isinstance(i, IntegerAttr) else self.text(i) for i in items
                ]
                return f"[{', '.join(texts)}]"
            case DictionaryAttr():
                return self.dictionary(attribute.as_dict())
            case AffineMap() | IntegerSet():
                stem = "map" if isinstance(attribute, AffineMap) else "set"
                self._aliased[stem].append(attribute)
                return f"#{stem}{len(self._aliased[stem]) - 1 or ''}"
            case ElementsAttr() if self._is_elided(attribute):
                return f"dense_resource<{_ELIDED}> : {attribute.type}"
            case DenseResourceAttr(type, blob):
                return f"dense_resource<{name_text(self._blob_name(blob))}> : {type}"
        return str(attribute)

    def _is_elided(self, elements: ElementsAttr) -> bool:
        if self._elide_larger_than is None or (
            isinstance(elements, DenseAttr) and elements.is_splat
        ):
            return False
        return elements.type.size > self._elide_larger_than

    def _blob_name(self, blob: Blob) -> str:
        if blob not in self._blob_names:
            name = blob.name
            while name in self._blob_counts:
                self._blob_counts[blob.name] += 1
                name = f"{blob.name}_{self._blob_counts[blob.name]}"
            self._blob_counts[name] = 0
            self._blob_names[blob] = name
        return self._blob_names[blob]

"""The parts of vector ops that a format cannot describe."""

from __future__ import annotations

from typing import Any

from irkit.ir import AffineMap, Attribute, ShapedType, TensorType, Type, VectorType
from irkit.syntax import Directive, ParsedOp, Printer, directive


def _minor_identity(base: ShapedType, vector: VectorType) -> AffineMap:
    """The map that a transfer has when it gives none: along the last axes of its base."""
    rank = vector.rank - (base.element.rank if isinstance(base.element, VectorType) else 0)
    if base.rank == 0 and vector.shape == (1,):
        return AffineMap(0, (0,))
    return AffineMap.projection(base.rank, range(max(base.rank - rank, 0), base.rank))


@directive
class TransferTail(Directive):
    """The attributes that differ from their defaults, and the types of the two parts given."""

    rule = 'optional_dictionary ":" type "," type'
    writes_dictionary = True

    def read(self, op: ParsedOp, entries: dict[str, Attribute] | None, *types: Type) -> None:
        op.types.update({part.name: [type] for part, type in zip(self.parts, types, strict=True)})
        is_read = self.parts[0].name == "base"
        base, vector = types if is_read else types[::-1]
        if not isinstance(base, ShapedType) or not isinstance(vector, VectorType):
            raise op.error("needs a vector type, and a memref or ranked tensor type")
        if not is_read and isinstance(base, TensorType):
            op.types["updated"] = [base]
        op.attributes.update(entries or ())
        map = op.attributes.setdefault("permutation_map", _minor_identity(base, vector))
        if isinstance(map, AffineMap) and "in_bounds" not in op.attributes:
            op.set(in_bounds=[False] * len(map.results))

    def write(self, op: Any, printer: Printer) -> str:
        values = [part.read(op) for part in self.parts]
        vector = next(value.type for value in values if value is not op.base)
        elided = {"operandSegmentSizes"}
        if op.permutation_map is _minor_identity(op.base.type, vector):
            elided.add("permutation_map")
        if not any(op.in_bounds):
            elided.add("in_bounds")
        shown = {key: value for key, value in op.attributes.items() if key not in elided}
        return f"{printer.dictionary(shown)} " * bool(shown) + f": {printer.types_of(values)}"

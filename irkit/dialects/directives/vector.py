"""The parts of vector ops that a format cannot describe."""

from __future__ import annotations

from typing import Any

from irkit.ir import AffineMap, Attribute, ShapedType, TensorType, Type, VectorType
from irkit.ir.attributes import from_attribute
from irkit.ir.registry import dialects
from irkit.syntax import Directive, ParsedOp, Printer, directive
from irkit.syntax.limits import MAX_RESULTS
from irkit.syntax.statements import ParsedBlock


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


@directive
class OuterProductTypes(Directive):
    """The types of the operands, from which that of the result follows."""

    rule = 'type "," type'

    def read(self, op: ParsedOp, lhs: Type, rhs: Type) -> None:
        if not isinstance(lhs, VectorType):
            raise op.error(f"expects a vector first, but got {lhs}")
        result = lhs
        if isinstance(rhs, VectorType):
            scalable = (*lhs.scalable, *(lhs.rank + axis for axis in rhs.scalable))
            result = VectorType(lhs.shape + rhs.shape, lhs.element, scalable)
        op.types.update(lhs=[lhs], rhs=[rhs], result=[result])

    def write(self, op: Any, printer: Printer) -> str:
        return printer.types_of(op.operands[:2])


@directive
class ShuffleTypes(OuterProductTypes):
    def read(self, op: ParsedOp, lhs: Type, rhs: Type) -> None:
        rows = len(from_attribute(op.attributes["mask"]))
        if not isinstance(lhs, VectorType) or not rows:
            raise op.error("expects vectors, and a mask that is not empty")
        op.types.update(first=[lhs], second=[rhs], result=[lhs.with_shape((rows, *lhs.shape[1:]))])


@directive
class EachLane(Directive):
    """The type of a vector that gives one result for each of its lanes."""

    rule = "type"

    def read(self, op: ParsedOp, type: Type) -> None:
        if not isinstance(type, VectorType) or type.size > MAX_RESULTS:
            raise op.error(f"expects a vector of at most {MAX_RESULTS} lanes, but got {type}")
        op.types.update(source=[type], elements=[type.element] * type.size)

    def write(self, op: Any, printer: Printer) -> str:
        return str(op.source.type)


@directive
class MaskedOp(Directive):
    """A region that yields the results of its one op without saying so."""

    rule = "region"

    def read(self, op: ParsedOp, blocks: list[ParsedBlock]) -> None:
        op.regions["body"] = blocks or [ParsedBlock(None, (), [])]
        op.finishers.append(self._terminate)

    def _terminate(self, op: Any) -> None:
        block, terminator = op.body.block, dialects["vector"].ops["vector.yield"]
        if not isinstance(block.last, terminator):
            block.insert(terminator(block.last.results if block.last else (), location=op.location))

    def write(self, op: Any, printer: Printer) -> str:
        last = op.body.block.terminator
        is_implied = last.operands == (last.previous.results if last.previous else ())
        return printer.region(op.body, without=last if is_implied else None)

"""Vectors of booleans that switch off the lanes past a corner."""

from irkit.dialects.checks import check_body, check_types, types_of
from irkit.dialects.vector.arithmetic import dialect
from irkit.ir import (
    Attr,
    Body,
    Op,
    Operand,
    Operands,
    OptionalOperand,
    Result,
    Results,
    Trait,
    kinds,
)
from irkit.ir.constraints import Constraint, Index, Vector
from irkit.ir.types import element_of, i1

MaskVector = Constraint(
    "a vector of i1", lambda type: Vector.accepts(type) and element_of(type) is i1
)


@dialect.op("constant_mask", traits=(Trait.PURE,))
class ConstantMask(Op):
    """True below the given size along each axis."""

    sizes = Attr(kinds.INTS, key="mask_dim_sizes")
    result = Result(MaskVector)
    format = "$sizes attr-dict `:` type($result)"

    def verify(self) -> None:
        shape = self.result.shape or (1,)
        pairs = zip(self.sizes, shape, strict=False)
        if len(self.sizes) != len(shape) or not all(0 <= size <= limit for size, limit in pairs):
            raise self.error(f"expects a size within each axis of {self.result.type}")


@dialect.op("create_mask", traits=(Trait.PURE,))
class CreateMask(Op):
    """True below sizes that are known at run time."""

    sizes = Operands(Index)
    result = Result(MaskVector)
    format = "$sizes attr-dict `:` type($result)"

    def verify(self) -> None:
        if len(self.sizes) != max(len(self.result.shape), 1):
            raise self.error(f"expects a size for each axis of {self.result.type}")


@dialect.op("mask", traits=(Trait.RECURSIVE_EFFECTS, Trait.SINGLE_BLOCK))
class Mask(Op):
    """Runs the op in its region on some lanes only."""

    mask = Operand(MaskVector)
    passthru = OptionalOperand()
    body = Body()
    outputs = Results()
    format = (
        "$mask (`,` $passthru^)? custom<MaskedOp> attr-dict `:` type($mask) "
        "custom<ArrowResults>($outputs)"
    )

    def verify(self) -> None:
        yielded = check_body(self, self.body, (), Yield).values
        check_types(self, "results", self.results, types_of(yielded))
        if len(self.children()) > 2:
            raise self.error("expects only one op to mask")


@dialect.op("yield", traits=(Trait.TERMINATOR, Trait.PURE))
class Yield(Op):
    """Ends the region of a `vector.mask`."""

    values = Operands()
    format = "attr-dict ($values^ `:` type($values))?"

"""Constants, arithmetic, comparisons and casts, on scalars or lane by lane."""

from collections.abc import Callable

from irkit.ir import (
    Attr,
    Builder,
    DefaultAttr,
    Dialect,
    Op,
    Operand,
    Result,
    ShapedType,
    Trait,
    Type,
    Value,
    kinds,
)
from irkit.ir.attributes import FloatAttr, IntegerAttr, scalar_attribute
from irkit.ir.constraints import BoolLike, FloatLike, IntegerLike
from irkit.ir.elements import DenseAttr, ElementsAttr
from irkit.ir.registry import OpClass
from irkit.ir.types import i1, index, with_element

dialect = Dialect("arith")

FASTMATH = kinds.dialect_enum("arith.fastmath")
FASTMATH_FORMAT = "(`fastmath` `` $fastmath^)? attr-dict"
_OVERFLOW = kinds.dialect_enum("arith.overflow")
_TYPED_VALUE: kinds.Kind[IntegerAttr | FloatAttr | ElementsAttr] = kinds.Kind(
    "an integer, a float or elements",
    lambda a: isinstance(a, IntegerAttr | FloatAttr | ElementsAttr),
    lambda a: a,
)
FLOAT_PREDICATES = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"
INTEGER_PREDICATES = "eq ne slt sle sgt sge ult ule ugt uge"


@dialect.op("constant", traits=(Trait.PURE, Trait.CONSTANT))
class Constant(Op):
    """A value known at compile time."""

    value = Attr(_TYPED_VALUE)
    result = Result()
    format = "attr-dict custom<TypedValue>($value)"

    def suggested_name(self) -> str:
        value = self.attributes.get("value")
        if not isinstance(value, IntegerAttr):
            return "cst"
        if value.type is i1:
            return str(value)
        return f"c{value.value}" if value.type is index else f"c{value.value}_{value.type}"


def materialize(b: Builder, value: IntegerAttr | FloatAttr | ElementsAttr) -> Value:
    return b.value(Constant, value=value, result=value.type)


def constant(b: Builder, value: float, type: Type) -> Value:
    """A scalar, or a vector or tensor whose every element is `value`."""
    if isinstance(type, ShapedType):
        return materialize(b, DenseAttr.splat(value, type))
    return materialize(b, scalar_attribute(value, type))


def constant_value(value: Value) -> int | float | None:
    """The number that a scalar, or every element of an array, is known to be."""
    owner = value.defined_by(Op)
    known = owner.attributes["value"] if owner and Trait.CONSTANT in owner.traits else None
    known = known.splat_value if isinstance(known, DenseAttr) else known
    return known.value if isinstance(known, IntegerAttr | FloatAttr) else None


class FloatUnary(Op):
    operand = Operand(FloatLike)
    result = Result(like=operand)
    fastmath = DefaultAttr(FASTMATH, "none")
    format = f"$operand {FASTMATH_FORMAT} `:` type($operand)"


class FloatBinary(Op):
    lhs = Operand(FloatLike)
    rhs = Operand(like=lhs)
    result = Result(like=lhs)
    fastmath = DefaultAttr(FASTMATH, "none")
    format = f"$lhs `,` $rhs {FASTMATH_FORMAT} `:` type($lhs)"


class IntegerBinary(Op):
    lhs = Operand(IntegerLike)
    rhs = Operand(like=lhs)
    result = Result(like=lhs)
    format = "$lhs `,` $rhs attr-dict `:` type($lhs)"


class WrappingBinary(IntegerBinary):
    overflow = DefaultAttr(_OVERFLOW, "none", key="overflowFlags")
    format = "$lhs `,` $rhs (`overflow` `` $overflow^)? attr-dict `:` type($lhs)"


class Cast(Op):
    source = Operand()
    result = Result()
    format = "$source attr-dict `:` type($source) `to` type($result)"


def _elementwise(mnemonic: str, *traits: Trait) -> Callable[[OpClass], OpClass]:
    return dialect.op(mnemonic, traits=(Trait.PURE, Trait.ELEMENTWISE, *traits))


@_elementwise("negf")
class NegF(FloatUnary):
    """Flips the sign."""


@_elementwise("addf", Trait.COMMUTATIVE)
class AddF(FloatBinary):
    """Floating-point addition."""


@_elementwise("subf")
class SubF(FloatBinary):
    """Floating-point subtraction."""


@_elementwise("mulf", Trait.COMMUTATIVE)
class MulF(FloatBinary):
    """Floating-point multiplication."""


@_elementwise("divf")
class DivF(FloatBinary):
    """Floating-point division."""


@_elementwise("remf")
class RemF(FloatBinary):
    """The remainder that has the sign of the dividend, as C's `fmod`."""


@_elementwise("maximumf", Trait.COMMUTATIVE)
class MaximumF(FloatBinary):
    """The larger operand, or NaN if either is."""


@_elementwise("minimumf", Trait.COMMUTATIVE)
class MinimumF(FloatBinary):
    """The smaller operand, or NaN if either is."""


@_elementwise("maxnumf", Trait.COMMUTATIVE)
class MaxNumF(FloatBinary):
    """The larger operand, passing over a NaN."""


@_elementwise("minnumf", Trait.COMMUTATIVE)
class MinNumF(FloatBinary):
    """The smaller operand, passing over a NaN."""


@_elementwise("addi", Trait.COMMUTATIVE)
class AddI(WrappingBinary):
    """Addition that wraps around."""


@_elementwise("subi")
class SubI(WrappingBinary):
    """Subtraction that wraps around."""


@_elementwise("muli", Trait.COMMUTATIVE)
class MulI(WrappingBinary):
    """Multiplication that wraps around."""


@_elementwise("divsi", Trait.MAY_TRAP)
class DivSI(IntegerBinary):
    """Signed division, rounded towards zero."""


@_elementwise("divui", Trait.MAY_TRAP)
class DivUI(IntegerBinary):
    """Unsigned division."""


@_elementwise("floordivsi", Trait.MAY_TRAP)
class FloorDivSI(IntegerBinary):
    """Signed division, rounded down."""


@_elementwise("ceildivsi", Trait.MAY_TRAP)
class CeilDivSI(IntegerBinary):
    """Signed division, rounded up."""


@_elementwise("remsi", Trait.MAY_TRAP)
class RemSI(IntegerBinary):
    """The signed remainder that has the sign of the dividend."""


@_elementwise("remui", Trait.MAY_TRAP)
class RemUI(IntegerBinary):
    """The unsigned remainder."""


@_elementwise("maxsi", Trait.COMMUTATIVE)
class MaxSI(IntegerBinary):
    """The larger operand, read as signed."""


@_elementwise("minsi", Trait.COMMUTATIVE)
class MinSI(IntegerBinary):
    """The smaller operand, read as signed."""


@_elementwise("maxui", Trait.COMMUTATIVE)
class MaxUI(IntegerBinary):
    """The larger operand, read as unsigned."""


@_elementwise("minui", Trait.COMMUTATIVE)
class MinUI(IntegerBinary):
    """The smaller operand, read as unsigned."""


@_elementwise("andi", Trait.COMMUTATIVE)
class AndI(IntegerBinary):
    """Bitwise and."""


@_elementwise("ori", Trait.COMMUTATIVE)
class OrI(IntegerBinary):
    """Bitwise or."""


@_elementwise("xori", Trait.COMMUTATIVE)
class XOrI(IntegerBinary):
    """Bitwise exclusive or."""


@_elementwise("shli")
class ShLI(WrappingBinary):
    """Shift left."""


@_elementwise("shrsi")
class ShRSI(IntegerBinary):
    """Shift right, copying the sign bit."""


@_elementwise("shrui")
class ShRUI(IntegerBinary):
    """Shift right, filling with zeros."""


@_elementwise("extf")
class ExtF(Cast):
    """To a wider float."""


@_elementwise("truncf")
class TruncF(Cast):
    """To the nearest narrower float."""


@_elementwise("extsi")
class ExtSI(Cast):
    """To a wider integer, copying the sign bit."""


@_elementwise("extui")
class ExtUI(Cast):
    """To a wider integer, filling with zeros."""


@_elementwise("trunci")
class TruncI(Cast):
    """To a narrower integer, dropping high bits."""


@_elementwise("sitofp")
class SIToFP(Cast):
    """From a signed integer to the nearest float."""


@_elementwise("uitofp")
class UIToFP(Cast):
    """From an unsigned integer to the nearest float."""


@_elementwise("fptosi")
class FPToSI(Cast):
    """From a float to a signed integer, rounded towards zero."""


@_elementwise("fptoui")
class FPToUI(Cast):
    """From a float to an unsigned integer, rounded towards zero."""


@_elementwise("index_cast")
class IndexCast(Cast):
    """Between `index` and a signed integer."""


@_elementwise("bitcast")
class Bitcast(Cast):
    """The same bits as another type."""


@_elementwise("cmpf")
class CmpF(Op):
    """Compares floats. With a NaN, the `o` predicates are false and the `u` predicates true."""

    predicate = Attr(kinds.numbered_enum(*FLOAT_PREDICATES.split()))
    lhs = Operand(FloatLike)
    rhs = Operand(like=lhs)
    result = Result(like=lhs, via=lambda type: with_element(type, i1))
    fastmath = DefaultAttr(FASTMATH, "none")
    format = f"$predicate `,` $lhs `,` $rhs {FASTMATH_FORMAT} `:` type($lhs)"


@_elementwise("cmpi")
class CmpI(Op):
    """Compares integers."""

    predicate = Attr(kinds.numbered_enum(*INTEGER_PREDICATES.split()))
    lhs = Operand(IntegerLike)
    rhs = Operand(like=lhs)
    result = Result(like=lhs, via=lambda type: with_element(type, i1))
    format = "$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)"


@_elementwise("select")
class Select(Op):
    """One of two values, by a condition."""

    condition = Operand(BoolLike)
    true_value = Operand()
    false_value = Operand(like=true_value)
    result = Result(like=true_value)
    format = "$condition `,` $true_value `,` $false_value attr-dict `:` custom<SelectTypes>"

"""The arithmetic in the bodies of named ops, which picks its ops by the type of the elements."""

from irkit.dialects import arith, complex
from irkit.ir import Builder, Op, Type, Value
from irkit.ir.types import ComplexType, FloatType, IndexType, IntegerType, f32, i1

# For floats, integers, booleans and complex numbers. Where a function has no meaning for a type,
# the op given is one that the verifier then refuses.
_BINARY: dict[str, tuple[type[Op], ...]] = {
    "add": (arith.AddF, arith.AddI, arith.OrI, complex.Add),
    "sub": (arith.SubF, arith.SubI, arith.SubF, complex.Sub),
    "mul": (arith.MulF, arith.MulI, arith.AndI, complex.Mul),
    "div": (arith.DivF, arith.DivSI, arith.DivF, complex.Div),
    "div_unsigned": (arith.DivUI,) * 4,
    "max_signed": (arith.MaximumF, *[arith.MaxSI] * 3),
    "min_signed": (arith.MinimumF, *[arith.MinSI] * 3),
    "max_unsigned": (arith.MaxUI,) * 4,
    "min_unsigned": (arith.MinUI,) * 4,
}

BINARY_FUNCTIONS = tuple(_BINARY)


def combine(b: Builder, function: str, lhs: Value, rhs: Value) -> Value:
    on_floats, on_integers, on_booleans, on_complex = _BINARY[function]
    if isinstance(lhs.type, FloatType):
        return b.value(on_floats, lhs, rhs)
    if isinstance(lhs.type, ComplexType):
        return b.value(on_complex, lhs, rhs)
    return b.value(on_booleans if lhs.type is i1 else on_integers, lhs, rhs)


def convert(b: Builder, value: Value, target: Type, *, unsigned: bool = False) -> Value:
    """`value` as a number of another type. One that cannot be converted is left as it is."""
    op: type[Op]
    match value.type, target:
        case _ if value.type is target:
            return value
        case FloatType(width=before), FloatType(width=after):
            if before == after:
                value = b.value(arith.ExtF, value, result=f32)
            op = arith.ExtF if before < after else arith.TruncF
        case IntegerType(width=before), IntegerType(width=after):
            op = arith.TruncI if before > after else arith.ExtUI if unsigned else arith.ExtSI
        case IntegerType(), FloatType():
            op = arith.UIToFP if unsigned else arith.SIToFP
        case FloatType(), IntegerType():
            op = arith.FPToUI if unsigned else arith.FPToSI
        case (IndexType(), IntegerType()) | (IntegerType(), IndexType()):
            op = arith.IndexCast
        case IntegerType() | FloatType(), ComplexType(element=part):
            real = convert(b, value, part, unsigned=unsigned)
            return b.value(complex.Create, real, arith.constant(b, 0, part), result=target)
        case _:
            return value
    return b.value(op, value, result=target)

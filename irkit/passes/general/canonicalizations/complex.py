"""Complex numbers that are made only to be taken apart, and the reverse."""

from irkit.dialects import complex
from irkit.dialects.complex import dialect
from irkit.ir import Value
from irkit.rewrite import Rewriter, pattern


@dialect.canonicalization
@pattern(complex.Re, complex.Im)
def take_known_part(op: complex.RealValued, rewriter: Rewriter) -> Value | None:
    """re(create(a, b)) -> a"""
    if not (made := op.operand.defined_by(complex.Create)):
        return None
    return made.real if isinstance(op, complex.Re) else made.imaginary


@dialect.canonicalization
@pattern(complex.Create)
def rejoin_parts(op: complex.Create, rewriter: Rewriter) -> Value | None:
    """create(re(z), im(z)) -> z"""
    real, imaginary = op.real.defined_by(complex.Re), op.imaginary.defined_by(complex.Im)
    return real.operand if real and imaginary and real.operand is imaginary.operand else None

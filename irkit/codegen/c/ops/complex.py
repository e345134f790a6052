"""Complex numbers are structs. `convert-complex-to-standard` leaves no arithmetic on them."""

from irkit.codegen.c.types import c_type
from irkit.codegen.c.writer import Writer, emits
from irkit.dialects import complex


@emits(complex.Create)
def emit_create(w: Writer, op: complex.Create) -> None:
    w.define(op.result, f"{{{w[op.real]}, {w[op.imaginary]}}}")


@emits(complex.Re, complex.Im)
def emit_part(w: Writer, op: complex.RealValued) -> None:
    w.define(op.result, f"{w[op.operand]}.{'re' if isinstance(op, complex.Re) else 'im'}")


@emits(complex.Bitcast)
def emit_bitcast(w: Writer, op: complex.Bitcast) -> None:
    both = f"union {{ {c_type(op.source.type)} from; {c_type(op.result.type)} to; }}"
    w.define(op.result, f"(({both}){{{w[op.source]}}}).to")

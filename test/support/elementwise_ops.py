"""Every elementwise op on awkward values, to hold an emitter against the interpreter."""

import numpy as np
from lowered_code import awkward_values, interpreted, mapping

from irkit.dialects import arith, math, vector
from irkit.ir import Trait, VectorType
from irkit.ir.types import (
    FloatType,
    IntegerType,
    element_of,
    f32,
    f64,
    i1,
    i8,
    i16,
    i32,
    i64,
    index,
    with_element,
)

FLOATS, INTEGERS = (f32, f64), (i1, i8, i16, i32, i64)
OPS = [op for dialect in (arith, math) for op in dialect.dialect.ops.values()]

# These are as accurate as the C library, which need not agree with NumPy's in the last bits.
LIBM = (
    "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp2 expm1 fpowi"
    " log log10 log1p log2 powf rsqrt sin sinh tan tanh"
)


def kinds_of(base):
    return [op for op in OPS if issubclass(op, base)]


def cast(b, op, value, element):
    return b.value(op, value, result=with_element(value.type, element))


def float_ops(b, x, y, flag):
    element, two = element_of(x.type), arith.constant(b, 2, x.type)
    yield from (b.value(op, x) for op in kinds_of(arith.FloatUnary))
    yield from (b.value(op, x, y) for op in kinds_of(arith.FloatBinary))
    for op in (arith.MaximumF, arith.MinimumF, arith.MaxNumF, arith.MinNumF):
        yield b.value(op, x, two)
        yield b.value(op, arith.constant(b, np.nan, x.type), x)
    yield from (b.value(arith.CmpF, x, y, predicate=p) for p in arith.FLOAT_PREDICATES.split())
    yield b.value(math.Fma, x, two, y)  # the product is exact, so fused or not is all one
    if isinstance(x.type, VectorType):
        yield b.value(vector.Fma, x, two, y)
    yield cast(b, arith.ExtF, x, f64) if element is f32 else cast(b, arith.TruncF, x, f32)
    yield cast(b, arith.Bitcast, x, IntegerType(element.width))
    yield from (cast(b, op, x, to) for op in (arith.FPToSI, arith.FPToUI) for to in INTEGERS)
    yield b.value(math.ClampF, x, arith.constant(b, -1, x.type), two)
    yield b.value(math.FPowI, x, cast(b, arith.FPToSI, y, i32))
    less = b.value(arith.CmpF, x, y, predicate="olt")
    yield b.value(arith.Select, b.value(arith.AndI, flag, less), x, y)


def integer_ops(b, x, y, flag):
    element = element_of(x.type)
    zero, one = (arith.constant(b, number, x.type) for number in (0, 1))
    divisor = b.value(arith.Select, b.value(arith.CmpI, y, zero, predicate="eq"), one, y)
    for op in kinds_of(arith.IntegerBinary):
        if op is math.IPowI:
            yield b.value(op, divisor, x)
        else:
            yield b.value(op, x, divisor if Trait.MAY_TRAP in op.traits else y)
    yield from (b.value(op, x, one) for op in (arith.ShLI, arith.ShRSI, arith.ShRUI, arith.MulI))
    yield from (b.value(arith.CmpI, x, y, predicate=p) for p in arith.INTEGER_PREDICATES.split())
    yield from (b.value(op, x) for op in kinds_of(math.IntegerUnary))
    yield b.value(arith.Select, flag, x, y)
    if element is index:
        yield from (cast(b, op, x, to) for op in kinds_of(arith.IndexConversion) for to in INTEGERS)
        return
    yield from (cast(b, op, x, index) for op in kinds_of(arith.IndexConversion))
    yield from (cast(b, op, x, to) for op in (arith.SIToFP, arith.UIToFP) for to in FLOATS)
    yield from (cast(b, arith.Bitcast, x, to) for to in FLOATS if to.width == element.width)
    yield from (cast(b, arith.TruncI, x, to) for to in INTEGERS if to.width < element.width)
    wider = [to for to in INTEGERS if to.width > element.width]
    yield from (cast(b, op, x, to) for op in (arith.ExtSI, arith.ExtUI) for to in wider)


def check_all_ops(element, lanes, build):
    """`build` makes a function of the module. Returns the ops that it tried."""
    values, results = awkward_values(element), []
    size = -(-(values.size**2) // (lanes or 1)) * (lanes or 1)
    arguments = [np.resize(grid, size) for grid in np.meshgrid(values, values)]
    arguments.append(np.arange(size) % 3 != 0)

    def body(*operands):
        results.extend((float_ops if isinstance(element, FloatType) else integer_ops)(*operands))
        return results

    module = mapping([element, element, i1], size, lanes, body)
    outcomes = zip(build(module)(arguments), interpreted(module, arguments), strict=True)
    for result, (got, want) in zip(results, outcomes, strict=True):
        what = f"{result.owner.name} {result.owner.attributes} to {result.type}"
        if result.owner.name.removeprefix("math.") in LIBM.split():
            limits = np.finfo(want.dtype)
            np.testing.assert_allclose(got, want, 4 * limits.eps, limits.tiny, err_msg=what)
        else:
            np.testing.assert_array_equal(got, want, err_msg=what, strict=True)
    return {type(result.owner) for result in results}

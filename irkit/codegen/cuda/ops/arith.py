"""Arithmetic on scalars, where C's way is slow on a GPU, rounds otherwise, or is not C++."""

import math as numbers
from functools import reduce

from irkit.codegen.c import builtins
from irkit.codegen.c.types import CType, UnsupportedError, literal
from irkit.codegen.c.writer import emits
from irkit.codegen.cuda.writer import (
    CudaWriter,
    DeviceWriter,
    HostWriter,
    emits_anywhere,
    emits_on_device,
    emits_on_host,
)
from irkit.dialects import affine, arith, complex, conventions, math, vector
from irkit.ir import Op
from irkit.ir.attributes import FloatAttr, IntegerAttr, scalar_attribute
from irkit.ir.elements import DenseAttr, ElementsAttr
from irkit.ir.types import HALVES, index

_ROUNDED: dict[type[Op], str] = {arith.AddF: "add", arith.SubF: "sub", arith.MulF: "mul"}
_OPERATORS: dict[type[Op], str] = {arith.AddI: "+", arith.SubI: "-", arith.MulI: "*"}


def _literal(w: CudaWriter, value: IntegerAttr | FloatAttr) -> str:
    if isinstance(value, FloatAttr) and value.type not in HALVES and numbers.isnan(value.value):
        type = w.held_type(value.type)
        return f"bits_as<{type}>(({type.unsigned}){value.bits:#x})"
    return literal(value)


@emits_anywhere(arith.Constant)
def emit_constant(w: CudaWriter, op: arith.Constant) -> None:
    value = op.value
    if not isinstance(value, ElementsAttr):
        w.bind(op.result, _literal(w, value))
    elif isinstance(value, DenseAttr) and (scalar := value.splat_value):
        with w.lane_by_lane(op.result) as target:
            w.line(f"{target} = {_literal(w, scalar)};")
    else:
        lanes = (scalar_attribute(x, value.type.element) for x in value.array.ravel().tolist())
        w.define(op.result, f"{{{', '.join(_literal(w, lane) for lane in lanes)}}}")


@emits_on_device(*_ROUNDED)
def emit_rounded(w: DeviceWriter, op: arith.FloatBinary) -> None:
    """nvcc fuses a `*` with a `+` by default, but never these intrinsics."""
    precision = "f" if w.type_of(op.lhs).bits == 32 else "d"
    w.define(op.result, f"__{precision}{_ROUNDED[type(op)]}_rn({w[op.lhs]}, {w[op.rhs]})")


@emits_on_host(arith.MulF)
def emit_host_product(w: HostWriter, op: arith.MulF) -> None:
    w.define(op.result, f"rounded({w[op.lhs]} * {w[op.rhs]})")


@emits_anywhere(math.Fma, vector.Fma)
def emit_fused(w: CudaWriter, op: Op) -> None:
    operands = [w[value] for value in op.operands]
    w.define(op.results[0], builtins.libm("fma", w.type_of(op.operands[0]), *operands))


@emits_on_device(*_OPERATORS)
def emit_integer_arithmetic(w: DeviceWriter, op: arith.IntegerBinary) -> None:
    """Narrowed indices do not wrap. Knowing so, nvcc moves their constant parts into addresses."""
    if op.result.type is index and w.index_type.bits == 32:
        w.define(op.result, f"{w[op.lhs]} {_OPERATORS[type(op)]} {w[op.rhs]}")
    else:
        emits[type(op)](w, op)


@emits_anywhere(affine.Apply, affine.Min, affine.Max)
def emit_map_application(w: CudaWriter, op: affine.MapApplication) -> None:
    def extremum(a: str, b: str) -> str:
        name, operator = ("min", "<") if isinstance(op, affine.Min) else ("max", ">")
        body = f"a {operator} b ? a : b"
        return w.definitions.function(f"index_{name}_{w.index_type}", w.index_type, body, a, b)

    is_nonnegative = conventions.NONNEGATIVE in op.attributes
    results = op.map(*w.indices(op.arguments))
    w.define(op.result, reduce(extremum, (w.index_text(each, is_nonnegative) for each in results)))


@emits_anywhere(arith.ExtF, arith.TruncF)
def emit_float_cast(w: CudaWriter, op: arith.Cast) -> None:
    source, target, text = op.source.type, op.result.type, w[op.source]
    if source in HALVES or target in HALVES:
        w.definitions.include("halves.h")
    if source in HALVES:
        text = f"from_{source}({text})"
    if target not in HALVES:
        w.define(op.result, f"({w.held_type(target)}){text}")
    elif w.type_of(op.source) == CType("f", 64):
        w.define(op.result, f"to_{target}(narrow_to_odd({text}))")
    else:
        w.define(op.result, f"to_{target}({text})")


@emits_anywhere(arith.Bitcast, complex.Bitcast, vector.Bitcast)
def emit_bitcast(w: CudaWriter, op: arith.Bitcast | complex.Bitcast | vector.Bitcast) -> None:
    source, target = w.type_of(op.source), w.held_type(op.result.type)
    if source == target:
        w.alias([op.result], [op.source])
    elif 1 in (source.bits, target.bits):
        raise UnsupportedError("a mask is not held as bits")
    else:
        w.define(op.result, f"bits_as<{target}, 0, {source}>({w[op.source]})")

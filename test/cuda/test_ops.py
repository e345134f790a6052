"""Single ops in kernels, against the interpreter or NumPy."""

import numpy as np
import pytest
from cuda_code import as_kernel
from elementwise_ops import check_all_ops
from half_conversions import check_doubles_are_rounded_once, check_every_half_and_tie
from lowered_code import interpreted, mapping

from irkit.dialects import arith, math
from irkit.ir.elements import dtype_of
from irkit.ir.types import bf16, f16, f32, f64, i1, i8, i16, i32, i64, index
from irkit.syntax import parse_module


def main_of(parameters, lines):
    head = f"func.func @main({', '.join(parameters)}) {{"
    return parse_module("\n".join([head, *lines, "return }"]), "ops")


# A vector goes through the code for scalars, so each type needs only one of the two.
@pytest.mark.parametrize(
    ("element", "lanes"), [(f32, 3), (f64, 0), (i1, 2), (i8, 0), (i32, 2), (index, 0)], ids=str
)
def test_ops_agree_with_the_interpreter(build, element, lanes):
    check_all_ops(element, lanes, lambda module: build(as_kernel(module.clone())))


def test_halves_are_converted_exactly(build):
    pytest.importorskip("ml_dtypes")
    check_every_half_and_tie(4, lambda module: build(as_kernel(module)))
    check_doubles_are_rounded_once(bf16, lambda module: build(as_kernel(module)))


def test_products_and_sums_are_fused_only_on_request(build):
    def body(b, x, y):
        return [b.value(arith.AddF, b.value(arith.MulF, x, x), y), b.value(math.Fma, x, x, y)]

    x = np.full(1, 1 + 2**-12, np.float32)
    apart, fused = build(as_kernel(mapping([f32, f32], 1, 0, body)))([x, -(x * x)])
    assert (apart[0], fused[0]) == (0, 2**-24)


def unsigned(function):
    return lambda a, b: function(a.view(f"u{a.itemsize}"), b.view(f"u{a.itemsize}")).view(a.dtype)


INTEGER_UPDATES = {
    "addi": np.add,
    "muli": np.multiply,
    "maxs": np.maximum,
    "mins": np.minimum,
    "andi": np.bitwise_and,
    "ori": np.bitwise_or,
    "xori": np.bitwise_xor,
    "maxu": unsigned(np.maximum),
    "minu": unsigned(np.minimum),
}
FLOAT_UPDATES = {"addf": np.add, "mulf": np.multiply, "maximumf": np.maximum, "minnumf": np.fmin}


def test_atomics_of_every_width(build):
    """Thread `t` combines its value into element `t mod 3`. Any order gives the same."""
    cases = [(type, *each) for type in (i8, i16, i32, i64) for each in INTEGER_UPDATES.items()]
    cases += [(type, *each) for type in (f16, f32, f64) for each in FLOAT_UPDATES.items()]
    lines = ["%t = gpu.thread_id x", "%at = affine.apply affine_map<(t) -> (t mod 3)>(%t)"]
    parameters, arrays, rng = [], [], np.random.default_rng(0)
    for n, (type, kind, _) in enumerate(cases):
        parameters += [f"%x{n}: memref<12x{type}>", f"%y{n}: memref<3x{type}>"]
        lines += [
            f"%v{n} = memref.load %x{n}[%t] : memref<12x{type}>",
            f"memref.atomic_rmw {kind} %v{n}, %y{n}[%at] : ({type}, memref<3x{type}>) -> {type}",
        ]
        arrays += [rng.choice([-3, -1, 1, 2, 3], size).astype(dtype_of(type)) for size in (12, 3)]
    expected = [array.copy() for array in arrays[1::2]]
    build(as_kernel(main_of(parameters, lines), threads=12))(arrays)
    for (type, kind, update), x, got, want in zip(
        cases, arrays[::2], arrays[1::2], expected, strict=True
    ):
        for row in x.reshape(4, 3):
            want = update(want, row)
        np.testing.assert_array_equal(got, want, err_msg=f"{kind} of {type}", strict=True)


def test_shuffles_of_every_width(build):
    """Only the first 20 threads take part, and one without a partner is told so."""
    lane = np.arange(20)
    sources = {"xor": lane ^ 6, "up": lane - 6, "down": lane + 6, "idx": lane * 0 + 6}
    cases = list(zip([i8, f16, f32, i64], sources, strict=True))
    lines = ["%t = gpu.thread_id x", "%by = arith.constant 6 : i32", "%n = arith.constant 20 : i32"]
    parameters, arrays = [], []
    for n, (type, mode) in enumerate(cases):
        parameters.append(f"%x{n}: memref<20x{type}>")
        lines += [
            f"%own{n} = memref.load %x{n}[%t] : memref<20x{type}>",
            f"%other{n}, %valid{n} = gpu.shuffle {mode} %own{n}, %by, %n : {type}",
            f"%zero{n} = arith.constant {dtype_of(type).type(0)} : {type}",
            f"%kept{n} = arith.select %valid{n}, %other{n}, %zero{n} : {type}",
            f"memref.store %kept{n}, %x{n}[%t] : memref<20x{type}>",
        ]
        arrays.append((-1 - lane).astype(dtype_of(type)))
    build(as_kernel(main_of(parameters, lines), threads=20))(arrays)
    for got, source in zip(arrays, sources.values(), strict=True):
        np.testing.assert_array_equal(got, np.where((source >= 0) & (source < 20), -1 - source, 0))


REARRANGEMENTS = {
    "vector.transpose %v, [1, 0] : !v to vector<4x2xi16>": "4x2",
    "vector.shape_cast %v : !v to vector<8xi16>": "8",
    "vector.extract %v[1] : vector<4xi16> from !v": "4",
    "vector.extract %v[%one] : vector<4xi16> from !v": "4",
    "vector.insert %s, %v[%one, 2] : i16 into !v": "2x4",
    "vector.insert %row, %v[1] : vector<4xi16> into !v": "2x4",
    "vector.broadcast %row : vector<4xi16> to !v": "2x4",
    "vector.broadcast %sum : i16 to vector<3xi16>": "3",
    "vector.from_elements %s, %sum : vector<2xi16>": "2",
    "vector.shuffle %row, %row [7, 0, 2] : vector<4xi16>, vector<4xi16>": "3",
    "vector.extract_strided_slice %v {offsets = [0, 1], sizes = [2, 2], strides = [1, 1]}"
    " : !v to vector<2x2xi16>": "2x2",
    "vector.insert_strided_slice %row, %v {offsets = [1, 0], strides = [1]}"
    " : vector<4xi16> into !v": "2x4",
    "vector.transfer_read %x[%zero, %one], %s"
    " {in_bounds = [true], permutation_map = affine_map<(i, j) -> (i)>}"
    " : memref<2x8xi16>, vector<2xi16>": "2",
}


def test_lanes_move_as_in_the_interpreter(build):
    parameters = ["%x: memref<2x8xi16>"]
    lines = [
        *("%zero = arith.constant 0 : index", "%one = arith.constant 1 : index"),
        "%v = vector.load %x[%zero, %one] : memref<2x8xi16>, !v",
        "%row = vector.load %x[%one, %zero] {alignment = 4} : memref<2x8xi16>, vector<4xi16>",
        "%s = vector.extract %v[0, %one] : i16 from !v",
        "%sum = vector.reduction <add>, %row, %s : vector<4xi16> into i16",
    ]
    for n, (op, shape) in enumerate(REARRANGEMENTS.items()):
        at, buffer = ", ".join("%zero" for _ in shape.split("x")), f"memref<{shape}xi16>"
        parameters.append(f"%y{n}: {buffer} {{bufferize.result}}")
        store = f"vector.store %r{n}, %y{n}[{at}] {{alignment = 16}}"
        lines += [f"%r{n} = {op}", f"{store} : {buffer}, vector<{shape}xi16>"]
    module = main_of(parameters, [line.replace("!v", "vector<2x4xi16>") for line in lines])
    x = np.arange(16, dtype=np.int16).reshape(2, 8)
    wanted = interpreted(module, [x])
    for op, got, want in zip(REARRANGEMENTS, build(as_kernel(module))([x]), wanted, strict=True):
        np.testing.assert_array_equal(got, want, err_msg=op, strict=True)

"""Winograd convolutions in compiled code, against sums in float64."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from passes.programs import native_outcome, run_passes, shaped

import irkit
from irkit.passes.winograd.matrices import Transform
from irkit.syntax import parse_module

CONVOLUTION = """
module attributes {{irkit.target = {{isa = "generic", l2_bytes = 16384, threads = 2, {target}}}}} {{
  func.func @main(%x: {image}, %other: {result}) -> {result} {{
    %filter = arith.constant dense<"0x{weights}"> : {filter}
    %zero = arith.constant 0.0 : f32
    %zeros = linalg.fill ins(%zero : f32) outs(%other : {result}) -> {result}
    %sums = linalg.conv_2d_nhwc_hwcf ins(%x, %filter : {image}, {filter})
        outs(%zeros : {result}) -> {result}
    %out = linalg.sub ins(%sums, %other : {result}, {result}) outs(%other : {result}) -> {result}
    return %out : {result}
  }}
}}
"""


def example(image, filter, dynamic=(), vector_bytes=16):
    """The text of a module, its arguments, and the exact result."""
    random = np.random.default_rng(0)
    x, weights = (random.standard_normal(shape, np.float32) for shape in (image, filter))
    sums = np.einsum(
        "nyxcij,ijcf->nyxf",
        sliding_window_view(x.astype(float), filter[:2], (1, 2)),
        weights,
        optimize=True,
    )
    other = random.standard_normal(sums.shape, np.float32)
    types = {
        name: shaped(["?" if axis in dynamic else n for axis, n in enumerate(shape)], "f32")
        for name, shape in (("image", image), ("result", sums.shape))
    }
    text = CONVOLUTION.format(
        **types,
        filter=shaped(filter, "f32"),
        weights=weights.tobytes().hex(),
        target=f"vector_bytes = {vector_bytes}",
    )
    return text, [x, other], sums - other


@pytest.mark.parametrize("transform", [each for n in range(1, 6) for each in Transform.choices(n)])
def test_the_matrices_convolve(transform):
    random = np.random.default_rng(0)
    taps, inputs = random.standard_normal(transform.taps), random.standard_normal(transform.size)
    got = transform.output @ ((transform.filter @ taps) * (transform.input @ inputs))
    np.testing.assert_allclose(got, np.correlate(inputs, taps), atol=1e-14)
    for matrix in transform.input, transform.output:
        np.testing.assert_array_equal(matrix.astype(np.float32), matrix)


@pytest.mark.parametrize(
    ("tile", "image", "filter", "settings"),
    [
        (4, (3, 13, 31, 9), (3, 3, 9, 21), {}),
        (2, (2, 9, 9, 16), (3, 3, 16, 70), {"vector_bytes": 64}),
        (3, (2, 12, 7, 4), (3, 3, 4, 8), {"dynamic": (0, 1, 2)}),
        (2, (1, 9, 11, 4), (5, 4, 4, 3), {"vector_bytes": 1}),
        (4, (5, 3, 11, 4), (1, 3, 4, 8), {"dynamic": (0,)}),
    ],
)
def test_tiles_that_overhang_every_axis(tile, image, filter, settings):
    text, arguments, exact = example(image, filter, **settings)
    module = run_passes(parse_module(text), f"convert-convolutions-to-winograd{{tile={tile}}}")
    assert not any(op.name.startswith("linalg.conv") for op in module.walk())
    got, *_ = native_outcome(run_passes(module, "lower-to-c"), arguments)
    np.testing.assert_allclose(got, exact, atol=2e-5 * exact.std())


def test_an_infinity_stays_within_its_tile_and_its_window_without_winograd():
    text, (x, other), exact = example((1, 26, 26, 32), (3, 3, 32, 32))
    x[0, 2, 2, 0] = np.inf
    spoiled = {}
    for winograd in True, False:
        options = irkit.Options(cpu="generic", threads=1, winograd=winograd)
        got = irkit.compile(parse_module(text), options=options)(x, other)
        is_finite = np.isfinite(got)
        np.testing.assert_allclose(got[is_finite], exact[is_finite], atol=2e-5 * exact.std())
        spoiled[winograd] = np.isnan(got).any(), np.argwhere(~is_finite)[:, 1:3].max()
    assert spoiled == {True: (True, 3), False: (False, 2)}

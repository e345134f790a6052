"""Matrix products, convolutions and pooling, each declared by one line of index letters.

In `"nhwf HWc: nhwc, HWcf -> nhwf"`, the letters before the colon are the loops in order, and each
word after it indexes one operand. A capital is a place in a window: in the first operand, `h`
stands for `h * stride + H * dilation`. A `.` is a scalar: the zero point of an earlier input.
"""

from __future__ import annotations

from functools import cache
from typing import Any, ClassVar

from irkit.dialects.linalg.named import CAST, Named
from irkit.dialects.linalg.scalars import combine, convert
from irkit.dialects.linalg.structured import dialect
from irkit.ir import AffineMap, Attr, Builder, DefaultAttr, Expr, Value, kinds
from irkit.ir.affine import dim
from irkit.ir.elements import DenseAttr
from irkit.ir.types import i64


@cache
def _maps(
    letters: str, strides: tuple[int, ...] = (), dilations: tuple[int, ...] = ()
) -> tuple[AffineMap, ...]:
    loops, _, operands = letters.partition(":")
    loops = loops.replace(" ", "")
    plain: dict[str, Expr] = {letter: dim(position) for position, letter in enumerate(loops)}
    sliding = dict(plain)
    for axis, letter in enumerate(filter(str.isupper, loops)):
        stride, dilation = (
            steps[axis % len(steps)] if steps else 1 for steps in (strides, dilations)
        )
        sliding[letter.lower()] = plain[letter.lower()] * stride + plain[letter] * dilation
    words = operands.replace("->", ",").split(",")
    return tuple(
        AffineMap(len(loops), tuple((plain if at else sliding)[c] for c in word.strip(" .")))
        for at, word in enumerate(words)
    )


class Contraction(Named):
    """Adds products to its output. The factors are first converted to the output's type."""

    letters: ClassVar[str]

    @property
    def input_count(self) -> int:
        return self.letters.count(",") + 1

    @property
    def maps(self) -> tuple[AffineMap, ...]:
        return _maps(self.letters)

    @property
    def is_unsigned(self) -> bool:
        return self.attributes.get("cast") is CAST.write("cast_unsigned")

    def compute(self, b: Builder, *elements: Value) -> Value:
        *inputs, total = elements
        factors = []
        for factor, *zero_points in (inputs[0::2], inputs[1::2]):
            factors.append(convert(b, factor, total.type, unsigned=self.is_unsigned))
            for zero in zero_points:
                factors[-1] = combine(b, "sub", factors[-1], convert(b, zero, total.type))
        return combine(b, "add", total, combine(b, "mul", *factors))


class MappedContraction(Contraction):
    """One whose maps can be replaced, to transpose or broadcast an operand."""

    cast = Attr(CAST, "cast_signed")
    indexing_maps: Attr[tuple[AffineMap, ...]]
    format = f"custom<DefaultMaps> {Named.format}"

    @property
    def input_count(self) -> int:
        return 2

    @property
    def maps(self) -> tuple[AffineMap, ...]:
        return self.indexing_maps

    @property
    def usual_maps(self) -> tuple[AffineMap, ...]:
        return type(self).indexing_maps.default

    def verify(self) -> None:
        if len(self.maps) != 3 or any(map.positions is None for map in self.maps):
            raise self.error("expects three maps that only drop and reorder loops")
        super().verify()


def _replaceable(letters: str) -> DefaultAttr[tuple[AffineMap, ...]]:
    return DefaultAttr(kinds.array_of(kinds.MAP), _maps(letters))


@dialect.op("matmul")
class Matmul(MappedContraction):
    """Adds the product of two matrices to a third."""

    indexing_maps = _replaceable("mn k: mk, kn -> mn")


@dialect.op("batch_matmul")
class BatchMatmul(MappedContraction):
    """A `linalg.matmul` for each index of a leading axis."""

    indexing_maps = _replaceable("bmn k: bmk, bkn -> bmn")


@dialect.op("batch_reduce_matmul")
class BatchReduceMatmul(MappedContraction):
    """Adds a batch of matrix products to one matrix."""

    indexing_maps = _replaceable("bmn k: bmk, bkn -> mn")


@dialect.op("contract")
class Contract(MappedContraction):
    """Any sum of products of two operands, given by its maps."""

    indexing_maps = Attr(kinds.array_of(kinds.MAP))


_STEPS: kinds.Kind[tuple[int, ...]] = kinds.Kind(
    "a 1-D dense<...> of i64",
    lambda a: isinstance(a, DenseAttr) and a.type.element is i64 and a.type.rank == 1,
    lambda a: a.integers,  # one number, where all are equal
)


class Convolution(Contraction):
    strides = Attr(_STEPS, ())
    dilations = Attr(_STEPS, ())

    @property
    def maps(self) -> tuple[AffineMap, ...]:
        return _maps(self.letters, self.strides, self.dilations)

    def verify(self) -> None:
        axes = sum(map(str.isupper, self.letters.partition(":")[0]))
        for key in ("strides", "dilations"):
            if isinstance(steps := self.attributes.get(key), DenseAttr) and steps.type.size != axes:
                raise self.error(f"expects {axes} {key}, but got {steps.type.size}")
        super().verify()


class Pooling(Convolution):
    """Combines the elements under a window. Of the second input, only the shape is used."""

    function: ClassVar[str]

    def compute(self, b: Builder, *elements: Value) -> Value:
        value, _, total = elements
        value = convert(b, value, total.type, unsigned=self.function.endswith("unsigned"))
        return combine(b, self.function, total, value)


_PRODUCTS = {
    "dot": "k: k, k -> .",
    "matvec": "m k: mk, k -> m",
    "vecmat": "n k: k, kn -> n",
    "batch_matvec": "bm k: bmk, bk -> bm",
    "batch_vecmat": "bn k: bk, bkn -> bn",
    "mmt4d": "mnk ijl: mkil, nkjl -> mnij",
    "batch_mmt4d": "bmnk ijl: bmkil, bnkjl -> bmnij",
    "quantized_matmul": "mn k: mk, kn, ., . -> mn",
    "quantized_batch_matmul": "bmn k: bmk, bkn, ., . -> bmn",
    "conv_1d": "w W: w, W -> w",
    "conv_2d": "hw HW: hw, HW -> hw",
    "conv_3d": "dhw DHW: dhw, DHW -> dhw",
}

_CONVOLUTIONS = {
    "conv_1d_nwc_wcf": "nwf Wc: nwc, Wcf -> nwf",
    "conv_1d_ncw_fcw": "nfw cW: ncw, fcW -> nfw",
    "conv_2d_nhwc_hwcf": "nhwf HWc: nhwc, HWcf -> nhwf",
    "conv_2d_nhwc_fhwc": "nhwf HWc: nhwc, fHWc -> nhwf",
    "conv_2d_nchw_fchw": "nfhw cHW: nchw, fcHW -> nfhw",
    "conv_2d_ngchw_fgchw": "ngfhw cHW: ngchw, fgcHW -> ngfhw",
    "conv_2d_ngchw_gfchw": "ngfhw cHW: ngchw, gfcHW -> ngfhw",
    "conv_2d_nhwgc_gfhwc": "nhwgf HWc: nhwgc, gfHWc -> nhwgf",
    "conv_3d_ndhwc_dhwcf": "ndhwf DHWc: ndhwc, DHWcf -> ndhwf",
    "conv_3d_ncdhw_fcdhw": "nfdhw cDHW: ncdhw, fcDHW -> nfdhw",
    "depthwise_conv_1d_nwc_wc": "nwc W: nwc, Wc -> nwc",
    "depthwise_conv_1d_ncw_cw": "nwc W: ncw, cW -> ncw",
    "depthwise_conv_1d_nwc_wcm": "nwcm W: nwc, Wcm -> nwcm",
    "depthwise_conv_2d_nhwc_hwc": "nhwc HW: nhwc, HWc -> nhwc",
    "depthwise_conv_2d_nchw_chw": "nhwc HW: nchw, cHW -> nchw",
    "depthwise_conv_2d_nhwc_hwcm": "nhwcm HW: nhwc, HWcm -> nhwcm",
    "depthwise_conv_3d_ndhwc_dhwc": "ndhw DHW c: ndhwc, DHWc -> ndhwc",
    "depthwise_conv_3d_ncdhw_cdhw": "ndhw DHW c: ncdhw, cDHW -> ncdhw",
    "depthwise_conv_3d_ndhwc_dhwcm": "ndhwm DHW c: ndhwc, DHWcm -> ndhwcm",
}

# Each of these also exists with zero points, under its name and `_q`.
_QUANTIZED = (
    "conv_2d_nhwc_hwcf conv_2d_nhwc_fhwc conv_2d_nchw_fchw conv_2d_ngchw_gfchw conv_2d_nhwgc_gfhwc "
    "conv_3d_ndhwc_dhwcf depthwise_conv_2d_nhwc_hwc depthwise_conv_2d_nhwc_hwcm"
)

_POOLINGS = {
    "nwc": ("nwc W: nwc, W -> nwc", "sum max min max_unsigned min_unsigned"),
    "ncw": ("ncw W: ncw, W -> ncw", "sum max"),
    "nhwc": ("nhwc HW: nhwc, HW -> nhwc", "sum max min max_unsigned min_unsigned"),
    "nchw": ("nchw HW: nchw, HW -> nchw", "sum max"),
    "ndhwc": ("ndhwc DHW: ndhwc, DHW -> ndhwc", "sum max min"),
}


def _declare(base: type[Contraction], name: str, letters: str, **members: Any) -> None:
    summary = f"{base.__name__}, indexed as `{letters.partition(': ')[2]}`."
    dialect.op_like(base, name, summary, letters=letters, **members)


def _declare_tables() -> None:
    for name, letters in _PRODUCTS.items():
        _declare(Contraction, name, letters)
    for name, letters in _CONVOLUTIONS.items():
        _declare(Convolution, name, letters)
    for name in _QUANTIZED.split():
        _declare(Convolution, f"{name}_q", _CONVOLUTIONS[name].replace(" ->", ", ., . ->"))
    functions = {"sum": "add", "max": "max_signed", "min": "min_signed"}
    for layout, (letters, suffixes) in _POOLINGS.items():
        for suffix in suffixes.split():
            function = functions.get(suffix, suffix)
            _declare(Pooling, f"pooling_{layout}_{suffix}", letters, function=function)


_declare_tables()

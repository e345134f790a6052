"""Float instructions that C's operators cannot name, reached through the compilers' builtins.

Each has a portable form for other flags and machines. `immintrin.h` would be the usual way in, but
takes longer to read than most models take to compile.
"""

from collections.abc import Callable

from irkit.codegen.c.definitions import Definitions, Macro
from irkit.codegen.c.lanes import by_registers, lane_by_lane, select
from irkit.codegen.c.types import CType

# The last arguments of an AVX-512 builtin: every lane, and the current rounding mode.
_UNMASKED = "-1, 4"

# For each way to round: the immediate operand on x86, and the name in libm and in the builtins.
_ROUNDINGS = {"nearbyint": 8, "floor": 9, "ceil": 10, "trunc": 11}

_HAS_FMA = "(defined(__FMA__) || defined(__ARM_FEATURE_FMA))"


def libm(name: str, type: CType, *operands: str) -> str:
    function = f"{name}f" if type.bits == 32 else name
    return lane_by_lane(type, lambda *lanes: f"{function}({', '.join(lanes)})", *operands)


def fma(c: Definitions, type: CType, *operands: str) -> str:
    """`a * b + c`, rounded once where there is an instruction for that."""

    def make(type: CType) -> Macro:
        if type.bytes < 16:
            variants = {_HAS_FMA: libm("fma", _whole(type), "(a)", "(b)", "(c)")}
        else:
            variants = _variant(_HAS_FMA, "__builtin_elementwise_fma", "a, b, c")
            variants |= _x86(type, "__FMA__", "vfmadd", "a, b, c", f"a, b, c, {_UNMASKED}")
            variants |= _neon(type, "fma", "a, b, c")
        return Macro("a, b, c", "((a) * (b) + (c))", variants)

    return _use(c, "fma", type, make, *operands)


def sqrt(c: Definitions, type: CType, operand: str) -> str:
    def make(type: CType) -> Macro:
        variants = _variant("", "__builtin_elementwise_sqrt", "x")
        variants |= _x86(type, "__SSE2__", "sqrt", "x", f"x, x, {_UNMASKED}")
        variants |= _neon(type, "sqrt", "x")
        return Macro("x", libm("sqrt", _whole(type), "(x)"), variants)

    return _use(c, "sqrt", type, make, operand) if type.lanes else libm("sqrt", type, operand)


def rounded(name: str, c: Definitions, type: CType, operand: str) -> str:
    """Round to an integer in the way of libm's function `name`."""

    def make(type: CType) -> Macro:
        variants = _variant("", f"__builtin_elementwise_{name}", "x")
        arguments = f"x, {_ROUNDINGS[name]}"
        if type.bytes == 64:
            builtin = f"__builtin_ia32_rndscale{_x86_suffix(type)}_mask"
            variants |= _variant("defined(__AVX512F__)", builtin, f"{arguments}, x, {_UNMASKED}")
        else:
            variants |= _x86(type, "__SSE4_1__", "round", arguments, "")
        variants |= _neon(type, "btrunc" if name == "trunc" else name, "x")
        return Macro("x", libm(name, _whole(type), "(x)"), variants)

    return _use(c, name, type, make, operand) if type.lanes else libm(name, type, operand)


def extremum(name: str, c: Definitions, type: CType, lhs: str, rhs: str) -> str:
    """The "max" or the "min". As on x86, it is `rhs` if either operand is NaN."""

    def make(type: CType) -> Macro:
        portable = select(c, type, f"(a) {'>' if name == 'max' else '<'} (b)", "(a)", "(b)")
        variants = _x86(type, "__SSE2__", name, "a, b", f"a, b, a, {_UNMASKED}")
        return Macro("a, b", portable, variants if type.kind == "f" else {})

    return _use(c, name, type, make, lhs, rhs)


def _use(
    c: Definitions, stem: str, type: CType, make: Callable[[CType], Macro], *operands: str
) -> str:
    def native(part: CType, *arguments: str) -> str:
        return c.macro(stem, part, lambda: make(part), *arguments)

    return by_registers(c, type, type, native, *operands)


def _whole(type: CType) -> CType:
    """One macro serves all the lane counts that share a C type, so it covers the spare lanes."""
    return type.with_lanes(type.padded_lanes) if type.lanes else type


def _variant(condition: str, builtin: str, arguments: str) -> dict[str, str]:
    available = f"__has_builtin({builtin})"
    return {f"{condition} && {available}" if condition else available: f"{builtin}({arguments})"}


def _x86(type: CType, feature: str, stem: str, arguments: str, masked: str) -> dict[str, str]:
    """`feature` brings the 16-byte form, and `masked` are the arguments of the 64-byte form."""
    builtin = f"__builtin_ia32_{stem}{_x86_suffix(type)}"
    match type.bytes:
        case 16:
            return _variant(f"defined({feature})", builtin, arguments)
        case 32:
            wide_feature = feature if feature == "__FMA__" else "__AVX__"
            return _variant(f"defined({wide_feature})", f"{builtin}256", arguments)
        case 64:
            return _variant("defined(__AVX512F__)", f"{builtin}512_mask", masked)
    return {}


def _x86_suffix(type: CType) -> str:
    return "ps" if type.bits == 32 else "pd"


def _neon(type: CType, stem: str, arguments: str) -> dict[str, str]:
    builtin = f"__builtin_aarch64_{stem}{'v4sf' if type.bits == 32 else 'v2df'}"
    return _variant("", builtin, arguments) if type.bytes == 16 else {}

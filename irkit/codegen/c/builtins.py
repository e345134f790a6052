"""Instructions that C's operators cannot name, reached through the compilers' builtins.

Each has a portable form for other flags and machines. `immintrin.h` would be the usual way in, but
takes longer to read than most models take to compile.
"""

from collections.abc import Callable
from dataclasses import replace

from irkit.codegen.c.definitions import Definitions, Macro
from irkit.codegen.c.lanes import by_registers, convert, lane_by_lane, select
from irkit.codegen.c.types import CType

# The last arguments of an AVX-512 builtin: every lane, and the current rounding mode.
_UNMASKED = "-1, 4"

# For each way to round: the immediate operand on x86, and the name in libm and in the builtins.
_ROUNDINGS = {"nearbyint": 8, "floor": 9, "ceil": 10, "trunc": 11}

# By the bytes of a vector: what brings x86's integer instructions for it.
_INTEGER_FEATURES = {16: "__SSE2__", 32: "__AVX2__", 64: "__AVX512F__"}
# The same for those that come in every width of lane.
_ALL_WIDTHS_FEATURES = {16: "__SSE4_1__", 32: "__AVX2__", 64: "__AVX512BW__"}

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
            # Clang before 17 has none of those on Arm, but joins the lanes into one instruction.
            variants["defined(__ARM_FEATURE_FMA)"] = libm("fma", _whole(type), "(a)", "(b)", "(c)")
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
        if type.kind != "f":
            return Macro("a, b", portable, _integer_extremum(name, type) if type.lanes else {})
        return Macro(
            "a, b", portable, _x86(type, "__SSE2__", name, "a, b", f"a, b, a, {_UNMASKED}")
        )

    return _use(c, name, type, make, lhs, rhs)


def _integer_extremum(name: str, type: CType) -> dict[str, str]:
    """GCC 12 leaves the portable form as a comparison and a blend. Clang does not."""
    if type.bytes not in (16, 32, 64):
        return {}
    sign, as_x86 = "u" if type.kind == "u" else "s", _as_x86(type)
    builtin = f"__builtin_ia32_p{name}{sign}{_x86_width(type)}{8 * type.bytes}"
    feature, arguments = _ALL_WIDTHS_FEATURES[type.bytes], f"({as_x86})(a), ({as_x86})(b)"
    if type.bytes == 64 or type.bits == 64:
        builtin, arguments = f"{builtin}_mask", f"{arguments}, ({as_x86}){{0}}, -1"
        feature = feature if type.bytes == 64 else "__AVX512VL__"
    calls = _variant(f"defined({feature})", builtin, arguments)
    return {test: f"(({type}){call})" for test, call in calls.items()}


def widening_product(c: Definitions, type: CType, lhs: str, rhs: str) -> str:
    """The products of the unsigned low halves of 64-bit lanes."""

    def make(type: CType) -> Macro:
        halves = CType("i", 32, 2 * type.padded_lanes)
        whole = f"long long __attribute__((vector_size({type.bytes})))"
        arguments, variants = f"({halves})(a), ({halves})(b)", {}
        if feature := _INTEGER_FEATURES.get(type.bytes):
            name = f"__builtin_ia32_pmuludq{8 * type.bytes}"
            variants = _variant(f"defined({feature})", name, arguments)
            if type.bytes == 64:  # GCC has only the masked form
                masked = f"{arguments}, ({whole})(a), -1"
                variants = _variant(f"defined({feature})", f"{name}_mask", masked) | variants
        portable = f"(({type.unsigned})(a) & 0xFFFFFFFF) * (({type.unsigned})(b) & 0xFFFFFFFF)"
        casted = {condition: f"(({type}){call})" for condition, call in variants.items()}
        return Macro("a, b", f"(({type})({portable}))", casted)

    return _use(c, "widening_product", type, make, lhs, rhs)


def converted(c: Definitions, operand: str, source: CType, target: CType) -> str:
    """Like `lanes.convert`. GCC 12 takes four to ten instructions to widen, and x86 has one."""
    if not (stem := _widening_stem(source, target)):
        return convert(operand, source, target)

    def make() -> Macro:
        filled = {4: "(i32x4){(i32)(x)}", 8: "(i64x2){(i64)(x)}"}.get(source.bytes, "(x)")
        name, arguments = f"__builtin_ia32_{stem}{8 * target.bytes}", f"({_as_x86(source)}){filled}"
        if target.bytes == 64:
            rest = _UNMASKED if source.kind == "f" else "-1"
            name, arguments = f"{name}_mask", f"{arguments}, ({_as_x86(target)}){{0}}, {rest}"
        calls = _variant(f"defined({_ALL_WIDTHS_FEATURES[target.bytes]})", name, arguments)
        variants = {test: f"(({target}){call})" for test, call in calls.items()}
        return Macro("x", convert("(x)", source, target), variants)

    return c.macro(f"from_{source.element}", target, make, operand)


def _widening_stem(source: CType, target: CType) -> str | None:
    fills_register = target.bits == 2 * source.bits and target.bytes in (32, 64)
    if target.kind == "f":
        stems = {"f": "cvtps2pd", "i": "cvtdq2pd"}
        return stems.get(source.kind) if fills_register and target.bits == 64 else None
    if fills_register or ((source.bits, target.bits) == (8, 32) and target.bytes in (16, 32, 64)):
        return f"pmov{'z' if source.kind == 'u' else 's'}x{_x86_width(source)}{_x86_width(target)}"
    return None


def _x86_width(type: CType) -> str:
    return "bwdq"[type.bits.bit_length() - 4]


def _as_x86(type: CType) -> str:
    """The type that builtins have for such a vector, which is at least a register."""
    integers = {8: "char", 16: "short", 32: "int", 64: "long long"}
    element = type.element if type.kind == "f" else integers[type.bits]
    return f"{element} __attribute__((vector_size({max(type.bytes, 16)})))"


def with_sign_bits(type: CType, any_lane: Macro) -> Macro:
    """Let a macro for whether any lane of a mask is set use the instruction that gathers them."""
    if type.bits < 32 or type.bytes not in (16, 32, 64):
        return any_lane
    if type.bytes == 64:
        whole = "int" if type.bits == 32 else "long long"
        feature, name = "__AVX512DQ__", f"cvt{'d' if type.bits == 32 else 'q'}2mask512"
        argument = f"({whole} __attribute__((vector_size(64))))(x)"
    else:
        feature, size = ("__SSE2__", "") if type.bytes == 16 else ("__AVX__", "256")
        name, argument = f"movmsk{_x86_suffix(type)}{size}", f"({replace(type, kind='f')})(x)"
    calls = _variant(f"defined({feature})", f"__builtin_ia32_{name}", argument)
    real_lanes = (1 << type.lanes) - 1
    return replace(
        any_lane, variants={test: f"(({call} & {real_lanes}) != 0)" for test, call in calls.items()}
    )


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
    test = "__has_builtin" if "elementwise" in builtin else "HAS_CPU_BUILTIN"
    available = f"{test}({builtin})"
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
    return _variant("defined(__aarch64__)", builtin, arguments) if type.bytes == 16 else {}

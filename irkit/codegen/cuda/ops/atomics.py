"""`memref.atomic_rmw`: one instruction where there is one, and otherwise compare-and-swap."""

from irkit.codegen.c.ops.memref import writable
from irkit.codegen.c.types import UnsupportedError
from irkit.codegen.cuda.ops.vector import combine_scalars
from irkit.codegen.cuda.writer import DeviceWriter, emits_on_device
from irkit.dialects import memref

# The names that the vector dialect has for the same ways to combine.
_COMBINING_KINDS = {
    "addf": "add",
    "addi": "add",
    "mulf": "mul",
    "muli": "mul",
    "andi": "and",
    "ori": "or",
    "xori": "xor",
    "maxs": "maxsi",
    "maxu": "maxui",
    "mins": "minsi",
    "minu": "minui",
}

# CUDA's functions for integers of 32 and 64 bits, and whether they are to see them as signed.
_INTEGER_FUNCTIONS = {
    "addi": ("atomicAdd", False),
    "andi": ("atomicAnd", False),
    "ori": ("atomicOr", False),
    "xori": ("atomicXor", False),
    "assign": ("atomicExch", False),
    "maxs": ("atomicMax", True),
    "maxu": ("atomicMax", False),
    "mins": ("atomicMin", True),
    "minu": ("atomicMin", False),
}

# CUDA's overloads name these, and `int64_t` may be neither.
_WORDS = {8: "int", 16: "short", 32: "int", 64: "long long"}


@emits_on_device(memref.AtomicUpdate)
def emit_atomic(w: DeviceWriter, op: memref.AtomicUpdate) -> None:
    type, offset = writable(w, op.memref).element, w.offset(op.memref, op.indices)
    address, value, word = w.address(op.memref, offset), w[op.value], _WORDS.get(type.bits)
    if word is None:
        raise UnsupportedError(f"no atomic instruction is as wide as {op.value.type}")
    if w.is_private(op.memref):
        w.define(op.result, w.read(op.memref, offset))
        w.write(op.memref, offset, _updated(w, op, w[op.result]))
        return
    if type.kind == "f" and op.kind == "addf":
        text = f"atomicAdd({address}, {value})"
    elif type.kind == "i" and type.bits >= 32 and op.kind in _INTEGER_FUNCTIONS:
        function, is_signed = _INTEGER_FUNCTIONS[op.kind]
        word = word if is_signed else f"unsigned {word}"
        text = f"({type}){function}(({word} *){address}, ({word}){value})"
    else:
        w.definitions.include("atomics.h")
        update, held = w.fresh_name("update"), w.type_of(op.value)
        with w.braces(f"const auto {update} = [=]({held} old) -> {held}", end=";"):
            w.line(f"return {_updated(w, op, 'old')};")
        text = f"atomic_update<unsigned {word}>({address}, {update})"
    w.define(op.result, w.guarded(text, type))


def _updated(w: DeviceWriter, op: memref.AtomicUpdate, old: str) -> str:
    if op.kind == "assign":
        return w[op.value]
    kind = _COMBINING_KINDS.get(op.kind, op.kind)
    return combine_scalars(w, kind, op.value.type, old, w[op.value])

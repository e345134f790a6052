"""Weights as part of the C file. Compilers read a string ten times as fast as float literals."""

from irkit.ir.elements import ElementsAttr

_BYTES_PER_LINE = 24
_ESCAPES = [f"\\{byte:03o}".encode() for byte in range(256)]


def emit_weight(name: str, contents: ElementsAttr) -> str:
    import numpy as np

    data = np.frombuffer(contents.array.tobytes(), np.uint8)
    escaped = np.array(_ESCAPES)[data].tobytes().decode()
    width = 4 * _BYTES_PER_LINE
    lines = (escaped[start : start + width] for start in range(0, len(escaped), width))
    body = '"\n  "'.join(lines)
    return f'/* {contents.type} */\nstatic const _Alignas(64) char {name}[] =\n  "{body}";'

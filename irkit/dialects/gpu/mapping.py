"""The `mapping` of a `loop.parallel` or `loop.forall`: which processor runs along each loop.

`#gpu.loop_dim_map<processor = block_x, ...>` and `#gpu.block<x>` say the same.
"""

import re
from collections.abc import Iterable

from irkit.ir import Attribute, Op
from irkit.ir.attributes import ArrayAttr, OpaqueAttr

MAPPING = "mapping"

BLOCKS = ("block_x", "block_y", "block_z")
THREADS = ("thread_x", "thread_y", "thread_z")
PROCESSORS = (*BLOCKS, *THREADS)  # in the order of the sizes and the region arguments of a launch
SEQUENTIAL = "sequential"


def processors_of(op: Op) -> list[str]:
    """One name for each loop, or none if `op` has no mapping. Not all names are PROCESSORS."""
    mapping = op.attributes.get(MAPPING)
    return list(map(_processor, mapping.items)) if isinstance(mapping, ArrayAttr) else []


def set_processors(op: Op, processors: Iterable[str]) -> None:
    same = "(d0) -> (d0)"
    bodies = (f"processor = {name}, map = {same}, bound = {same}" for name in processors)
    op.attributes[MAPPING] = ArrayAttr(tuple(OpaqueAttr("gpu.loop_dim_map", b) for b in bodies))


def _processor(entry: Attribute) -> str:
    match entry:
        case OpaqueAttr("gpu.block" | "gpu.thread" as level, str(axis)):
            return f"{level.removeprefix('gpu.')}_{axis.strip()}"
        case OpaqueAttr("gpu.loop_dim_map", str(body)):
            if found := re.search(r"processor\s*=\s*(\w+)", body):
                return found[1]
    return str(entry)

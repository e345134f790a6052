"""Choosing which loop of an op fills the vector lanes, and which input to repack for that."""

from collections.abc import Iterable

from irkit.dialects import linalg
from irkit.ir.types import ComplexType, element_of, f32, index
from irkit.passes.linalg.analyses.extents import extents_assumed
from irkit.passes.linalg.analyses.strides import (
    depends_on,
    is_strided,
    last_output_loop,
    read_inputs,
    reuse,
)
from irkit.passes.linalg.vectors.lanes import why_not_vectorizable
from irkit.passes.schedule.weights import constant_origin
from irkit.passes.target import Target

# Copying an input into panels at run time pays once each element is used about this often.
MIN_REUSE_TO_PACK = 4


def lanes_for(ops: Iterable[linalg.Structured], target: Target) -> int:
    """The lanes that fill a register with the widest type in use. Narrower ones fill a part."""
    types = {
        element_of(value.type) for op in ops for inner in op.walk() for value in inner.operands
    }
    sized = (type for type in types if type is not index and not isinstance(type, ComplexType))
    return min(target.lanes(type) for type in (f32, *sized))


def panel_input(op: linalg.Structured, lane_loop: int) -> int | None:
    """The right-hand side of a product: the one input that is read in vectors."""
    varying = [position for position in read_inputs(op) if depends_on(op, position, lane_loop)]
    if len(varying) != 1 or len(read_inputs(op)) < 2 or not op.reduction_loops:
        return None
    return varying[0] if op.maps[varying[0]].positions is not None else None


def can_pack(op: linalg.Structured, position: int) -> bool:
    is_reused = reuse(op, position) >= MIN_REUSE_TO_PACK
    return op.on_tensors and (is_reused or constant_origin(op.inputs[position]) is not None)


def choose_lane_loop(op: linalg.Structured, lanes: int, row_loops: int) -> int | None:
    """Lanes along the output need no sum across them, so they come first where reads allow."""
    along_output, extents = last_output_loop(op), extents_assumed(op)
    if along_output is None or along_output < row_loops or why_not_vectorizable(op, along_output):
        along_output = None
    along_reduction = next(
        (loop for loop in reversed(op.reduction_loops) if _can_reduce(op, loop)), None
    )
    if along_output is None or along_reduction is None:
        return along_reduction if along_output is None else along_output
    strided = [position for position in read_inputs(op) if is_strided(op, position, along_output)]
    if strided and not (strided == [panel_input(op, along_output)] and can_pack(op, strided[0])):
        return along_reduction
    idles_lanes = 2 * extents[along_output] < lanes <= extents[along_reduction]
    return along_reduction if idles_lanes else along_output


def _can_reduce(op: linalg.Structured, loop: int) -> bool:
    return (
        linalg.is_reorderable(op)
        and not any(is_strided(op, position, loop) for position in read_inputs(op))
        and not why_not_vectorizable(op, loop)
    )

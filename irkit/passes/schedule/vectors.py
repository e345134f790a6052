"""Choosing which loop of an op fills the vector lanes, and which input to repack for that."""

import math
from collections.abc import Container, Iterable

from irkit.dialects import linalg
from irkit.ir.affine import Dim, as_dim, coefficient, dims_in
from irkit.ir.types import ComplexType, byte_width, element_of, f32, index
from irkit.passes.linalg.extents import extents_assumed
from irkit.passes.linalg.lanes import why_not_vectorizable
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


def read_inputs(op: linalg.Structured) -> list[int]:
    return [position for position in range(len(op.inputs)) if op.reads(position)]


def depends_on(op: linalg.Structured, position: int, loop: int) -> bool:
    return loop in dims_in(*op.maps[position].results)


def is_strided(op: linalg.Structured, position: int, loop: int) -> bool:
    """Whether neighbours along `loop` are apart in the memory of an operand."""
    indices = op.maps[position].results
    if not depends_on(op, position, loop):
        return False
    return loop in dims_in(*indices[:-1]) or coefficient(indices[-1], Dim(loop)) != 1


def is_contiguous(op: linalg.Structured, position: int, loop: int) -> bool:
    return depends_on(op, position, loop) and not is_strided(op, position, loop)


def reuse(op: linalg.Structured, position: int) -> int:
    """For how many results each element of an input is needed."""
    extents = extents_assumed(op)
    return math.prod(extents[i] for i in op.parallel_loops if not depends_on(op, position, i))


def bytes_touched(op: linalg.Structured, position: int, fixed: Container[int] = ()) -> int:
    """How much of an operand the op reads or writes while the `fixed` loops stand still."""
    extents = [1 if loop in fixed else size for loop, size in enumerate(extents_assumed(op))]
    sizes = (
        sum(abs(coefficient(index, Dim(i))) * (extents[i] - 1) for i in dims_in(index)) + 1
        for index in op.maps[position].results
    )
    return math.prod(sizes) * byte_width(element_of(op.operands[position].type))


def panel_input(op: linalg.Structured, lane_loop: int) -> int | None:
    """The right-hand side of a product: the one input that is read in vectors."""
    varying = [position for position in read_inputs(op) if depends_on(op, position, lane_loop)]
    if len(varying) != 1 or len(read_inputs(op)) < 2 or not op.reduction_loops:
        return None
    return varying[0] if op.maps[varying[0]].positions is not None else None


def can_pack(op: linalg.Structured, position: int) -> bool:
    is_reused = reuse(op, position) >= MIN_REUSE_TO_PACK
    return op.on_tensors and (is_reused or constant_origin(op.inputs[position]) is not None)


def last_output_loop(op: linalg.Structured) -> int | None:
    """The loop along which neighbouring results lie, passing over axes of size 1."""
    loops = [loop for loop in map(as_dim, op.output_maps[0].results) if loop is not None]
    return next((loop for loop in reversed(loops) if op.extents[loop] != 1), None)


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


def is_reorderable(op: linalg.Structured) -> bool:
    return all(linalg.find_reduction(op, output) for output in range(len(op.outputs)))


def _can_reduce(op: linalg.Structured, loop: int) -> bool:
    return (
        is_reorderable(op)
        and not any(is_strided(op, position, loop) for position in read_inputs(op))
        and not why_not_vectorizable(op, loop)
    )

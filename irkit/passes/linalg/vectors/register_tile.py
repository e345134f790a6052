"""The code for one register tile: read its outputs, update them in registers, and write them."""

from functools import partial

from irkit.dialects import constants, linalg
from irkit.ir import Builder, Value
from irkit.ir.types import element_of
from irkit.passes.linalg.analyses.sweeps import has_elementwise_results
from irkit.passes.linalg.vectors.accumulation import Accumulation, Outputs
from irkit.passes.linalg.vectors.lanes import LaneBuilder, Place
from irkit.passes.linalg.vectors.transposed_reads import transposed_reads
from irkit.passes.linalg.vectors.unrolled_body import Span, Step, UnrolledBody
from irkit.passes.schedule.attribute import Schedule


def build_register_tile(
    op: linalg.Structured, schedule: Schedule, written: dict[Place, Value]
) -> list[Value]:
    """Build the code before `op`, and return the tensors or buffers that then hold its outputs.

    `written` has the vectors that earlier tiles have put into tensors, and gains those of this one.
    """
    b, body = Builder.before(op), UnrolledBody(op, schedule)
    code = LaneBuilder(b, written)
    points = body.steps([Span(loop, 0, op.extents[loop]) for loop in op.parallel_loops])
    values = _final_values(code, body, points, schedule)

    results = []
    for position, output in enumerate(op.outputs):
        # Every element is written, so an earlier fill of the tensor is of no use.
        result = fill.outputs[0] if (fill := output.defined_by(linalg.Fill)) else output
        pieces = {(body.output_indices(position, p), p.lanes): values[p][position] for p in points}
        for (indices, lanes), value in pieces.items():
            result = code.write(value, result, indices, lanes)
        if op.on_tensors:
            written |= {(result, *place): value for place, value in pieces.items()}
        results.append(result)
    return results


def _final_values(
    code: LaneBuilder, body: UnrolledBody, points: list[Step], schedule: Schedule
) -> Outputs:
    initial = partial(_initial, code, body)
    if body.op.reduction_loops and not has_elementwise_results(body.op):
        sums = Accumulation(code.b, body, schedule.unroll, code.written)
        if sums.adds_to_earlier_totals:
            return sums.build_apart(points, initial)
        return sums.build({point: initial(point) for point in points})
    code.remember(transposed_reads(code, body, points))
    return {point: body.update(code, point, Step(), initial(point)) for point in points}


def _initial(code: LaneBuilder, body: UnrolledBody, point: Step) -> list[Value]:
    op = body.op
    return [
        code.read(output, body.output_indices(position, point), point.lanes)
        if op.reads(len(op.inputs) + position)
        else constants.number(code.b, 0, element_of(output.type))
        for position, output in enumerate(op.outputs)
    ]

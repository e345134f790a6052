"""`linalg-vectorize`: turn each register tile into straight code on machine-width vectors.

    %c = linalg.generic ins(%a : tensor<2x64xf32>, %b : tensor<64x8xf32>) outs(%zeros) {...}

becomes

    %row0, %row1 = loop.for %k = 0 to 64 iter_args(%sum0 = %zero, %sum1 = %zero) {
      %line = vector.transfer_read %b[%k, 0] : vector<8xf32>
      loop.yield vector.fma(%a[0, %k], %line, %sum0), vector.fma(%a[1, %k], %line, %sum1)
    }

and a write of each row. An op that reads what another has just written gets the vectors
themselves, so an epilogue works on the accumulators and the writes between them disappear.
"""

import math
from dataclasses import replace

from irkit.dialects import linalg
from irkit.ir import DYNAMIC, AffineMap, Effect, Op, Value, remark
from irkit.ir.affine import ceildiv, dim
from irkit.passes.linalg.analyses.sweeps import has_elementwise_results
from irkit.passes.linalg.tiling.tiles import is_plain_fill, panel_index
from irkit.passes.linalg.vectors.lanes import Place, why_not_vectorizable
from irkit.passes.linalg.vectors.register_tile import build_register_tile
from irkit.passes.schedule.attribute import Schedule, schedule_of
from irkit.passes.schedule.vectors import lanes_for
from irkit.passes.target import PLAIN, target_of
from irkit.rewrite import Pass, register_pass
from irkit.rewrite.drivers import erase_dead_inside

# Far more than any CPU has registers: a larger tile was not meant to be unrolled.
MAX_VECTORS = 128


def why_not_unrollable(op: linalg.Structured) -> str | None:
    if any(inner.regions or inner.effect is not Effect.NONE for inner in op.children()):
        return "its body has control flow or side effects"
    if any(
        each.positions is None
        or not (each.is_permutation or sorted(each.positions) == op.parallel_loops)
        for each in map(_without_panels, op.output_maps)
    ):
        return "an output is not indexed by the parallel loops alone"
    return None


def _without_panels(map: AffineMap) -> AffineMap:
    """The map that an operand would have if it were not packed."""
    pairs = [(index, panel_index(index)) for index in map.results]
    split = {panel[:2] for _, panel in pairs if panel and panel[2] == "floordiv"}
    kept = [
        dim(panel[0]) if panel and panel[:2] in split else index
        for index, panel in pairs
        if not panel or panel[2] == "mod"
    ]
    return replace(map, results=tuple(kept))


def _why_not(op: linalg.Structured, schedule: Schedule) -> str | None:
    extents = {loop: op.extents[loop] for loop in op.parallel_loops}
    if DYNAMIC in extents.values():
        return "a parallel loop has no static size; tile it first, with peeling"
    lanes = [schedule.lanes if loop == schedule.lane_loop else 1 for loop in extents]
    if math.prod(map(ceildiv, extents.values(), lanes)) > MAX_VECTORS:
        return "it is too large to unroll; tile it first"
    if reason := why_not_unrollable(op):
        return reason
    panels = (panel_index(index) for each in op.output_maps for index in each.results)
    if any(op.extents[loop] > width for loop, width, _ in filter(None, panels)):
        return "it writes several panels; tile it first"
    if has_elementwise_results(op) and any(op.extents[loop] != 1 for loop in op.reduction_loops):
        return "it writes results as it reduces; tile its reduction loops to 1 first"
    if schedule.lanes == 1:
        return None
    is_reorderable = all(linalg.find_reduction(op, i) for i in range(len(op.outputs)))
    if schedule.lane_loop in op.reduction_loops and not is_reorderable:
        return "its reduction cannot be reordered"
    return why_not_vectorizable(op, schedule.lane_loop)


def _default_schedule(op: linalg.Structured) -> Schedule:
    """Lanes along the last parallel loop, or else the last loop."""
    if not op.iterators:
        return Schedule(lanes=1)
    lanes, lane_loop = lanes_for([op], target_of(op)), (op.parallel_loops or op.reduction_loops)[-1]
    unroll = tuple(lanes if loop == lane_loop else 1 for loop in op.reduction_loops)
    return Schedule(lanes=lanes, lane_loop=lane_loop, unroll=unroll)


def only_initializes(op: linalg.Structured) -> bool:
    """Whether `op` is a fill that its users will take in, if they are vectorized."""
    if not op.results or not is_plain_fill(op.results[0]):
        return False
    return all(isinstance(user, linalg.Structured) for user in op.results[0].users)


@register_pass("linalg-vectorize")
class Vectorize(Pass):
    """Vectorize linalg ops as their schedules say, and small ones that have no schedule."""

    unscheduled: bool = True  # whether to vectorize small ops that have no schedule

    def run(self, root: Op) -> None:
        written: dict[Place, Value] = {}
        is_plain = target_of(root).isa == PLAIN  # which has no vector types
        for op in root.walk(linalg.Structured):
            schedule = schedule_of(op) or (_default_schedule(op) if self.unscheduled else None)
            if not schedule or not schedule.lanes or only_initializes(op):
                continue
            if is_plain:
                schedule = replace(schedule, lanes=1)
            if reason := _why_not(op, schedule):
                remark(f"not vectorized: {reason}", op.location)
                continue
            results = build_register_tile(op, schedule, written)
            op.replace_with(results if op.on_tensors else ())
        erase_dead_inside(root)

"""`convert-convolutions-to-winograd`: convolve with constant filters in fewer multiplications.

    %conv = linalg.generic ins(%image : (y + i, x + j, c), %filter : (i, j, c, f)) {...}
    %out = linalg.generic ins(%conv, %bias) {...}

becomes, for a window of 3x3 and tiles of 4x4 results,

    %out = loop.forall over boxes of tiles and blocks of features {
      %inputs = for each tile: its 6x6 inputs, transformed
      %products = linalg.generic ins(%inputs : (t, p, c), %transformed_filter : (p, c, f))
      for each tile: its 6x6 products, transformed into 4x4 results, and then the epilogue
    }

which multiplies 36 times in place of 144. A tile for which that would not be accurate is
computed directly: see `guard`. All of these are ordinary ops, which `select-schedule` then takes.
"""

from collections.abc import Sequence

from irkit.analysis.constants import values_of
from irkit.analysis.footprints import why_not_tileable
from irkit.analysis.operands import has_work_on_tensors
from irkit.analysis.vectorizability import why_not_unrollable
from irkit.dialects import linalg, shapes, tensor
from irkit.dialects.builtin import Module
from irkit.dialects.conventions import SCHEDULE
from irkit.ir import Builder, Op, TensorType, Value, remark
from irkit.ir.affine import variable
from irkit.ir.types import f32
from irkit.passes.winograd.convolution import Convolution
from irkit.passes.winograd.filters import FilterLayout
from irkit.passes.winograd.guard import Gains, taps_of, why_inexact
from irkit.passes.winograd.plan import Plan, Planner
from irkit.passes.winograd.task import Task
from irkit.rewrite import Pass, register_pass
from irkit.rewrite.drivers import erase_dead_inside
from irkit.targets.cpu import Target, target_of
from irkit.transforms.loops import Tiles, parallel_tiles
from irkit.transforms.tiling.tiles import slice_of
from irkit.transforms.weights import rearranged


def _why_not(convolution: Convolution) -> str | None:
    if SCHEDULE in convolution.op.attributes:
        return "it has a schedule"
    if not convolution.starts_from_zero:
        return "its sums do not start from zero"
    return None if values_of(convolution.filter) else "its filter is not constant"


def _epilogue(result: Value) -> linalg.Structured:
    """The elementwise op that alone uses `result`, or else a new copy of it."""
    user = result.sole_user
    if isinstance(user, linalg.Structured) and _can_be_epilogue(user, result):
        return user
    assert isinstance(result.owner, Op)
    b = Builder.after(result.owner)
    copied = linalg.copy(b, result, tensor.empty(b, shapes.sizes_of(b, result), f32))
    result.replace_uses(copied)
    assert isinstance(copied.owner, linalg.Structured)
    copied.owner.set_operand(0, result)
    return copied.owner


def _can_be_epilogue(op: linalg.Structured, result: Value) -> bool:
    if len(op.results) != 1 or result not in op.inputs or result.users[op] > 1:
        return False
    maps = op.output_maps[0], op.maps[op.inputs.index(result)]
    return (
        all(map.is_identity for map in maps)
        and op.parent is result.block
        and SCHEDULE not in op.attributes
        and not why_not_unrollable(op)
        and not any(why_not_tileable(op, loop, 1) for loop in op.parallel_loops)
    )


def _convert(convolution: Convolution, plan: Plan, gains: Gains) -> None:
    op, filter = convolution.op, convolution.filter
    layout = FilterLayout(TensorType(filter.shape, f32), tuple(convolution.filter_order), plan)
    constants = rearranged(filter, layout, op), rearranged(filter, gains, op)
    epilogue = _epilogue(op.results[0])

    # The features come first, so that the neighbouring tasks of a thread share their weights.
    b = Builder.before(epilogue)
    sizes = shapes.sizes_of(b, op.results[0])
    *places, features = ((0, *each) for each in zip(sizes, plan.steps, strict=True))

    def body(b: Builder, at: Sequence[Value], wholes: Sequence[Value]) -> Tiles:
        feature, *place = map(variable, at)
        task = Task(b, convolution, plan, (*place, feature))
        return [(task.build(*constants, epilogue, slice_of(b, wholes[0], task.box)), task.box)]

    tasks = parallel_tiles(b, [features, *places], epilogue.outputs, body)
    epilogue.replace_with(tasks.outputs)
    erase_dead_inside(tasks.parent_op or tasks)


@register_pass("convert-convolutions-to-winograd")
class ConvertToWinograd(Pass):
    """Use Winograd's algorithm for float32 convolutions of stride 1 with constant filters."""

    anchor = Module.name

    tile: int = 0  # results along each axis of a tile, even where that is slower; 0 chooses

    def run(self, root: Op) -> None:
        target = target_of(root)
        for op in root.walk(linalg.Structured):
            convolution = Convolution.match(op) if op.parent and has_work_on_tensors(op) else None
            if convolution and (reason := self._try(convolution, target)):
                remark(f"left as a direct convolution: {reason}", op.location)

    def _try(self, convolution: Convolution, target: Target) -> str | None:
        if target.spares_memory:
            return "its transformed filter would take more memory"
        if reason := _why_not(convolution):
            return reason
        planner = Planner(convolution, target)
        if not (plan := planner.best(self.tile)):
            return "no tile suits its window"
        if not self.tile and not planner.is_worthwhile(plan):
            return "it would gain too little"
        shape, order = convolution.filter.shape, convolution.filter_order
        filters = [taps_of(each, shape, order) for each in values_of(convolution.filter)]
        if reason := next(filter(None, map(why_inexact, filters)), None):
            return reason
        _convert(convolution, plan, Gains.of(convolution, filters))
        return None

"""`convert-convolutions-to-winograd`: convolve with constant filters in fewer multiplications.

    %conv = linalg.generic ins(%image : (y + i, x + j, c), %filter : (i, j, c, f)) {...}
    %out = linalg.generic ins(%conv, %bias) {...}

becomes, for a window of 3x3 and tiles of 4x4 results,

    %out = loop.forall over boxes of tiles and blocks of features {
      %inputs = for each tile: its 6x6 inputs, transformed
      %products = linalg.generic ins(%inputs : (t, p, c), %transformed_filter : (p, c, f))
      for each tile: its 6x6 products, transformed into 4x4 results, and then the epilogue
    }

which multiplies 36 times in place of 144. Rounding errors are a few times larger, and a NaN or an
infinity can reach all of its tile: `docs/numerics.md` has the details.
"""

import numpy as np

from irkit.dialects import linalg, loop, shapes, tensor
from irkit.dialects.builtin import Module
from irkit.ir import Builder, Op, TensorType, Value, remark
from irkit.ir.affine import variable
from irkit.ir.types import f32
from irkit.passes.linalg.rebuilding.restructure import has_work_on_tensors
from irkit.passes.linalg.tiling.tiles import slice_of, why_not_tileable
from irkit.passes.linalg.vectorize import why_not_unrollable
from irkit.passes.schedule.attribute import SCHEDULE
from irkit.passes.schedule.weights import Weights
from irkit.passes.target import Target, target_of
from irkit.passes.winograd.convolution import Convolution
from irkit.passes.winograd.plan import Plan, Planner
from irkit.passes.winograd.task import Task, task_steps
from irkit.passes.winograd.transforms import FilterLayout
from irkit.rewrite import Pass, register_pass

# The transform adds up taps, and must not make an infinity of finite ones.
MAX_WEIGHT = 1e30


def _why_not(convolution: Convolution, weights: Weights) -> str | None:
    if SCHEDULE in convolution.op.attributes:
        return "it has a schedule"
    if not convolution.starts_from_zero:
        return "its sums do not start from zero"
    if not (filters := weights.values_of(convolution.filter)):
        return "its filter is not constant"
    if not all(np.abs(each.array).max() < MAX_WEIGHT for each in filters):
        return "its filter has a NaN or a huge weight"
    return None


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


def _convert(convolution: Convolution, plan: Plan, target: Target, weights: Weights) -> None:
    op, filter = convolution.op, convolution.filter
    layout = FilterLayout(TensorType(filter.shape, f32), tuple(convolution.filter_order), plan)
    transformed = weights.rearranged(filter, layout, op)
    epilogue = _epilogue(op.results[0])

    # The features come first, so that the neighbouring tasks of a thread share their weights.
    b = Builder.before(epilogue)
    sizes = shapes.sizes_of(b, op.results[0])
    *places, features = ((0, *each) for each in zip(sizes, task_steps(plan), strict=True))
    tasks = loop.forall(b, [features, *places], epilogue.outputs)
    (whole,), end = tasks.carried, tasks.body.block.terminator
    feature, *place = map(variable, tasks.induction_variables)

    b = Builder.before(end)
    task = Task(b, convolution, plan, target, (*place, feature))
    part = task.build(transformed, epilogue, slice_of(b, whole, task.box))
    b.inside(end.regions[0].block).op(tensor.ParallelInsertSlice, part, whole, **task.box.parts(b))
    epilogue.replace_with(tasks.outputs)


@register_pass("convert-convolutions-to-winograd")
class ConvertToWinograd(Pass):
    """Use Winograd's algorithm for float32 convolutions of stride 1 with constant filters."""

    anchor = Module.name

    tile: int = 0  # results along each axis of a tile, even where that is slower; 0 chooses

    def run(self, root: Op) -> None:
        target, weights = target_of(root), Weights(root)
        for op in root.walk(linalg.Structured):
            convolution = Convolution.match(op) if op.parent and has_work_on_tensors(op) else None
            if convolution and (reason := self._try(convolution, target, weights)):
                remark(f"left as a direct convolution: {reason}", op.location)
        weights.drop_unused()

    def _try(self, convolution: Convolution, target: Target, weights: Weights) -> str | None:
        if reason := _why_not(convolution, weights):
            return reason
        planner = Planner(convolution, target)
        if not (plan := planner.best(self.tile)):
            return "no tile suits its window"
        if not self.tile and not planner.is_worthwhile(plan):
            return "it would gain too little"
        _convert(convolution, plan, target, weights)
        return None

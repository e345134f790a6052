"""`linalg-hoist-products`: multiply the inputs of all steps of a loop at once, before it starts.

    loop.for %t = 0 to 100 {
      %x = tensor.extract_slice %sequence[%t, 0, 0] [1, 8, 128]
      %y = linalg.generic ins(%x, %weights) {...}

becomes

    %all = linalg.generic ins(%sequence, %weights) {...}
    loop.for %t = 0 to 100 {
      %y = tensor.extract_slice %all[%t, 0, 0] [1, 8, 1024]

A step of a recurrent layer has too few rows to make up for loading the weights, and the weights
that are left in the loop then have the cache to themselves. An epilogue goes with its product.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from irkit.dialects import linalg, loop, tensor
from irkit.dialects.reshaping import reshape
from irkit.dialects.shapes import sizes_of
from irkit.dialects.views import Reshape, Slice
from irkit.ir import DYNAMIC, Builder, Effect, Expr, Op, Value, remark
from irkit.ir.affine import dim, variables
from irkit.ir.types import byte_width
from irkit.passes.linalg.analyses.sweeps import is_sweep
from irkit.passes.linalg.rebuilding.partial_results import replace_and_tidy
from irkit.passes.linalg.rebuilding.restructure import (
    Access,
    accesses,
    generic_over,
    has_work_on_tensors,
    inline_body,
)
from irkit.rewrite import Pass, register_pass

# A step with more rows than this is limited by its arithmetic wherever it runs.
MAX_STEP_ROWS = 32

# Results beyond this size would come back from main memory, and take a lot of it.
MAX_RESULT_BYTES = 32 * 2**20


@dataclass(frozen=True)
class _Step:
    """What one iteration takes of a tensor from outside the loop: all of it at one position."""

    sequence: Value
    axis: int
    position: Expr

    @property
    def length(self) -> int | tuple[Value, int]:
        """Equal for two steps only if their sequences are known to be equally long."""
        size = self.sequence.shape[self.axis]
        return (self.sequence, self.axis) if size == DYNAMIC else size

    def whole(self, b: Builder, indices: Sequence[Expr]) -> Access:
        """The sequence, indexed by a new first loop and by the indices of a step."""
        rest, axes = iter(indices), list[tuple[Expr, Expr]]()
        for axis, size in enumerate(sizes_of(b, self.sequence)):
            if axis == self.axis or size != 1:
                axes.append((dim(0) if axis == self.axis else next(rest), size))
        sequence = reshape(b, self.sequence, [size for _, size in axes])
        return Access(sequence, tuple(index for index, _ in axes))


def _as_step(value: Value, steps: loop.For) -> _Step | None:
    shape, source = value.shape, value
    while view := source.defined_by(Reshape):
        source = view.source
    part = source.defined_by(tensor.ExtractSlice)
    if not part or steps.encloses(part.source):
        return None
    box, sizes = part.slice, sizes_of(Builder.before(steps), part.source)
    moving = [axis for axis, offset in enumerate(box.offsets) if offset != 0]
    if len(moving) != 1 or not _follows_counter(box.offsets[axis := moving[0]], steps):
        return None
    is_whole = box.sizes == (*sizes[:axis], 1, *sizes[axis + 1 :]) and set(box.strides) == {1}
    if not is_whole or shape != tuple(size for size in box.shape if size != 1):
        return None
    return _Step(part.source, axis, box.offsets[axis])


def _follows_counter(position: Expr, steps: loop.For) -> bool:
    """Whether the position comes from the loop's counter, unlike that of a token in a table."""
    pending, seen = list(variables(position)), set[Value]()
    while pending:
        value = pending.pop()
        if value not in seen and steps.encloses(value):
            seen.add(value)
            if isinstance(value.owner, Op) and not value.owner.regions:
                pending += value.owner.operands
            elif value is not steps.induction_variables[0]:
                return False
    return steps.induction_variables[0] in seen


def _steps_read_by(op: linalg.Generic, steps: loop.For) -> dict[Value, _Step] | None:
    """The inputs that change from step to step, if they are all at one position of sequences."""
    if not has_work_on_tensors(op) or op.effect is not Effect.NONE or len(op.results) != 1:
        return None
    fill = op.outputs[0].defined_by(linalg.Fill)
    if not (fill.outputs[0] if fill else op.outputs[0]).defined_by(tensor.Empty):
        return None
    captured = [v for v in op.used_values() if v not in op.operands] + [
        *(fill.inputs if fill else ())
    ]
    if any(map(steps.encloses, captured)) or op.walk(tensor.Extract):
        return None
    found = {}
    for access in accesses(op)[: len(op.inputs)]:
        if steps.encloses(access.value):
            if not access.shape or not (step := _as_step(access.value, steps)):
                return None
            found[access.value] = step
    places = {(step.position, step.length) for step in found.values()}
    return found if len(places) == 1 else None


def _why_not(op: linalg.Generic, step: _Step, steps: loop.For) -> str | None:
    length, shape = step.sequence.shape[step.axis], op.results[0].shape
    lower, upper, stride = steps.ranges[0]
    if isinstance(trips := (upper - lower) // stride, int) and 2 * trips < length:
        return "the loop skips most of the sequence"
    if math.prod(size for size in shape[:-1] if size != DYNAMIC) > MAX_STEP_ROWS:
        return "each step has enough rows"
    elements = math.prod(size for size in (length, *shape) if size != DYNAMIC)
    if elements * byte_width(op.results[0].shaped_type.element) > MAX_RESULT_BYTES:
        return "the results of all steps would be too large"
    return None


def _hoist(op: linalg.Generic, read: dict[Value, _Step], steps: loop.For) -> Value:
    """Returns the results of all steps."""
    b, loops = Builder.before(steps), [dim(old + 1) for old in range(len(op.iterators))]
    b.location, step = op.location, next(iter(read.values()))
    *inputs, output = accesses(op, loops)
    inputs = [read[old.value].whole(b, old.indices) if old.value in read else old for old in inputs]

    shapes = [access.sizes(b) for access in inputs]
    extents = {
        index: size
        for access, sizes in zip(inputs, shapes, strict=True)
        for index, size in zip(access.indices, sizes, strict=True)
    }
    pairs = zip(output.indices, output.shape, strict=True)
    sizes = [extents[index] if size == DYNAMIC else size for index, size in pairs]
    blank = tensor.empty(b, [extents[dim(0)], *sizes], output.value.shaped_type.element)
    if fill := output.value.defined_by(linalg.Fill):
        blank = linalg.fill(b, fill.inputs[0], blank)
    (results,) = generic_over(
        b,
        inputs,
        [Access(blank, (dim(0), *output.indices))],
        [linalg.PARALLEL, *op.iterators],
        lambda b, elements: inline_body(b, op, elements, loops),
    ).results

    b = Builder.before(op)
    box = Slice.of([step.position, *[0] * len(sizes)], [1, *sizes])
    replace_and_tidy(op, [reshape(b, tensor.extract_slice(b, results, box), sizes)])
    return results


def _has_sizes_from_inputs(op: linalg.Generic) -> bool:
    *inputs, output = accesses(op)
    given = {index for access in inputs for index in access.indices}
    pairs = zip(output.indices, output.shape, strict=True)
    return all(index in given for index, size in pairs if size == DYNAMIC)


@register_pass("linalg-hoist-products")
class HoistProducts(Pass):
    """Move the products that do not depend on earlier iterations out of `loop.for` ops."""

    def run(self, root: Op) -> None:
        for steps in root.walk(loop.For):
            hoisted = set[Value]()
            for op in [op for op in steps.body.block if isinstance(op, linalg.Generic)]:
                if not (read := _steps_read_by(op, steps)) or not _has_sizes_from_inputs(op):
                    continue
                step = next(iter(read.values()))
                is_epilogue = not op.reduction_loops and step.sequence in hoisted
                if not is_epilogue and (not op.reduction_loops or is_sweep(op)):
                    continue
                if reason := _why_not(op, step, steps):
                    remark(f"not hoisted: {reason}", op.location)
                else:
                    hoisted.add(_hoist(op, read, steps))

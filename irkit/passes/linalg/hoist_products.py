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
If all those results may be too large to keep, the loop is strip-mined, and each strip of steps has
its inputs multiplied at once.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from irkit.analysis.extents import trip_count
from irkit.analysis.operands import Access, accesses, has_work_on_tensors, is_blank
from irkit.analysis.sweeps import is_sweep
from irkit.dialects import affine, linalg, loop, tensor
from irkit.dialects.reshaping import reshape
from irkit.dialects.shapes import sizes_of
from irkit.dialects.views import Reshape, Slice
from irkit.expressions.sizes import inserted
from irkit.ir import DYNAMIC, Builder, Effect, Expr, Op, Value, remark
from irkit.ir.affine import as_dim, coefficient, dim, is_linear, substitute, variables
from irkit.ir.types import byte_width, index as index_type
from irkit.passes.costs import is_in_parallel_loop, near_divisor
from irkit.rewrite import Pass, register_pass
from irkit.targets.cpu import target_of
from irkit.transforms.loops import why_not_signed_for
from irkit.transforms.partial_results import replace_and_tidy
from irkit.transforms.restructure import blank_like, rebuilt

# A step with more rows than this is limited by its arithmetic wherever it runs.
MAX_STEP_ROWS = 32

# Results beyond this size would come back from main memory, and take a lot of it.
MAX_RESULT_BYTES = 32 * 2**20

# The steps in a strip: enough rows for a product even if each has one, and few enough that the
# results of a usual batch stay in the cache.
STRIP_STEPS = 12


@dataclass(frozen=True)
class _Step:
    """What one iteration takes of a tensor from outside the loop: all of it at one position."""

    sequence: Value
    axis: int
    position: Expr
    length: Expr
    part: tensor.ExtractSlice

    def whole(self, b: Builder, indices: Sequence[Expr], step: Expr) -> Access:
        """The sequence, indexed by a new loop and by the indices of a step."""
        rest, axes = iter(indices), list[tuple[Expr, Expr]]()
        for axis, size in enumerate(sizes_of(b, self.sequence)):
            if axis == self.axis or size != 1:
                axes.append((step if axis == self.axis else next(rest), size))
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
    return _Step(part.source, axis, box.offsets[axis], sizes[axis], part)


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
    captured = [v for v in op.used_values() if v not in op.operands]
    captured += fill.inputs if fill else ()
    if not is_blank(op.outputs[0]) or any(map(steps.encloses, captured)) or op.walk(tensor.Extract):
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
    if not _has_agreeing_sizes(op):
        return "its inputs' sizes are only checked in the loop"
    if math.prod(size for size in shape[:-1] if size != DYNAMIC) > MAX_STEP_ROWS:
        return "each step has enough rows"
    if _known_bytes(op, step) > MAX_RESULT_BYTES and not _can_strip_mine(step, steps):
        return "the results of all steps would be too large"
    return None


def _known_bytes(op: linalg.Generic, step: _Step) -> int:
    """Of the results of all steps, if each unknown size is 1."""
    result = op.results[0].shaped_type
    sizes = (step.sequence.shape[step.axis], *result.shape)
    return math.prod(size for size in sizes if size != DYNAMIC) * byte_width(result.element)


def _may_be_too_large(op: linalg.Generic, step: _Step) -> bool:
    """A task of a parallel loop has only the cache of one core."""
    is_open = DYNAMIC in (step.sequence.shape[step.axis], *op.results[0].shape)
    return is_open or is_in_parallel_loop(op) or _known_bytes(op, step) > MAX_RESULT_BYTES


def _has_agreeing_sizes(op: linalg.Generic) -> bool:
    b, extents = Builder.before(op), dict[Expr, Expr]()
    inputs = accesses(op)[: len(op.inputs)]
    axes = (axis for each in inputs for axis in zip(each.indices, each.sizes(b), strict=True))
    return all(extents.setdefault(at, n) == n for at, n in axes if as_dim(at) is not None)


def _can_strip_mine(step: _Step, steps: loop.For) -> bool:
    """Whether the steps of a strip read neighbours in the sequence."""
    counter = steps.induction_variables[0]
    others = (value for value in variables(step.position) if value is not counter)
    return (
        not why_not_signed_for(steps)
        and counter.type is index_type
        and steps.ranges[0][2] == 1
        and is_linear(step.position)
        and abs(coefficient(step.position, counter)) == 1
        and not any(map(steps.encloses, others))
    )


def _strip_mine(steps: loop.For) -> loop.For:
    """Put a loop over strips around `steps`, which then runs through one. Returns the new loop."""
    (lower, upper, _), users = steps.ranges[0], [set(result.users) for result in steps.results]
    trips, length = trip_count(steps.ranges[0]), STRIP_STEPS
    if trips:
        length = near_divisor(trips, min(trips, STRIP_STEPS * 3 // 2))

    def strip(b: Builder, first: Expr, carried: Sequence[Value]) -> Sequence[Value]:
        end = first + length
        end = end if trips and not trips % length else affine.minimum(b, end, upper)
        steps.set_operands([*affine.materialize_all(b, [first, end, 1]), *carried])
        return b.insert(steps).results

    b = Builder.after(steps)
    results = loop.for_(b, (lower, upper, length), list(steps.inits), strip, even_once=True)
    for old, new, outside in zip(steps.results, results, users, strict=True):
        old.replace_uses(new, outside.__contains__)
    strips = steps.parent_op
    assert isinstance(strips, loop.For)
    return strips


def _positions(step: _Step, steps: loop.For, over: loop.For) -> tuple[Expr, Expr]:
    """The start and the end of what is read while the counter goes through the range of `over`."""
    counter, (lower, upper, _) = steps.induction_variables[0], over.ranges[0]
    first, last = (substitute(step.position, {counter: at}) for at in (lower, upper - 1))
    return (first, last + 1) if coefficient(step.position, counter) > 0 else (last, first + 1)


def _read_from_window(step: _Step, steps: loop.For, strips: loop.For) -> None:
    """Have a strip read from its own part of the sequence."""
    b, box, axis = Builder.before(steps), step.part.slice, step.axis
    (start, stop), (least, most) = _positions(step, steps, steps), _positions(step, steps, strips)
    margins = least, step.length - most
    if not all(isinstance(margin, int) and margin >= 0 for margin in margins):
        # The loop is yet to check its positions, so the part is cut to what exists.
        start, stop = (
            affine.minimum(b, affine.maximum(b, at, 0), step.length) for at in (start, stop)
        )
    count = affine.minimum(b, stop - start, strips.ranges[0][2])  # which shows its bound
    sizes = [*box.sizes[:axis], count, *box.sizes[axis + 1 :]]
    offsets: list[Expr] = [start if i == axis else 0 for i in range(len(sizes))]
    window = tensor.extract_slice(b, step.sequence, Slice.of(offsets, sizes))

    b, offsets[axis] = Builder.before(step.part), step.position - start
    item = tensor.extract_slice(b, window, Slice.of(offsets, box.sizes))
    step.part.replace_with([reshape(b, item, sizes_of(b, step.part.result))])


def _hoist(op: linalg.Generic, read: dict[Value, _Step], steps: loop.For) -> Value:
    """Returns the results of all steps. Register tiles lie along the last loop over rows, so the
    steps come after an unknown batch, which may have a single row."""
    shape, step = op.results[0].shape, next(iter(read.values()))
    is_after_batch = (
        len(shape) > 1 and shape[0] == DYNAMIC and op.output_maps[0].results[0] == dim(0)
    )
    new = int(is_after_batch)
    b, loops = Builder.before(steps), [dim(old + (old >= new)) for old in range(len(op.iterators))]
    b.location = op.location
    *inputs, output = accesses(op, loops)
    inputs = [
        read[old.value].whole(b, old.indices, dim(new)) if old.value in read else old
        for old in inputs
    ]
    shapes = [access.sizes(b) for access in inputs]
    extents = {
        index: size
        for access, sizes in zip(inputs, shapes, strict=True)
        for index, size in zip(access.indices, sizes, strict=True)
    }
    pairs = zip(output.indices, output.shape, strict=True)
    sizes = [extents[index] if size == DYNAMIC else size for index, size in pairs]
    blank = blank_like(b, output.value, inserted(sizes, new, extents[dim(new)]))
    operands = [*inputs, Access(blank, inserted(output.indices, new, dim(new)))]
    iterators = inserted(op.iterators, new, linalg.PARALLEL)
    (results,) = rebuilt(b, op, operands, iterators, loops).results

    b, origin = Builder.before(op), list[Expr](0 for _ in sizes)
    box = Slice.of(inserted(origin, new, step.position), inserted(sizes, new, 1))
    replace_and_tidy(op, [reshape(b, tensor.extract_slice(b, results, box), sizes)])
    return results


def _has_sizes_from_inputs(op: linalg.Generic) -> bool:
    *inputs, output = accesses(op)
    given = {index for access in inputs for index in access.indices}
    pairs = zip(output.indices, output.shape, strict=True)
    return all(index in given for index, size in pairs if size == DYNAMIC)


def _hoist_from(steps: loop.For) -> None:
    hoisted = set[Value]()
    strips: loop.For | None = None
    for op in [op for op in steps.body.block if isinstance(op, linalg.Generic)]:
        if not (read := _steps_read_by(op, steps)) or not _has_sizes_from_inputs(op):
            continue
        step = next(iter(read.values()))
        is_epilogue = not op.reduction_loops and step.sequence in hoisted
        if not is_epilogue and (not op.reduction_loops or is_sweep(op)):
            continue
        if reason := _why_not(op, step, steps):
            remark(f"not hoisted: {reason}", op.location)
            continue
        needs_window = not strips.encloses(step.sequence) if strips else _may_be_too_large(op, step)
        if needs_window and _can_strip_mine(step, steps):
            strips = strips or _strip_mine(steps)
            for each in {each.part: each for each in read.values()}.values():
                _read_from_window(each, steps, strips)
            read = _steps_read_by(op, steps)
        elif needs_window and strips:
            continue  # each strip would compute the results of all
        if read:
            hoisted.add(_hoist(op, read, steps))


@register_pass("linalg-hoist-products")
class HoistProducts(Pass):
    """Move the products that do not depend on earlier iterations out of `loop.for` ops."""

    def run(self, root: Op) -> None:
        if target_of(root).spares_memory:  # the products of several steps would be live at once
            return
        for steps in root.walk(loop.For):
            _hoist_from(steps)

"""Tiling a whole sequential loop along a batch axis, so that each task runs all of its steps."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from irkit.analysis.batch_axes import BatchAxis, Tie
from irkit.analysis.operands import is_blank
from irkit.dialects import affine, arith, constants, conventions, linalg, loop, tensor
from irkit.dialects.reshaping import reshape
from irkit.dialects.shapes import is_update_of, sizes_of
from irkit.dialects.views import Slice
from irkit.expressions.sizes import replaced
from irkit.ir import DYNAMIC, Builder, Effect, Expr, Op, Value
from irkit.ir.affine import variable
from irkit.ir.attributes import UnitAttr
from irkit.ir.elements import DenseAttr
from irkit.ir.location import fused
from irkit.rewrite.drivers import erase_dead_inside
from irkit.transforms.fission import LoopSlice, remainder
from irkit.transforms.illegal import Illegal
from irkit.transforms.loops import Tiles, parallel_tiles


def why_not_tile_batch(batch: BatchAxis) -> str | None:
    """Each task repeats what has no batch axis and is needed by what has one."""
    for size in _dims(batch):
        if size.result.users and arith.constant_value(size.axis) != batch.axes[size.source]:
            return "it asks for another unknown size of a tensor in the batch"
    if not _used_positions(batch):
        return "its results are not used"
    updates = batch.steps.body.block.terminator.operands
    for carried, update in ((batch.steps.carried[i], updates[i]) for i in batch.positions):
        is_open = DYNAMIC in replaced(carried.shape, batch.axes[carried], 0)
        if is_open and not is_update_of(update, carried):
            return "a state may change another of its sizes"
    for op in _slice(batch).ops:
        if op.effect is not Effect.NONE:
            return "the batch depends on an op with effects"
        reduces = any(each.reduction_loops for each in op.walk(linalg.Structured))
        if reduces and op not in batch.ties:
            return "each task would repeat a reduction"
    return None


def _slice(batch: BatchAxis) -> LoopSlice:
    return LoopSlice.of(batch.steps, (batch.steps.carried[i] for i in _used_positions(batch)))


def _used_positions(batch: BatchAxis) -> list[int]:
    return [position for position in batch.positions if batch.steps.results[position].users]


def _dims(batch: BatchAxis) -> list[tensor.Dim]:
    return [op for op in batch.steps.walk(tensor.Dim) if op.source in batch.axes]


def tile_batch(batch: BatchAxis, rows: Expr, most: int) -> tuple[loop.For, loop.Forall]:
    """Give each task so many rows, which are at least one and at `most` that number.

    What has no batch axis, as counters and checks, stays in a loop that runs first. Returns both.
    """
    steps, b = batch.steps, Builder.before(batch.steps)
    if reason := why_not_tile_batch(batch):
        raise Illegal(steps, f"not tiled: {reason}")
    for op in _dims(batch):
        op.replace_with([affine.materialize(b, batch.size)])
    others = remainder(steps, batch.positions)
    others.replace_results(rest := others.build(b, others.inits, others.copy))

    positions = [i for i in _slice(batch).positions if i in batch.positions]
    inits = [steps.inits[i] for i in positions]
    blanks = [tensor.empty(b, sizes_of(b, init), init.shaped_type.element) for init in inits]
    is_even = isinstance(batch.size, int) and isinstance(rows, int) and not batch.size % rows

    def task(b: Builder, counters: Sequence[Value], wholes: Sequence[Value]) -> Tiles:
        first = affine.expr_of(affine.materialize(b, variable(counters[0]) * rows))
        count = rows if is_even else affine.minimum(b, most, rows, batch.size - first)
        return _Task(batch, first, count).build(b, dict(zip(positions, wholes, strict=True)))

    tasks = parallel_tiles(b, [(0, (batch.size + rows - 1) // rows, 1)], blanks, task)
    for position, result in zip(positions, tasks.results, strict=True):
        steps.results[position].replace_uses(result)
    tasks.location = fused(op.location for op in steps.children() if op in batch.ties)
    steps.erase()
    erase_dead_inside(tasks)
    return rest, tasks


class _Task:
    """The loop for `count` rows from the `first`."""

    def __init__(self, batch: BatchAxis, first: Expr, count: Expr) -> None:
        self.batch, self.first, self.count = batch, first, count
        self.slice = _slice(batch)
        self.copies: dict[Value, Value] = {}
        self.parts: dict[tuple[Value, int], Value] = {}  # of the tensors from outside

    def build(self, b: Builder, wholes: Mapping[int, Value]) -> Tiles:
        """`wholes` are the results of all tasks, by their positions among the carried values."""
        steps, self.outer = self.batch.steps, b
        inits = {i: steps.inits[i] for i in self.slice.positions}
        boxes = {i: self._box(b, wholes[i], self.batch.axes[steps.carried[i]]) for i in wholes}
        for i, whole in wholes.items():
            type = whole.shaped_type.with_shape(boxes[i].shape)
            place = b.value(tensor.ExtractSlice, whole, **boxes[i].parts(b), result=type)
            inits[i] = self._started(b, place, inits[i], self.batch.axes[steps.carried[i]])
        new = self.slice.build(b, list(inits.values()), self._step)
        new.attributes[conventions.STEPS] = UnitAttr()
        return [(x, boxes[i]) for i, x in zip(inits, new.results, strict=True) if i in wholes]

    def _started(self, b: Builder, place: Value, init: Value, axis: int) -> Value:
        """`place`, with the task's part of what the loop starts with."""
        if (cast := init.defined_by(tensor.Cast)) and is_blank(cast.source):
            init = cast.source
        if init.defined_by(tensor.Empty):
            return place
        if (number := _splat(b, init)) is not None:
            return linalg.fill(b, number, place)
        part = self._part(b, init, axis)
        return b.value(tensor.InsertSlice, part, place, **_all_of(b, place).parts(b))

    def _box(self, b: Builder, whole: Value, axis: int) -> Slice:
        sizes = replaced(sizes_of(b, whole), axis, self.count)
        return Slice.of(replaced([0] * len(sizes), axis, self.first), sizes)

    def _step(self, b: Builder, copies: dict[Value, Value]) -> list[Value]:
        steps, self.copies = self.batch.steps, copies
        self.outer = Builder.before(b.block.parent_op or steps)
        for op in self.slice.ops:
            if tie := self.batch.ties.get(op):
                b.location = op.location
                copies.update(zip(op.results, self._tiled(b, op, tie), strict=True))
            else:
                b.insert(op.clone(copies))
        updates = []
        for position in self.slice.positions:
            old, carried = steps.body.block.terminator.operands[position], steps.carried[position]
            if carried not in self.batch.axes:
                updates.append(copies.get(old, old))
                continue
            new, home = self._part(b, old, self.batch.axes[carried]), copies[carried]
            if not is_update_of(old, carried):  # as one, it needs no memory of its own
                new = tensor.insert_slice(b, new, home, _all_of(b, home))
            updates.append(new)
        return updates

    def _part(self, b: Builder, value: Value, axis: int) -> Value:
        """The task's rows of a tensor."""
        if value in self.batch.axes:
            return self.copies[value]
        value = self.copies.get(value, value)
        number = _splat(b, value)
        if number is not None or is_blank(value):
            sizes = replaced(sizes_of(b, value), axis, self.count)
            blank = tensor.empty(b, sizes, value.shaped_type.element)
            return blank if number is None else linalg.fill(b, number, blank)
        if (value, axis) not in self.parts:
            box = self._box(self.outer, value, axis)
            self.parts[value, axis] = tensor.extract_slice(self.outer, value, box)
        return self.parts[value, axis]

    def _tiled(self, b: Builder, op: Op, tie: Tie) -> Sequence[Value]:
        operands = [
            self._part(b, value, tie[place]) if place in tie else self.copies.get(value, value)
            for place, value in enumerate(op.operands)
        ]
        new = b.insert(op.clone(self.copies))
        new.set_operands(operands)
        for place, result in enumerate(new.results, len(operands)):
            size = affine.static_part([self.count])[0]
            result.type = result.shaped_type.with_shape(replaced(result.shape, tie[place], size))
        axis = tie[len(operands)]
        if isinstance(new, tensor.ExpandShape):
            made = reshape(b, new.source, replaced(new.output_sizes, axis, self.count))
        elif isinstance(new, tensor.ExtractSlice | tensor.InsertSlice):
            axis = tie[0] if isinstance(new, tensor.ExtractSlice) else axis
            box = replace(new.slice, sizes=replaced(new.slice.sizes, axis, self.count))
            tensors = operands[: 1 if isinstance(new, tensor.ExtractSlice) else 2]
            made = b.value(type(new), *tensors, **box.parts(b), result=new.result.type)
        else:
            return new.results
        new.erase()
        return [made]


def _all_of(b: Builder, value: Value) -> Slice:
    sizes = sizes_of(b, value)
    return Slice.of([0] * len(sizes), sizes)


def _splat(b: Builder, value: Value) -> Value | None:
    """The scalar that all elements are known to be."""
    if fill := value.defined_by(linalg.Fill):
        return fill.inputs[0]
    constant = value.defined_by(arith.Constant)
    if constant and isinstance(known := constant.value, DenseAttr) and known.is_splat:
        return constants.number(b, known.array.flat[0].item(), known.type.element)
    return None

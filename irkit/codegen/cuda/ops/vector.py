"""Making vectors, moving their lanes, and reducing them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from irkit.codegen.c.ops.vector import combiner_for
from irkit.codegen.cuda.writer import CudaWriter, emits_anywhere
from irkit.dialects import arith, vector
from irkit.dialects.vector import lanes
from irkit.ir import DYNAMIC, Expr, Type, Value, VectorType
from irkit.ir.affine import variable
from irkit.ir.types import HALVES, FloatType, f32, row_major_strides


def _numbered(value: Value, first: int = 0) -> Any:
    """An array of the vector's shape that holds the number of each lane."""
    import numpy as np

    return first + np.arange(value.shaped_type.size).reshape(value.shape)


def _pick(w: CudaWriter, result: Value, sources: Sequence[Value], picked: Any) -> None:
    """Define `result` by the numbers of lanes in `sources`, which are laid end to end."""
    numbers, whole = picked.ravel().tolist(), w.type_of(sources[0])
    is_run = numbers == list(range(numbers[0], numbers[-1] + 1)) and numbers[-1] < whole.lanes
    if is_run and len(numbers) == whole.lanes:
        w.alias([result], sources[:1])
    elif is_run:  # as bytes, so that pairs of halves stay in their registers
        offset = numbers[0] * max(whole.bits // 8, 1)
        w.define(result, f"bits_as<{w.held_type(result.type)}, {offset}>({w[sources[0]]})")
    else:
        texts = [f"{w[each]}[{k}]" for each in sources for k in range(w.type_of(each).lanes)]
        w.define(result, f"{{{', '.join(texts[number] for number in numbers)}}}")


@emits_anywhere(vector.Broadcast)
def emit_broadcast(w: CudaWriter, op: vector.Broadcast) -> None:
    if isinstance(op.source.type, VectorType):
        _pick(w, op.result, [op.source], _numbered(op.source) + 0 * _numbered(op.result))
        return
    with w.lane_by_lane(op.result) as target:
        w.line(f"{target} = {w[op.source]};")


@emits_anywhere(vector.Step)
def emit_step(w: CudaWriter, op: vector.Step) -> None:
    with w.lane_by_lane(op.result) as target:
        w.line(f"{target} = lane;")


@emits_anywhere(vector.FromElements)
def emit_from_elements(w: CudaWriter, op: vector.FromElements) -> None:
    w.define(op.result, f"{{{', '.join(w[each] for each in op.elements)}}}")


@emits_anywhere(lanes.ToElements)
def emit_to_elements(w: CudaWriter, op: lanes.ToElements) -> None:
    for lane, element in enumerate(op.elements):
        w.define(element, f"{w[op.source]}[{lane}]")


@emits_anywhere(vector.ShapeCast)
def emit_shape_cast(w: CudaWriter, op: vector.ShapeCast) -> None:
    w.alias([op.result], [op.source])


@emits_anywhere(vector.Transpose)
def emit_transpose(w: CudaWriter, op: vector.Transpose) -> None:
    _pick(w, op.result, [op.source], _numbered(op.source).transpose(op.permutation))


@emits_anywhere(vector.Shuffle)
def emit_shuffle(w: CudaWriter, op: vector.Shuffle) -> None:
    count = op.first.shaped_type.size + op.second.shaped_type.size
    rows = _numbered_rows(count, op.result.shape[1:])
    _pick(w, op.result, [op.first, op.second], rows[list(op.mask)])


def _numbered_rows(count: int, row: Sequence[int]) -> Any:
    import numpy as np

    return np.arange(count).reshape(-1, *row)


def _box(offsets: Sequence[int], sizes: Sequence[int]) -> tuple[slice, ...]:
    return tuple(slice(start, start + size) for start, size in zip(offsets, sizes, strict=True))


@emits_anywhere(lanes.ExtractStridedSlice)
def emit_extract_slice(w: CudaWriter, op: lanes.ExtractStridedSlice) -> None:
    _pick(w, op.result, [op.source], _numbered(op.source)[_box(op.offsets, op.sizes)])


@emits_anywhere(lanes.InsertStridedSlice)
def emit_insert_slice(w: CudaWriter, op: lanes.InsertStridedSlice) -> None:
    picked, sizes = _numbered(op.dest), (1,) * len(op.offsets) + op.source.shape
    picked[_box(op.offsets, sizes[-len(op.offsets) :])] = _numbered(op.source, picked.size)
    _pick(w, op.result, [op.dest, op.source], picked)


def _first_lane(w: CudaWriter, op: vector.Extract | vector.Insert, whole: Value) -> Expr:
    """A position outside the vector may name any lane, but must not reach past it."""
    holes = iter(op.position)
    first: Expr = 0
    strides = row_major_strides(whole.shape)
    for at, size, stride in zip(op.static_position, whole.shape, strides, strict=False):
        first += (w.index(next(holes)) if at == DYNAMIC else at) % size * stride
    return first


@emits_anywhere(vector.Extract)
def emit_extract(w: CudaWriter, op: vector.Extract) -> None:
    first = _first_lane(w, op, op.source)
    if not isinstance(op.result.type, VectorType):
        w.define(op.result, f"{w[op.source]}[{w.index_text(first)}]")
    elif isinstance(first, int):
        _pick(w, op.result, [op.source], _numbered(op.result, first))
    else:
        with w.lane_by_lane(op.result) as target:
            w.line(f"{target} = {w[op.source]}[{w.index_text(first)} + lane];")


@emits_anywhere(vector.Insert)
def emit_insert(w: CudaWriter, op: vector.Insert) -> None:
    name, first = w.fresh_name("v"), _first_lane(w, op, op.dest)
    w.line(f"{w.type_of(op.dest)} {name} = {w[op.dest]};")
    if count := w.type_of(op.source).lanes:
        with w.each_lane(count):
            w.line(f"{name}[{w.index_text(first + variable('lane'))}] = {w.lane_of(op.source)};")
    else:
        w.line(f"{name}[{w.index_text(first)}] = {w[op.source]};")
    w.bind(op.result, name)


def combine_scalars(w: CudaWriter, kind: str, element: Type, lhs: str, rhs: str) -> str:
    """One step of a reduction of some kind. Halves are combined in f32, and rounded."""
    if element in HALVES:
        lhs, rhs = (w.apply(arith.ExtF, [(half, element)], f32) for half in (lhs, rhs))
        return w.apply(arith.TruncF, [(combine_scalars(w, kind, f32, lhs, rhs), f32)], element)
    combiner = combiner_for(kind, isinstance(element, FloatType))
    text = w.apply(combiner, [(lhs, element), (rhs, element)], element)
    return w.temporary(w.held_type(element), text)


@emits_anywhere(vector.Reduction)
def emit_reduction(w: CudaWriter, op: vector.Reduction) -> None:
    """A tree, whose steps do not wait for each other as those of a chain would."""
    combine = partial(combine_scalars, w, op.kind, op.result.type)
    terms = [f"{w[op.vector]}[{lane}]" for lane in range(w.type_of(op.vector).lanes)]
    while len(terms) > 1:
        terms = [*terms[2:], combine(*terms[:2])]
    w.bind(op.result, combine(terms[0], w[op.acc]) if op.acc else terms[0])

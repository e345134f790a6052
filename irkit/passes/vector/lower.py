"""`lower-vectors`: leave only the ops on 1-D vectors that C has a statement for.

    %c = vector.contract %a, %b, %acc : vector<4x8xf32>, vector<8x16xf32> into vector<4x16xf32>

becomes

    %c = linalg.generic ins(%a, %b : tensor<4x8xf32>, tensor<8x16xf32>) outs(%acc) {...}

A vector of any other rank than 1 is in no one register. It becomes a tensor, and the passes that
follow cut it into vectors of the machine's width as they would any other. For the `plain` target,
which has no vector registers, so does every vector. A GPU kernel that is written for the hardware,
with tensor cores or aligned accesses, keeps its vectors as they are.
"""

from collections.abc import Sequence
from dataclasses import replace

from irkit.analysis.divisibility import divisor_of
from irkit.analysis.extents import upper_bound
from irkit.dialects import affine, arith, builtin, func, loop, memref, shapes, vector
from irkit.dialects.strided_layouts import collapsed_type
from irkit.dialects.unmasking import unmasked
from irkit.dialects.vector import masks
from irkit.dialects.vector.lanes import Print
from irkit.dialects.vector.memory import MaskedRead, MaskedWrite
from irkit.ir import (
    DYNAMIC,
    AffineMap,
    Builder,
    Expr,
    Op,
    ShapedType,
    TensorType,
    Trait,
    Type,
    Value,
    VectorType,
)
from irkit.ir.affine import dims
from irkit.ir.elements import ElementsAttr
from irkit.ir.registry import dialect_of
from irkit.ir.types import FunctionType, element_of, index
from irkit.passes.lowering.tensors import blank
from irkit.passes.vector import memory  # noqa: F401  (registers its conversions)
from irkit.passes.vector.lanes import mask_sizes, on_tensors
from irkit.passes.vector.printing import widen_printed
from irkit.rewrite import Pass, Rewriter, apply_once, pattern, register_pass
from irkit.rewrite.drivers import erase_dead_inside
from irkit.targets.cpu import target_of

# The C names each lane of a 1-D vector. No machine's registers come near this.
MAX_LANES = 65_536

_NATIVE = (
    vector.Broadcast,
    vector.Step,
    vector.Fma,
    vector.Reduction,
    vector.Transfer,
    vector.Extract,
    vector.Insert,
    vector.FromElements,
    vector.Bitcast,
)


def _as_transfer(base: Value, lanes: Value) -> dict[str, object]:
    """A load or a store runs along the last axes of its buffer, and stays within it."""
    rank, count = len(base.shape), len(lanes.shape)
    along = AffineMap(rank, dims(rank)[rank - count :])
    return {"permutation_map": along, "in_bounds": [True] * count}


def _fits(base: Value, lanes: Value) -> bool:
    return len(lanes.shape) <= len(base.shape)


def _is_for_gpu_hardware(op: Op) -> bool:
    """Whether `op` is in a kernel whose author has chosen its registers and its accesses."""
    kernel = next((o for o in op.ancestors() if o.name in ("gpu.launch", "gpu.module")), None)
    return kernel is not None and any(
        inner.name.startswith("nvgpu.")
        or (isinstance(inner, vector.Load | vector.Store) and "alignment" in inner.attributes)
        for inner in kernel.walk()
    )


def _is_left(op: Op) -> bool:
    if not any(isinstance(value.type, VectorType) for value in (*op.operands, *values_of(op))):
        return False
    is_constant = isinstance(op, arith.Constant) and not op.is_unused
    return all(map(_is_for_gpu_hardware, op.results[0].users if is_constant else [op]))


@pattern(vector.Load, vector.MaskedLoad)
def load_to_transfer(op: vector.Load | MaskedRead, rewriter: Rewriter) -> Value | None:
    if not _fits(op.base, op.result) or _is_left(op):
        return None
    mask = None if isinstance(op, vector.Load) else op.mask
    zero = arith.constant(rewriter, 0, op.base.shaped_type.element)
    parts = _as_transfer(op.base, op.result) | {"result": op.result.type}
    lanes = rewriter.value(vector.TransferRead, op.base, op.indices, zero, mask, **parts)
    if isinstance(op, vector.Load):
        return lanes
    return rewriter.value(arith.Select, op.mask, lanes, op.value)


@pattern(vector.Store, vector.MaskedStore)
def store_to_transfer(op: vector.Store | MaskedWrite, rewriter: Rewriter) -> Sequence[Value] | None:
    if not _fits(op.base, op.value) or _is_left(op):
        return None
    mask, parts = None if isinstance(op, vector.Store) else op.mask, _as_transfer(op.base, op.value)
    return rewriter.op(vector.TransferWrite, op.value, op.base, op.indices, mask, **parts).results


@pattern(masks.Mask)
def unmask(op: masks.Mask, rewriter: Rewriter) -> Sequence[Value]:
    return unmasked(rewriter, op)


@pattern(vector.Load, vector.Store, MaskedWrite)
def flatten_rows(op: vector.Load | vector.Store | MaskedWrite, rewriter: Rewriter) -> bool | None:
    """Lanes that may run on into the next row are in bounds once the rows are one."""
    lanes, base = op.result if isinstance(op, vector.Load) else op.value, memref.type_of(op.base)
    if base.rank < 2 or len(lanes.shape) != 1 or _is_left(op):
        return None
    groups, indices = (tuple(range(base.rank)),), [affine.expr_of(each) for each in op.indices]
    type = collapsed_type(base, groups)
    if not type or _stays_in_row(indices[-1], lanes.shape[0], base.shape[-1]):
        return None
    start: Expr = 0
    for at, size in zip(indices, shapes.sizes_of(rewriter, op.base), strict=True):
        start = start * size + at
    flat = rewriter.value(memref.CollapseShape, op.base, reassociation=groups, result=type)
    first = op.operands.index(op.base)
    place = flat, affine.materialize(rewriter, start)
    op.set_operands([*op.operands[:first], *place, *op.operands[first + 1 + base.rank :]])
    return True


def _stays_in_row(start: Expr, lanes: int, row: int) -> bool:
    if row == DYNAMIC:
        return lanes == 1
    most = upper_bound(start)
    is_aligned = divisor_of(start) % lanes == 0 and row % lanes == 0
    return is_aligned or (most is not None and most + lanes <= row)


@pattern(vector.Load, vector.Store)
def move_one_element(op: vector.Load | vector.Store, rewriter: Rewriter) -> Sequence[Value] | None:
    """A buffer of rank 0 has no axis for the one lane to lie along."""
    lanes = op.result if isinstance(op, vector.Load) else op.value
    if op.indices or lanes.shape != (1,):
        return None
    if isinstance(op, vector.Load):
        return [
            rewriter.value(
                vector.Broadcast, rewriter.value(memref.Load, op.base), result=lanes.type
            )
        ]
    element = rewriter.value(
        vector.Extract, lanes, static_position=[0], result=element_of(lanes.type)
    )
    return rewriter.op(memref.Store, element, op.base).results


@pattern(vector.ConstantMask, vector.CreateMask)
def mask_to_comparison(
    op: vector.ConstantMask | vector.CreateMask, rewriter: Rewriter
) -> Value | None:
    if len(op.result.shape) != 1:
        return None
    type = VectorType(op.result.shape, index)
    size = rewriter.value(vector.Broadcast, *mask_sizes(rewriter, op), result=type)
    return rewriter.value(
        arith.CmpI, rewriter.value(vector.Step, result=type), size, predicate="slt"
    )


def values_of(op: Op) -> list[Value]:
    """The values that `op` defines."""
    blocks = (block for region in op.regions for block in region.blocks)
    return [*op.results, *(argument for block in blocks for argument in block.arguments)]


def _has_wide_value(op: Op, keeps_1d: bool) -> bool:
    types = (value.type for value in (*op.operands, *op.results))
    return any(_as_tensor(type, keeps_1d) is not type for type in types)


def _check(op: Op) -> None:
    for value in values_of(op):
        type = value.type
        if isinstance(type, VectorType) and type.scalable:
            raise op.error(f"has a scalable vector, {type}, which cannot be lowered to C")
        if isinstance(type, VectorType) and len(type.shape) == 1 and type.size > MAX_LANES:
            raise op.error(f"has a {type}, and the limit is {MAX_LANES} lanes; use a tensor")
        if isinstance(type, ShapedType) and isinstance(type.element, VectorType):
            raise op.error(f"has an array of vectors, {type}, which cannot be lowered to C")


def _is_native(op: Op, keeps_1d: bool) -> bool:
    if isinstance(op, Print):
        return not (op.source and isinstance(op.source.type, VectorType))
    if not isinstance(op, _NATIVE) or _has_wide_value(op, keeps_1d):
        return False
    if isinstance(op, vector.TransferRead | vector.TransferWrite):
        return not op.mask and all(op.in_bounds)
    return True


def _only_passes_on(op: Op) -> bool:
    """Whether `op` means the same for tensors as for vectors."""
    carriers = (
        func.Func,
        func.Call,
        loop.Loop,
        loop.If,
        loop.ExecuteRegion,
        arith.Constant,
        builtin.UnrealizedConversionCast,
    )
    return isinstance(op, carriers) or bool(op.traits & {Trait.ELEMENTWISE, Trait.TERMINATOR})


def _needs_conversion(op: Op, keeps_1d: bool) -> bool:
    if dialect_of(op) is vector.dialect:
        return not _is_native(op, keeps_1d)
    return _has_wide_value(op, keeps_1d) and not _only_passes_on(op)


def _convert(op: Op) -> None:
    """A 1-D vector stays one, and passes through a tensor on its way in or out."""
    b = Builder.before(op)
    start = [affine.materialize(b, 0)]
    op.set_operands(
        [
            vector.write(b, value, blank(b, value), start, 0)
            if isinstance(value.type, VectorType)
            else value
            for value in op.operands
        ]
    )
    op.replace_with(
        [
            vector.read(b, new, start, 0, old.shape[0]) if isinstance(old.type, VectorType) else new
            for old, new in zip(op.results, on_tensors(op, b), strict=True)
        ]
    )


def _as_tensor(type: Type, keeps_1d: bool) -> Type:
    if isinstance(type, VectorType) and not (keeps_1d and type.rank == 1):
        return TensorType(type.shape, type.element)
    return type


def _retype(op: Op, keeps_1d: bool) -> None:
    for value in values_of(op):
        value.type = _as_tensor(value.type, keeps_1d)
    if isinstance(op, arith.Constant) and op.value.type is not op.result.type:
        assert isinstance(op.value, ElementsAttr)
        op.value = replace(op.value, type=op.result.shaped_type)
    if isinstance(op, func.Func):
        sides = op.function_type.inputs, op.function_type.results
        inputs, results = (tuple(_as_tensor(type, keeps_1d) for type in side) for side in sides)
        op.function_type = FunctionType(inputs, results)


@register_pass("lower-vectors")
class LowerVectors(Pass):
    """Turn vectors of several axes, masked moves and shuffles into ops on tensors."""

    def run(self, root: Op) -> None:
        for op in root.walk():
            _check(op)
        apply_once(root, [unmask, flatten_rows, move_one_element, widen_printed])
        apply_once(root, [load_to_transfer, store_to_transfer])
        apply_once(root, [mask_to_comparison])
        ops = [op for op in root.walk() if not _is_left(op)]
        keeps_1d = not target_of(root).is_plain
        converted = [op for op in ops if _needs_conversion(op, keeps_1d)]
        for op in ops:
            _retype(op, keeps_1d)
        for op in converted:
            _convert(op)
        erase_dead_inside(root)

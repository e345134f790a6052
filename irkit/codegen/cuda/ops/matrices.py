"""The 16 x 16 matrices of the gpu dialect, whose layout over a warp is ours to choose.

Each thread holds eight lanes, laid out as two `mma` instructions side by side want them.
"""

from irkit.codegen.c.ops.memref import writable
from irkit.codegen.c.types import UnsupportedError, c_type
from irkit.codegen.cuda.ops.nvgpu import include_nvgpu
from irkit.codegen.cuda.writer import DeviceWriter, emits_on_device
from irkit.dialects import arith
from irkit.dialects.gpu import matrices
from irkit.ir import Expr, Value
from irkit.ir.affine import variable
from irkit.ir.types import f16, f32


def _lane_offset(
    w: DeviceWriter, op: matrices.LoadMatrix | matrices.StoreMatrix, of: Value
) -> Expr:
    """Where in the buffer this thread's element `lane` of a matrix is."""
    if w.buffers[op.memref].element != w.held_type(of.type).element:
        raise UnsupportedError("its buffer must have the elements of its matrix")
    w.definitions.include("warps.h")
    thread, lane = variable(f"({w.index_type})lane_in_warp()"), variable("lane")
    slow, fast = thread // 4, thread % 4 * 2 + lane % 2
    row, column = (fast, slow) if "B" in matrices.parts_of(of.type) else (slow, fast)
    row, column = row + lane // 2 % 2 * 8, column + lane // 4 * 8
    if op.transpose:
        row, column = column, row
    return w.offset(op.memref, op.indices) + row * op.lead_dimension + column


@emits_on_device(matrices.LoadMatrix)
def emit_load(w: DeviceWriter, op: matrices.LoadMatrix) -> None:
    with w.lane_by_lane(op.result) as target:
        w.line(f"{target} = {w.read(op.memref, _lane_offset(w, op, op.result))};")


@emits_on_device(matrices.StoreMatrix)
def emit_store(w: DeviceWriter, op: matrices.StoreMatrix) -> None:
    writable(w, op.memref)
    with w.each_lane(w.type_of(op.value).lanes):
        w.write(op.memref, _lane_offset(w, op, op.value), w.lane_of(op.value))


@emits_on_device(matrices.ConstantMatrix)
def emit_constant(w: DeviceWriter, op: matrices.ConstantMatrix) -> None:
    with w.lane_by_lane(op.result) as target:
        w.line(f"{target} = {w[op.value]};")


@emits_on_device(matrices.Compute)
def emit_compute(w: DeviceWriter, op: matrices.Compute) -> None:
    """Its `a_transpose` and `b_transpose` only repeat how the operands were loaded."""
    if {w.type_of(op.a).element, w.type_of(op.b).element} != {c_type(f16)}:
        raise UnsupportedError("its factors must be of f16")
    include_nvgpu(w)
    if w.type_of(op.c).element == c_type(f32):
        w.define(op.result, f"multiply_matrices({w[op.a]}, {w[op.b]}, {w[op.c]})")
        return
    wide, sums = w.lanes_type(c_type(f32), w.type_of(op.c).lanes), w.fresh_name("v")
    w.line(f"{wide} {sums};")
    with w.each_lane(wide.lanes):
        w.line(f"{sums}[lane] = {w.apply(arith.ExtF, [(w.lane_of(op.c), f16)], f32)};")
    w.line(f"{sums} = multiply_matrices({w[op.a]}, {w[op.b]}, {sums});")
    with w.lane_by_lane(op.result) as target:
        w.line(f"{target} = {w.apply(arith.TruncF, [(f'{sums}[lane]', f32)], f16)};")

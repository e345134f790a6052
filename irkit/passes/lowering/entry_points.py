"""`convert-entry-points`: give public functions only types that a caller can pass as an array.

    func.func @main(%x: vector<4xf32>) -> (memref<4xf32>, f32)

becomes

    func.func @main(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<f32>)

If one result is an array, all become tensors. Bufferization then gives each a buffer of the
caller's, and they keep their order.
"""

from irkit.dialects import affine, bufferization, conventions, func, memref, tensor, vector
from irkit.ir import DYNAMIC, Builder, MemRefType, Op, ShapedType, TensorType, Value, VectorType
from irkit.ir.attributes import StridedLayout
from irkit.ir.types import ComplexType, FloatType, IndexType, IntegerType, UnrankedTensorType
from irkit.passes.lowering.tensors import blank, from_elements
from irkit.rewrite import Pass, register_pass


def _convert_argument(b: Builder, argument: Value) -> None:
    users = set(argument.users)
    match old := argument.type:
        case VectorType(rank=1):
            argument.type = TensorType(old.shape, old.element)
            new = vector.read(b, argument, [affine.materialize(b, 0)], 0, old.size)
        case MemRefType(layout=StridedLayout()) if _admits_dense(old):
            argument.type = MemRefType(old.shape, old.element, None, old.space)
            new = b.value(memref.Cast, argument, result=old)
        case _:
            return
    argument.replace_uses(new, users.__contains__)


def _admits_dense(type: MemRefType) -> bool:
    dense = MemRefType(type.shape, type.element)
    pairs = zip((type.offset, *type.strides), (0, *dense.strides), strict=True)
    return all(declared in (DYNAMIC, actual) for declared, actual in pairs)


def _as_tensor(b: Builder, value: Value) -> Value:
    match value.type:
        case TensorType() | UnrankedTensorType():
            return value
        case MemRefType():
            return bufferization.to_tensor(b, value)
        case VectorType(rank=1):
            return vector.write(b, value, blank(b, value), [affine.materialize(b, 0)], 0)
        case IntegerType() | IndexType() | FloatType() | ComplexType():
            return from_elements(b, [value], tensor.empty(b, (), value.type))
    return value


def _is_convertible(function: func.Func) -> bool:
    """A function that is already passed buffers for its results has had its signature settled."""
    blocks = function.body.blocks
    if len(blocks) != 1 or not isinstance(blocks[0].last, func.Return):
        return False
    attributes = (function.argument_attributes(argument.index) for argument in function.arguments)
    return not any(conventions.RESULT in each for each in attributes)


def _convert(function: func.Func) -> None:
    block = function.body.block
    start, end = Builder(block, block.first, function.location), block.terminator
    for argument in block.arguments:
        _convert_argument(start, argument)
    if any(isinstance(value.type, ShapedType) for value in end.operands):
        end.set_operands([_as_tensor(Builder.before(end), value) for value in end.operands])
    function.update_type()


@register_pass("convert-entry-points")
class ConvertEntryPoints(Pass):
    """Let public functions take tensors or dense memrefs, and return tensors."""

    def run(self, root: Op) -> None:
        called = {call.callee for call in root.walk(func.Call)}
        for function in root.walk(func.Func):
            if function.is_public and function.sym_name not in called and _is_convertible(function):
                _convert(function)

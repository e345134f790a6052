"""`linalg-fold-extensions`: let a reduction read narrow floats, and widen them as it goes.

    %wide = linalg.generic ins(%a : tensor<8x8xf16>) outs(%empty : tensor<8x8xf32>) { extf }
    %c = linalg.generic ins(%wide, %b) outs(%zeros) { mulf, addf }

becomes

    %c = linalg.generic ins(%a, %b) outs(%zeros) { extf, mulf, addf }

Elementwise fusion leaves that alone, since each element would be widened many times. But tensor
cores take nothing else, and on a GPU half the traffic is worth more than the conversions cost.
"""

from irkit.dialects import arith, linalg, shapes, tensor
from irkit.dialects.views import Reshape
from irkit.ir import Builder, Op, Value
from irkit.ir.types import with_element
from irkit.rewrite import Pass, register_pass
from irkit.rewrite.drivers import erase_dead


def _widening(value: Value) -> arith.ExtF | None:
    """The last step of the elementwise op that `value` is the result of, or a view of that."""
    while isinstance(view := value.owner, Reshape | tensor.ExtractSlice):
        value = view.source
    op = value.defined_by(linalg.Generic)
    if not op or op.reduction_loops or len(op.results) > 1 or op.reads(len(op.inputs)):
        return None
    widened = op.body.block.terminator.operands[0].defined_by(arith.ExtF)
    return widened if widened and op.output_maps[0].is_permutation else None


def _narrow(value: Value, widened: arith.ExtF) -> Value:
    """What `value` was before it was widened."""
    op, type = value.owner, with_element(value.type, widened.source.type)
    assert isinstance(op, Op)
    b, copies = Builder.before(op), dict[Value, Value]()
    if isinstance(op, linalg.Generic):
        is_copy = len(op.children()) == 2 and all(map.is_identity for map in op.maps)
        if is_copy and len(op.inputs) == 1 and op.inputs[0].type is type:
            return op.inputs[0]
        blank = tensor.empty(b, shapes.sizes_of(b, value), widened.source.type)
        copy: Op = op.clone(copies)
        copy.set_operand(len(op.inputs), blank)
        body = copy.regions[0].block
        body.arguments[-1].type = widened.source.type
        body.terminator.set_operands([copies.get(widened.source, widened.source)])
        erase_dead(copy.children())
    else:
        copy = op.clone({op.operands[0]: _narrow(op.operands[0], widened)})
    b.insert(copy).results[0].type = type
    return copy.results[0]


def _fold_into(op: linalg.Generic, position: int, widened: arith.ExtF) -> None:
    wide, element = op.inputs[position], op.body.block.arguments[position]
    op.set_operand(position, _narrow(wide, widened))
    b = Builder(op.body.block, op.body.block.first, op.location)
    extension = b.op(arith.ExtF, element, result=element.type)
    element.replace_uses(extension.result, lambda user: user is not extension)
    element.type = op.inputs[position].shaped_type.element
    erase_dead([wide.owner] if isinstance(wide.owner, Op) else [])


@register_pass("linalg-fold-extensions")
class FoldExtensions(Pass):
    """Move the widening of a reduction's inputs into its body."""

    def run(self, root: Op) -> None:
        for op in root.walk(linalg.Generic):
            for position in range(len(op.inputs)) if op.parent and op.reduction_loops else ():
                if widened := _widening(op.inputs[position]):
                    _fold_into(op, position, widened)

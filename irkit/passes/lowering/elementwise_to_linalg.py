"""`convert-elementwise-to-linalg`: put arith and math ops on tensors inside a `linalg.generic`.

    %z = arith.addf %x, %y : tensor<8xf32>

becomes

    %z = linalg.generic ins(%x, %y) outs(tensor.empty()) {
      linalg.yield (arith.addf %x_element, %y_element : f32)
    }
"""

from collections.abc import Sequence

from irkit.ir import Builder, Op, TensorType, Trait, Value
from irkit.ir.types import element_of
from irkit.passes.lowering.tensors import elementwise
from irkit.rewrite import Pass, register_pass


def _convert(op: Op) -> Value:
    element = element_of(op.results[0].type)

    def body(b: Builder, elements: Sequence[Value]) -> Value:
        return b.insert(type(op)(elements, [element], op.attributes)).results[0]

    return elementwise(Builder.before(op), op.operands, element, body)


@register_pass("convert-elementwise-to-linalg")
class ElementwiseToLinalg(Pass):
    """Turn elementwise ops on ranked tensors into `linalg.generic`."""

    def run(self, root: Op) -> None:
        for op in root.walk():
            if Trait.ELEMENTWISE in op.traits and isinstance(op.results[0].type, TensorType):
                op.replace_with([_convert(op)])

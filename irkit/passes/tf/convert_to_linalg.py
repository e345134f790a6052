"""Expands every `tf` op into linalg on tensors, and drops the sign from integer types.

    %y = "tf.Relu"(%x) : (tensor<8xf32>) -> tensor<8xf32>
    ->
    %y = linalg.generic ins(%x) outs(%empty) { select(x < 0, 0, x) }

The expansions stand beside the ops, in `irkit.dialects.tf`. An unsigned argument or result of a
function keeps its TensorFlow type as an attribute.
"""

from collections.abc import Sequence

from irkit.dialects import builtin, conventions, func, tf
from irkit.dialects.tf.base import Underspecified
from irkit.dialects.tf.casts import fitted
from irkit.dialects.tf.expressions import signless
from irkit.dialects.tf.sizing import RunTimeSizing
from irkit.ir import Attribute, Block, Builder, Op, Type
from irkit.ir.attributes import TypeAttr, from_attribute
from irkit.ir.registry import dialect_of
from irkit.ir.types import FunctionType, UnrankedTensorType, element_of
from irkit.rewrite import Pass, Rewriter, register_pass
from irkit.rewrite.drivers import erase_dead


@register_pass("convert-tf-to-linalg")
class ConvertToLinalg(Pass):
    """Lower TensorFlow ops to linalg on tensors."""

    def run(self, root: Op) -> None:
        erase_dead(root.walk(tf.TFOp))
        functions = root.walk(func.Func)
        for function in functions:
            _check(function)
        for function in functions:
            _expand_all(function)
            _drop_signs(function)
        erase_dead(root.walk()[1:])


def _check(function: func.Func) -> None:
    """Report the first obstacle in the order of the text, where it is nearest to its cause."""
    for argument in function.arguments if function.walk(tf.TFOp) else ():
        if isinstance(argument.type, UnrankedTensorType):
            name = function.argument_attributes(argument.index).get(conventions.NAME)
            raise Underspecified(
                f"input {from_attribute(name) if name else argument.index!r} has type "
                f"{argument.type}, but its rank must be known; "
                "give its shape with shapes= or --tf-input-shapes",
                function,
            )
    for op in function.walk():
        if isinstance(op, tf.TFOp):
            op.check_lowerable()
        elif dialect_of(op) is tf.dialect:
            raise op.error("is not supported")


def _expand_all(function: func.Func) -> None:
    """Expanded ops stay until the end, since later ones look at them to find their parameters."""
    pending, expanded = function.walk(tf.TFOp)[::-1], []
    with RunTimeSizing(Builder(Block())).in_force():
        while pending:
            op = pending.pop()
            rewriter = Rewriter(op)
            values = op.expand(rewriter)
            if isinstance(op, tf.Composite):
                types = (result.type for result in op.results)
                op.replace_with(
                    [fitted(rewriter, *pair) for pair in zip(values, types, strict=True)]
                )
                erase_dead(rewriter.created)
            else:
                expanded.append((op, values))
            pending += (
                new for new in rewriter.created[::-1] if isinstance(new, tf.TFOp) and new.parent
            )
    for op, values in reversed(expanded):
        op.replace_with(values)


def _drop_signs(function: func.Func) -> None:
    """Expansions cast to signless types and back. With all values signless, the casts can go."""
    inputs, results = function.function_type.inputs, function.function_type.results
    function.arg_attrs = func.dictionaries(
        [function.argument_attributes(i) | _dtype(type) for i, type in enumerate(inputs)]
    )
    function.res_attrs = func.dictionaries(
        [function.result_attributes(i) | _dtype(type) for i, type in enumerate(results)]
    )
    function.function_type = FunctionType(_signless(inputs), _signless(results))
    for op in function.walk():
        blocks = [block for region in op.regions for block in region.blocks]
        for value in (*op.results, *(argument for block in blocks for argument in block.arguments)):
            value.type = signless(value.type)
    for cast in function.walk(builtin.UnrealizedConversionCast):
        if [value.type for value in cast.inputs] == [value.type for value in cast.outputs]:
            cast.replace_with(cast.inputs)


def _dtype(type: Type) -> dict[str, Attribute]:
    if signless(type) is type:
        return {}
    return {conventions.DTYPE: TypeAttr(element_of(type))}


def _signless(types: Sequence[Type]) -> tuple[Type, ...]:
    return tuple(map(signless, types))

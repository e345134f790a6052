"""Expands every `tf` op into linalg on tensors, and drops the sign from integer types.

    %y = "tf.Relu"(%x) : (tensor<8xf32>) -> tensor<8xf32>
    ->
    %y = linalg.generic ins(%x) outs(%empty) { select(x < 0, 0, x) }

The expansions stand beside the ops, in `irkit.dialects.tf`. An unsigned argument or result of a
function keeps its TensorFlow type as an attribute.
"""

from collections.abc import Sequence

from irkit.dialects import builtin, conventions, func, tf
from irkit.dialects.tf.expressions import signless
from irkit.dialects.tf.sizes import is_static
from irkit.ir import Attribute, CompileError, Op, Type
from irkit.ir.attributes import TypeAttr, from_attribute
from irkit.ir.constraints import AnyTensor
from irkit.ir.registry import dialect_of
from irkit.ir.types import FunctionType, element_of
from irkit.rewrite import Pass, Rewriter, register_pass
from irkit.rewrite.drivers import erase_dead


@register_pass("convert-tf-to-linalg")
class ConvertToLinalg(Pass):
    """Lower TensorFlow ops of static shape to linalg on tensors."""

    def run(self, root: Op) -> None:
        erase_dead(root.walk(tf.TFOp))
        functions = root.walk(func.Func)
        for function in functions:
            _check(function)
        _expand_all(root)
        for function in functions:
            _drop_signs(function)
        erase_dead(root.walk()[1:])


def _check(function: func.Func) -> None:
    """Report the first obstacle in the order of the text, where it is nearest to its cause."""
    for argument in function.arguments if function.walk(tf.TFOp) else ():
        if AnyTensor.accepts(argument.type) and not is_static(argument):
            name = function.argument_attributes(argument.index).get(conventions.NAME)
            raise CompileError(
                f"input {from_attribute(name) if name else argument.index!r} has type "
                f"{argument.type}, but only static shapes can be lowered; "
                "give its shape with shapes= or --tf-input-shapes",
                function.location,
            )
    for op in function.walk():
        if isinstance(op, tf.TFOp):
            op.check_lowerable()
        elif dialect_of(op) is tf.dialect:
            raise op.error("is not supported")


def _expand_all(root: Op) -> None:
    """Users go first, so that an op still finds the `tf` ops that its parameters come from."""
    pending = root.walk(tf.TFOp)
    while pending:
        op = pending.pop()
        if op.is_dead:
            op.erase()
            continue
        rewriter = Rewriter(op)
        rewriter.replace(op, op.expand(rewriter))
        pending += (new for new in rewriter.created if isinstance(new, tf.TFOp))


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

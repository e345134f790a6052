"""Works out the shapes of a graph's tensors, and folds the operands that shapes depend on.

    %n = "tf.Size"(%x) : (tensor<2x3xf32>) -> tensor<*xi32>
    %y = "tf.Fill"(pack(%n * 2), %one) : ... -> tensor<*xf32>
    ->
    %y = "tf.Fill"(const([12]), %one) : ... -> tensor<12xf32>

Each feeds the other, so both happen in one walk. A function's results are refined unless it has
callers, and calls are not looked into: `inline` comes first.
"""

from irkit.dialects import func, tf
from irkit.dialects.tf.canonicalizations import fold_size_arithmetic
from irkit.dialects.tf.casts import fitted
from irkit.dialects.tf.shapes import ShapeQuery
from irkit.ir import Builder, Op, Value
from irkit.ir.symbols import nearest_table, referenced_symbols
from irkit.passes.general.fold import fold_constants
from irkit.rewrite import Pass, Rewriter, register_pass
from irkit.rewrite.drivers import erase_dead


@register_pass("tf-shape-inference")
class ShapeInference(Pass):
    """Infer the shapes of TensorFlow ops, folding shape arithmetic on the way."""

    def run(self, root: Op) -> None:
        called = set(referenced_symbols(nearest_table(root)))
        for function in root.walk(func.Func):
            if function.body.blocks:
                _infer(function, may_change_results=function.sym_name not in called)


def _infer(function: func.Func, may_change_results: bool) -> None:
    ops = function.walk(tf.TFOp)
    steering = _steering_ops(ops)
    flexible = function.body.block.terminator if may_change_results else None
    flexible = flexible if isinstance(flexible, func.Return) else None
    for op in ops:
        _refine(op, flexible)
        if op in steering:
            _fold(op)
    if flexible:
        function.update_type()
    erase_dead(ops)


def _steering_ops(ops: list[tf.TFOp]) -> set[Op]:
    """The ops whose values some parameter, such as a shape or an axis, is computed from."""
    needed: set[Value] = set()
    steering: set[Op] = set()
    for op in reversed(ops):
        needed.update(op.parameters.values())
        if needed.intersection(op.results):
            steering.add(op)
            needed.update(() if isinstance(op, ShapeQuery) else op.operands)
    return steering


def _refine(op: tf.TFOp, flexible: Op | None) -> None:
    """Only `tf` ops take any compatible type. Other users get the old one, through a cast."""
    old_types = [result.type for result in op.results]
    op.refine_types()
    for result, old in zip(op.results, old_types, strict=True):
        strict = [u for u in result.users if not isinstance(u, tf.TFOp) and u is not flexible]
        if strict and result.type is not old:
            result.replace_uses(fitted(Builder.after(op), result, old), where=strict.__contains__)


def _fold(op: tf.TFOp) -> None:
    rewriter = Rewriter(op)
    known = fold_size_arithmetic.rewrite(op, rewriter) or fold_constants.rewrite(op, rewriter)
    if known and known is not True:
        rewriter.replace(op, [known] if isinstance(known, Value) else known)

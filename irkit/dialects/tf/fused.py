"""The ops that TensorFlow's graph optimizer makes of a contraction and what follows it."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import ClassVar

from irkit.dialects.tf.activations import Elu, LeakyRelu, Relu, Relu6, Sigmoid
from irkit.dialects.tf.arithmetic import AddV2
from irkit.dialects.tf.base import FLOAT, Composite, Primitive, node, tf_op
from irkit.dialects.tf.contractions import MatMul
from irkit.dialects.tf.convolutions import Conv2D, DepthwiseConv2dNative
from irkit.dialects.tf.formats import Formatted
from irkit.dialects.tf.functions import Tanh
from irkit.dialects.tf.normalization import BiasAdd, FusedBatchNorm
from irkit.dialects.tf.sizes import Invalid, same
from irkit.dialects.tf.types import Floats
from irkit.ir import Attr, Builder, Operand, Operands, Result, Value, kinds

_ACTIVATIONS = {cls.__name__: cls for cls in (Elu, Relu, Relu6, Sigmoid, Tanh)}
_ARGUMENT_COUNTS = {"BiasAdd": 1, "Add": 1, "FusedBatchNorm": 4}


class Fused(Composite, Formatted):
    """A contraction, followed by the ops named in `fused_ops`, which use up `arguments`."""

    contraction: ClassVar[type[Primitive]]

    input = Operand(Floats)
    weights = Operand(Floats)
    arguments = Operands(Floats)
    result = Result(Floats)
    fused_ops = Attr(kinds.array_of(kinds.STRING))
    epsilon = Attr(FLOAT)
    leakyrelu_alpha = Attr(FLOAT)

    def decompose(self, b: Builder) -> Sequence[Value]:
        counts = [_ARGUMENT_COUNTS.get(name, 0) for name in self.fused_ops]
        same(sum(counts), len(self.arguments), "numbers of wanted and given arguments")
        settings = {
            part.name: part.kind.read(self.attributes[part.key])
            for part in self.contraction.declaration.attributes
            if part.key in self.attributes
        }
        x = node(b, self.contraction, self.input, self.weights, **settings)
        arguments = iter(self.arguments)
        for name, count in zip(self.fused_ops, counts, strict=True):
            x = self._follow(b, name, x, list(itertools.islice(arguments, count)))
        return [x]

    def _follow(self, b: Builder, name: str, x: Value, arguments: Sequence[Value]) -> Value:
        if name in _ACTIVATIONS:
            return node(b, _ACTIVATIONS[name], x)
        if name == "LeakyRelu":
            return node(b, LeakyRelu, x, alpha=self.leakyrelu_alpha)
        if name == "Add":
            return node(b, AddV2, x, *arguments)
        if name == "BiasAdd":
            return b.value(BiasAdd, x, *arguments, data_format=self.data_format, result=x.type)
        if name == "FusedBatchNorm":
            types = [x.type] + [arguments[0].type] * 4
            norm = b.insert(FusedBatchNorm([x, *arguments], types))
            norm.data_format, norm.epsilon, norm.is_training = self.data_format, self.epsilon, False
            return norm.y
        raise Invalid(f"with a fused {name} is not supported")


@tf_op
class _FusedMatMul(Fused):
    """A `MatMul` and what follows it."""

    contraction = MatMul


@tf_op
class _FusedConv2D(Fused):
    """A `Conv2D` and what follows it."""

    contraction = Conv2D


@tf_op
class _FusedDepthwiseConv2dNative(Fused):
    """A `DepthwiseConv2dNative` and what follows it."""

    contraction = DepthwiseConv2dNative

"""The work and the memory of lowering grow in proportion to the number of layers.

Python's calls stand in for time, since their number is the same on every run.
"""

import cProfile
import gc
import sys

import pytest
from small_models import parsed

import irkit
from irkit.api.targets import lower_to_c

T = "tensor<16x16xf32>"


def network(layers):
    """Residual layers, and then a way back through them that needs every activation again."""
    lines = []

    def op(name, *operands):
        types = ", ".join([T] * len(operands))
        lines.append(f'%{len(lines)} = "tf.{name}"({", ".join(operands)}) : ({types}) -> {T}')
        return f"%{len(lines) - 1}"

    x, activations = "%x", []
    for layer in range(layers):
        activations.append(op("Relu", op("MatMul", x, f"%w{layer}")))
        x = op("AddV2", x, activations[-1])
    for layer in reversed(range(layers)):
        x = op("MatMul", op("Mul", x, activations[layer]), f"%w{layer}")
    arguments = ", ".join(f"%w{layer}: {T}" for layer in range(layers))
    body = "\n".join(lines)
    return parsed(f"func.func @main(%x: {T}, {arguments}) -> {T} {{\n{body}\nreturn {x} : {T} }}")


def cost(layers):
    """The calls, and the blocks of memory in use at the end, garbage included."""
    module, profile = network(layers), cProfile.Profile(subcalls=False)
    gc.collect()
    gc.disable()  # as `irkit.compile` does
    try:
        before = sys.getallocatedblocks()
        profile.runcall(lower_to_c, module, irkit.Options(cpu="generic"))
        blocks = sys.getallocatedblocks() - before
    finally:
        gc.enable()
    return sum(entry.callcount for entry in profile.getstats()), blocks


def test_a_late_layer_costs_what_an_early_one_does():
    cost(2)  # loads the passes
    for few, some, many in zip(cost(3), cost(8), cost(38), strict=True):
        assert (many - some) / 30 == pytest.approx((some - few) / 5, rel=0.25)

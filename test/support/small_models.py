"""Small modules of each kind that the runtime treats differently. None needs TensorFlow."""

import numpy as np

from irkit.syntax import parse_module

WEIGHTS = np.arange(-64, 64, dtype=np.float32).reshape(16, 8)
X = np.arange(32, dtype=np.float32).reshape(2, 16)


def dense_text(weights=WEIGHTS, rows="2", node="dense"):
    matrix = "tensor<{}x{}xf32>".format(*weights.shape)
    x, y = (f"tensor<{rows}x{size}xf32>" for size in weights.shape)
    return f"""
    func.func @main(%x: {x} {{irkit.name = "x"}}) -> {y} {{
      %w = arith.constant dense_resource<w> : {matrix}
      %y = "tf.MatMul"(%x, %w) : ({x}, {matrix}) -> {y} loc("{node}")
      return %y : {y}
    }}
    {{-# dialect_resources: {{builtin: {{w: "0x40000000{weights.tobytes().hex()}"}}}} #-}}
    """


def dense(*arguments, **keywords):
    return parse_module(dense_text(*arguments, **keywords), "dense")


# Adds `x` to a variable, and returns the total over `divisor`. It fails if that is zero.
COUNTER = """
!handle = tensor<!tf_type.resource<tensor<2xi32>>>
func.func @main(%x: tensor<2xi32>, %divisor: tensor<2xi32>) -> tensor<2xi32> {
  %v = "tf.VarHandleOp"() {shared_name = "v", irkit.initial_value = dense<[0, 100]> : tensor<2xi32>}
      : () -> !handle
  "tf.AssignAddVariableOp"(%v, %x) : (!handle, tensor<2xi32>) -> ()
  %total = "tf.ReadVariableOp"(%v) : (!handle) -> tensor<2xi32>
  %y = "tf.FloorDiv"(%total, %divisor) : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32> loc("div")
  return %y : tensor<2xi32>
}
"""

# It cannot be lowered until a call gives the rank and the axis.
SUM = """
func.func @main(%x: tensor<*xf32>, %axis: tensor<i32>) -> tensor<*xf32> {
  %y = "tf.Sum"(%x, %axis) : (tensor<*xf32>, tensor<i32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}
"""

NOISE = """
func.func @main() -> tensor<8xf32> {
  %shape = arith.constant dense<8> : tensor<1xi32>
  %y = "tf.RandomUniform"(%shape) {seed = SEED, seed2 = SEED} : (tensor<1xi32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}
"""


def parsed(text):
    return parse_module(text, "model")

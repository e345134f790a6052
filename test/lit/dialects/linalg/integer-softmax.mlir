// RUN: irkit-opt %s --verify-diagnostics

// Upstream accepts this op, but cannot decompose it.
func.func @f(%t: tensor<4xi32>) {
  // expected-error @+1 {{needs floating-point elements}}
  %0 = linalg.softmax dimension(0) ins(%t : tensor<4xi32>) outs(%t : tensor<4xi32>) -> tensor<4xi32>
  return
}

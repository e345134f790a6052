// RUN: irkit-opt %s %load --canonicalize --convert-tf-to-linalg --verify-semantics | FileCheck %s

// CHECK: arith.constant dense<[true, false]>
// CHECK: math.absf
// CHECK: arith.cmpf olt
func.func @main(%x: tensor<2xf32>) -> (tensor<2xi1>, tensor<2xi1>) {
  %a = "tf.Const"() {value = dense<[1.25, 2.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %b = "tf.Const"() {value = dense<1.0> : tensor<2xf32>} : () -> tensor<2xf32>
  %known = "tf.ApproximateEqual"(%a, %b) {tolerance = 0.5 : f32} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
  %near = "tf.ApproximateEqual"(%x, %b) {tolerance = 0.5 : f32} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
  return %known, %near : tensor<2xi1>, tensor<2xi1>
}

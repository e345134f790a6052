// RUN: irkit-opt %s --split-input-file --verify-diagnostics --tf-functional-control-flow-to-regions | FileCheck %s

func.func private @negate(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = "tf.Neg"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
func.func private @keep(%x: tensor<2xf32>) -> tensor<2xf32> {
  return %x : tensor<2xf32>
}

// CHECK-LABEL: func.func @main
// CHECK:         "tf.IfRegion"(%arg0)
// CHECK-NEXT:      call @negate(%arg1)
// CHECK:           call @keep(%arg1)
// CHECK:         "tf.Abs"
func.func @main(%c: tensor<i1>, %x: tensor<2xf32>) -> tensor<2xf32> {
  %y = "tf.If"(%c, %x) <{then_branch = @negate, else_branch = @keep}>
      : (tensor<i1>, tensor<2xf32>) -> tensor<2xf32>
  %z = "tf.Abs"(%y) : (tensor<2xf32>) -> tensor<2xf32>
  return %z : tensor<2xf32>
}

// -----

func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{needs 'cond' to name a function}}
  %y = "tf.While"(%x) <{cond = @missing, body = @main}> : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

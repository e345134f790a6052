// RUN: irkit-opt %s --tf-decompose --verify-semantics | FileCheck %s

// CHECK-LABEL: func.func @bias_with_channels_first
// CHECK: %[[BIAS:.*]] = "tf.Reshape"(%arg1, {{.*}} -> tensor<3x1x1xf32>
// CHECK-NEXT: "tf.AddV2"(%arg0, %[[BIAS]])
func.func @bias_with_channels_first(%x: tensor<2x3x4x4xf32>, %bias: tensor<3xf32>) -> tensor<2x3x4x4xf32> {
  %y = "tf.BiasAdd"(%x, %bias) <{data_format = "NCHW"}> : (tensor<2x3x4x4xf32>, tensor<3xf32>) -> tensor<2x3x4x4xf32>
  return %y : tensor<2x3x4x4xf32>
}

// A decomposition may use ops that are decomposed in turn.
// CHECK-LABEL: func.func @nested
// CHECK-NEXT: "tf.MatMul"(%arg0, %arg1) <{transpose_b = true}>
// CHECK-NEXT: "tf.AddV2"
// CHECK-NEXT: "tf.Relu"
func.func @nested(%x: tensor<2x3xf32>, %w: tensor<4x3xf32>, %bias: tensor<4xf32>) -> tensor<2x4xf32> {
  %y = "tf._FusedMatMul"(%x, %w, %bias) <{fused_ops = ["BiasAdd", "Relu"], transpose_b = true}> : (tensor<2x3xf32>, tensor<4x3xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  return %y : tensor<2x4xf32>
}

// CHECK-LABEL: func.func @split_of_known_axis
// CHECK-COUNT-2: "tf.Slice"{{.*}} -> tensor<?x2xf32>
func.func @split_of_known_axis(%x: tensor<?x4xf32>) -> (tensor<?x2xf32>, tensor<?x2xf32>) {
  %axis = "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %a, %b = "tf.Split"(%axis, %x) : (tensor<i32>, tensor<?x4xf32>) -> (tensor<?x2xf32>, tensor<?x2xf32>)
  return %a, %b : tensor<?x2xf32>, tensor<?x2xf32>
}

// CHECK-LABEL: func.func private @split_of_unknown_axis
// CHECK-NEXT: "tf.Const"
// CHECK-NEXT: "tf.Split"
func.func private @split_of_unknown_axis(%x: tensor<?xf32>) -> tensor<?xf32> {
  %axis = "tf.Const"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
  %a, %b = "tf.Split"(%axis, %x) : (tensor<i32>, tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>)
  return %a : tensor<?xf32>
}

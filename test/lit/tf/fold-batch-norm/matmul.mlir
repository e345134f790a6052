// RUN: irkit-opt %s --tf-fold-batch-norm --verify-semantics | FileCheck %s

// CHECK-LABEL: func.func @batch_norm
// CHECK-NEXT: dense<{{..}}2.000000e+00, 1.000000e+00], [6.000000e+00, 2.000000e+00]]>
// CHECK-NEXT: "tf.MatMul"
// CHECK-NEXT: dense<[5.000000e+00, 6.500000e+00]>
// CHECK-NEXT: "tf.AddV2"
// CHECK-NEXT: return
func.func @batch_norm(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %w = "tf.Const"() <{value = dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>}> : () -> tensor<2x2xf32>
  %bias = "tf.Const"() <{value = dense<[1.0, 3.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %mean = "tf.Const"() <{value = dense<2.0> : tensor<2xf32>}> : () -> tensor<2xf32>
  %scale = "tf.Const"() <{value = dense<[2.0, 0.5]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %offset = "tf.Const"() <{value = dense<[[7.0, 6.0]]> : tensor<1x2xf32>}> : () -> tensor<1x2xf32>
  %0 = "tf.MatMul"(%x, %w) : (tensor<3x2xf32>, tensor<2x2xf32>) -> tensor<3x2xf32>
  %1 = "tf.AddV2"(%0, %bias) : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %2 = "tf.Sub"(%1, %mean) : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %3 = "tf.Mul"(%2, %scale) : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %4 = "tf.AddV2"(%3, %offset) : (tensor<3x2xf32>, tensor<1x2xf32>) -> tensor<3x2xf32>
  return %4 : tensor<3x2xf32>
}

// CHECK-LABEL: func.func @transposed_weights
// CHECK-NEXT: dense<{{..}}2.000000e+00, 4.000000e+00], [1.500000e+00, 2.000000e+00]]>
// CHECK-NEXT: "tf.MatMul"
// CHECK-NEXT: return
func.func @transposed_weights(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %w = "tf.Const"() <{value = dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>}> : () -> tensor<2x2xf32>
  %scale = "tf.Const"() <{value = dense<[2.0, 0.5]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %0 = "tf.MatMul"(%x, %w) <{transpose_b = true}> : (tensor<3x2xf32>, tensor<2x2xf32>) -> tensor<3x2xf32>
  %1 = "tf.Mul"(%0, %scale) : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  return %1 : tensor<3x2xf32>
}

// The weights are the same for all rows.
// CHECK-LABEL: func.func @scale_for_each_row
// CHECK: "tf.Mul"
func.func @scale_for_each_row(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %w = "tf.Const"() <{value = dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>}> : () -> tensor<2x2xf32>
  %scale = "tf.Const"() <{value = dense<[[1.0], [2.0], [3.0]]> : tensor<3x1xf32>}> : () -> tensor<3x1xf32>
  %0 = "tf.MatMul"(%x, %w) : (tensor<3x2xf32>, tensor<2x2xf32>) -> tensor<3x2xf32>
  %1 = "tf.Mul"(%0, %scale) : (tensor<3x2xf32>, tensor<3x1xf32>) -> tensor<3x2xf32>
  return %1 : tensor<3x2xf32>
}

// The unscaled product is needed too.
// CHECK-LABEL: func.func @product_used_twice
// CHECK: "tf.Mul"
func.func @product_used_twice(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %w = "tf.Const"() <{value = dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>}> : () -> tensor<2x2xf32>
  %scale = "tf.Const"() <{value = dense<[2.0, 0.5]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %0 = "tf.MatMul"(%x, %w) : (tensor<3x2xf32>, tensor<2x2xf32>) -> tensor<3x2xf32>
  %1 = "tf.Mul"(%0, %scale) : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %y = "tf.Maximum"(%0, %1) : (tensor<3x2xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// A weight would become infinite.
// CHECK-LABEL: func.func @overflow
// CHECK: "tf.Mul"
func.func @overflow(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %w = "tf.Const"() <{value = dense<1.0e30> : tensor<2x2xf32>}> : () -> tensor<2x2xf32>
  %scale = "tf.Const"() <{value = dense<1.0e10> : tensor<f32>}> : () -> tensor<f32>
  %0 = "tf.MatMul"(%x, %w) : (tensor<3x2xf32>, tensor<2x2xf32>) -> tensor<3x2xf32>
  %1 = "tf.Mul"(%0, %scale) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  return %1 : tensor<3x2xf32>
}

// A weight would become zero.
// CHECK-LABEL: func.func @underflow
// CHECK: "tf.Mul"
func.func @underflow(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %w = "tf.Const"() <{value = dense<1.0e-30> : tensor<2x2xf32>}> : () -> tensor<2x2xf32>
  %scale = "tf.Const"() <{value = dense<1.0e-30> : tensor<f32>}> : () -> tensor<f32>
  %0 = "tf.MatMul"(%x, %w) : (tensor<3x2xf32>, tensor<2x2xf32>) -> tensor<3x2xf32>
  %1 = "tf.Mul"(%0, %scale) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  return %1 : tensor<3x2xf32>
}

// CHECK-LABEL: func.func @no_scale
// CHECK-COUNT-2: "tf.AddV2"
func.func @no_scale(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %w = "tf.Const"() <{value = dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>}> : () -> tensor<2x2xf32>
  %one = "tf.Const"() <{value = dense<1.0> : tensor<f32>}> : () -> tensor<f32>
  %tiny = "tf.Const"() <{value = dense<1.0e-12> : tensor<f32>}> : () -> tensor<f32>
  %0 = "tf.MatMul"(%x, %w) : (tensor<3x2xf32>, tensor<2x2xf32>) -> tensor<3x2xf32>
  %1 = "tf.AddV2"(%0, %one) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  %2 = "tf.AddV2"(%1, %tiny) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  return %2 : tensor<3x2xf32>
}

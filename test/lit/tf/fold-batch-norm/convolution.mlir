// RUN: irkit-opt %s --tf-decompose --canonicalize --tf-fold-batch-norm --verify-semantics | FileCheck %s

// CHECK-LABEL: func.func @channels_first
// CHECK-NOT: tf.Mul
// CHECK: %[[Y:.*]] = "tf.Conv2D"
// CHECK-NEXT: %[[SHIFT:.*]] = "tf.Const"{{.*}} -> tensor<2x1x1xf32>
// CHECK-NEXT: "tf.AddV2"(%[[Y]], %[[SHIFT]])
// CHECK-NEXT: return
func.func @channels_first(%x: tensor<1x1x2x2xf32>) -> tensor<1x2x2x2xf32> {
  %w = "tf.Const"() <{value = dense<[[[[1.0, -2.0]]]]> : tensor<1x1x1x2xf32>}> : () -> tensor<1x1x1x2xf32>
  %p = "tf.Const"() <{value = dense<[0.5, 3.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %q = "tf.Const"() <{value = dense<[4.0, 0.25]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %c = "tf.Conv2D"(%x, %w) <{data_format = "NCHW", padding = "SAME", strides = [1, 1, 1, 1]}> : (tensor<1x1x2x2xf32>, tensor<1x1x1x2xf32>) -> tensor<1x2x2x2xf32>
  %y:5 = "tf.FusedBatchNorm"(%c, %p, %q, %p, %q) <{data_format = "NCHW", is_training = false}> : (tensor<1x2x2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<1x2x2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>)
  return %y#0 : tensor<1x2x2x2xf32>
}

// CHECK-LABEL: func.func @filter_is_an_argument
// CHECK: "tf.Mul"
func.func @filter_is_an_argument(%x: tensor<1x2x2x1xf32>, %w: tensor<1x1x1x2xf32>) -> tensor<1x2x2x2xf32> {
  %scale = "tf.Const"() <{value = dense<[0.5, 3.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %c = "tf.Conv2D"(%x, %w) <{padding = "SAME", strides = [1, 1, 1, 1]}> : (tensor<1x2x2x1xf32>, tensor<1x1x1x2xf32>) -> tensor<1x2x2x2xf32>
  %y = "tf.Mul"(%c, %scale) : (tensor<1x2x2x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  return %y : tensor<1x2x2x2xf32>
}

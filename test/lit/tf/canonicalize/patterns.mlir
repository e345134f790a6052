// RUN: irkit-opt %s --canonicalize --verify-semantics | FileCheck %s

// CHECK-LABEL: func.func @idle_ops
// CHECK-NEXT: return %arg0
func.func @idle_ops(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %zero = "tf.Const"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
  %swap = "tf.Const"() <{value = dense<[1, 0]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %0 = "tf.StopGradient"(%x) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %1 = "tf.Cast"(%0) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %2 = "tf.ExpandDims"(%1, %zero) : (tensor<2x3xf32>, tensor<i32>) -> tensor<1x2x3xf32>
  %3 = "tf.Squeeze"(%2) : (tensor<1x2x3xf32>) -> tensor<2x3xf32>
  %4 = "tf.Transpose"(%3, %swap) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  %5 = "tf.Transpose"(%4, %swap) : (tensor<3x2xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  %6 = "tf.ConcatV2"(%5, %zero) : (tensor<2x3xf32>, tensor<i32>) -> tensor<2x3xf32>
  return %6 : tensor<2x3xf32>
}

// CHECK-LABEL: func.func @transposes
// CHECK-NEXT: dense<[2, 1, 0]>
// CHECK-NEXT: "tf.Transpose"(%arg0
// CHECK-NEXT: return
func.func @transposes(%x: tensor<2x2x2xf32>) -> tensor<2x2x2xf32> {
  %p = "tf.Const"() <{value = dense<[1, 2, 0]> : tensor<3xi32>}> : () -> tensor<3xi32>
  %q = "tf.Const"() <{value = dense<[1, 0, 2]> : tensor<3xi32>}> : () -> tensor<3xi32>
  %0 = "tf.Transpose"(%x, %p) : (tensor<2x2x2xf32>, tensor<3xi32>) -> tensor<2x2x2xf32>
  %1 = "tf.Transpose"(%0, %q) : (tensor<2x2x2xf32>, tensor<3xi32>) -> tensor<2x2x2xf32>
  return %1 : tensor<2x2x2xf32>
}

// Only a transpose of the matrices, not one of the batch, becomes a flag.
// CHECK-LABEL: func.func @matmul
// CHECK: %[[LEFT:.*]] = "tf.Transpose"(%arg0
// CHECK-NEXT: "tf.BatchMatMulV2"(%[[LEFT]], %arg0) <{adj_y = true}>
func.func @matmul(%x: tensor<2x2x2xf32>) -> tensor<2x2x2xf32> {
  %p = "tf.Const"() <{value = dense<[1, 0, 2]> : tensor<3xi32>}> : () -> tensor<3xi32>
  %q = "tf.Const"() <{value = dense<[0, 2, 1]> : tensor<3xi32>}> : () -> tensor<3xi32>
  %0 = "tf.Transpose"(%x, %p) : (tensor<2x2x2xf32>, tensor<3xi32>) -> tensor<2x2x2xf32>
  %1 = "tf.Transpose"(%x, %q) : (tensor<2x2x2xf32>, tensor<3xi32>) -> tensor<2x2x2xf32>
  %2 = "tf.BatchMatMulV2"(%0, %1) : (tensor<2x2x2xf32>, tensor<2x2x2xf32>) -> tensor<2x2x2xf32>
  return %2 : tensor<2x2x2xf32>
}

// CHECK-LABEL: func.func @known_sizes
// CHECK: %[[UNKNOWN:.*]] = "tf.Gather"
// CHECK: %[[KNOWN:.*]] = "tf.Const"() <{value = dense<8> : tensor<i32>}>
// CHECK: return %[[UNKNOWN]], %[[KNOWN]]
func.func @known_sizes(%x: tensor<?x8xf32>) -> (tensor<i32>, tensor<i32>) {
  %zero = "tf.Const"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
  %one = "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %shape = "tf.Shape"(%x) : (tensor<?x8xf32>) -> tensor<2xi32>
  %rows = "tf.Gather"(%shape, %zero) : (tensor<2xi32>, tensor<i32>) -> tensor<i32>
  %columns = "tf.Gather"(%shape, %one) : (tensor<2xi32>, tensor<i32>) -> tensor<i32>
  return %rows, %columns : tensor<i32>, tensor<i32>
}

// CHECK-LABEL: func.func @dilation
// CHECK-NOT: tf.SpaceToBatchND
// CHECK: "tf.Conv2D"{{.*}}dilations = [1, 2, 2, 1]
// CHECK-NEXT: return
func.func @dilation(%x: tensor<1x5x5x1xf32>, %w: tensor<3x3x1x2xf32>) -> tensor<1x5x5x2xf32> {
  %blocks = "tf.Const"() <{value = dense<2> : tensor<2xi32>}> : () -> tensor<2xi32>
  %pads = "tf.Const"() <{value = dense<[[2, 3], [2, 3]]> : tensor<2x2xi32>}> : () -> tensor<2x2xi32>
  %crops = "tf.Const"() <{value = dense<[[0, 1], [0, 1]]> : tensor<2x2xi32>}> : () -> tensor<2x2xi32>
  %0 = "tf.SpaceToBatchND"(%x, %blocks, %pads) : (tensor<1x5x5x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<4x5x5x1xf32>
  %1 = "tf.Conv2D"(%0, %w) <{padding = "VALID", strides = [1, 1, 1, 1]}> : (tensor<4x5x5x1xf32>, tensor<3x3x1x2xf32>) -> tensor<4x3x3x2xf32>
  %2 = "tf.BatchToSpaceND"(%1, %blocks, %crops) : (tensor<4x3x3x2xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<1x5x5x2xf32>
  return %2 : tensor<1x5x5x2xf32>
}

// CHECK-LABEL: func.func @no_algebra
// CHECK: "tf.Exp"
// CHECK-NEXT: "tf.Log"
// CHECK-NEXT: "tf.Mul"
func.func @no_algebra(%x: tensor<2xf32>) -> tensor<2xf32> {
  %zero = "tf.Const"() <{value = dense<0.0> : tensor<f32>}> : () -> tensor<f32>
  %0 = "tf.Exp"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %1 = "tf.Log"(%0) : (tensor<2xf32>) -> tensor<2xf32>
  %2 = "tf.Mul"(%1, %zero) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return %2 : tensor<2xf32>
}

// CHECK-LABEL: func.func private @assertion
// CHECK-NEXT: "tf.Assert"(%arg0) :
func.func private @assertion(%holds: tensor<i1>) {
  %text = "tf.Const"() <{value = dense<"too small"> : tensor<!tf_type.string>}> : () -> tensor<!tf_type.string>
  "tf.Assert"(%holds, %text) : (tensor<i1>, tensor<!tf_type.string>) -> ()
  return
}

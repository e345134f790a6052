// RUN: irkit-opt %s --convert-tf-to-linalg --verify-semantics | FileCheck %s

// CHECK-DAG: affine_map<(d0, d1) -> (d0, 0)>
// CHECK-DAG: affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1 * 2 + d4, d2 * 2 + d5, d6)>

// CHECK-LABEL: func.func @broadcast
// CHECK: linalg.generic {{.*}} ins(%arg0, %arg1 : tensor<2x1xf32>, tensor<3xf32>)
// CHECK: arith.subf
func.func @broadcast(%x: tensor<2x1xf32>, %y: tensor<3xf32>) -> tensor<2x3xf32> {
  %z = "tf.Sub"(%x, %y) : (tensor<2x1xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return %z : tensor<2x3xf32>
}

// CHECK-LABEL: func.func @convolution
// CHECK: tensor.pad %arg0 low[0, 0, 0, 0] high[0, 1, 1, 0]
// CHECK: linalg.fill
// CHECK-NEXT: linalg.generic
// CHECK-NEXT: ^bb0
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
func.func @convolution(%x: tensor<1x6x6x2xf32>, %w: tensor<3x3x2x4xf32>) -> tensor<1x3x3x4xf32> {
  %y = "tf.Conv2D"(%x, %w) <{padding = "SAME", strides = [1, 2, 2, 1]}> : (tensor<1x6x6x2xf32>, tensor<3x3x2x4xf32>) -> tensor<1x3x3x4xf32>
  return %y : tensor<1x3x3x4xf32>
}

// CHECK-LABEL: func.func @unsigned
// CHECK-SAME: (%arg0: tensor<4xi8> {irkit.dtype = ui8}) -> (tensor<4xi8> {irkit.dtype = ui8})
// CHECK-NOT: unrealized_conversion_cast
// CHECK: arith.maxui
// CHECK-NOT: unrealized_conversion_cast
func.func @unsigned(%x: tensor<4xui8>) -> tensor<4xui8> {
  %low = "tf.Const"() <{value = dense<[0, 100, 200, 255]> : tensor<4xui8>}> : () -> tensor<4xui8>
  %y = "tf.Maximum"(%x, %low) : (tensor<4xui8>, tensor<4xui8>) -> tensor<4xui8>
  return %y : tensor<4xui8>
}

// A constant divisor needs no check.
// CHECK-LABEL: func.func @constant_divisor
// CHECK-NOT: cf.assert
// CHECK: arith.divsi
func.func @constant_divisor(%x: tensor<4xi32>) -> tensor<4xi32> {
  %three = "tf.Const"() <{value = dense<3> : tensor<i32>}> : () -> tensor<i32>
  %y = "tf.FloorDiv"(%x, %three) : (tensor<4xi32>, tensor<i32>) -> tensor<4xi32>
  return %y : tensor<4xi32>
}

// CHECK-LABEL: func.func private @gather
// CHECK: cf.assert {{.*}}"an index is not in [0, 10) (at node 'lookup')"
// CHECK: arith.minsi
// CHECK: arith.maxsi
// CHECK: %[[COLUMN:.*]] = linalg.index 1
// CHECK: tensor.extract %arg0[%{{.*}}, %[[COLUMN]]]
func.func private @gather(%table: tensor<10x4xf32>, %ids: tensor<3xi32>) -> tensor<3x4xf32> {
  %y = "tf.Gather"(%table, %ids) : (tensor<10x4xf32>, tensor<3xi32>) -> tensor<3x4xf32> loc("lookup")
  return %y : tensor<3x4xf32>
}

// CHECK-LABEL: func.func @no_tf_ops
// CHECK-NEXT: arith.negf %arg0 : tensor<?xf32>
func.func @no_tf_ops(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = arith.negf %x : tensor<?xf32>
  return %y : tensor<?xf32>
}

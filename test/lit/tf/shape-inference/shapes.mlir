// RUN: irkit-opt %s --tf-shape-inference --verify-semantics | FileCheck %s

// The new shape is computed, through floats, from a shape that is itself inferred.
// CHECK-LABEL: func.func @folds_parameters
// CHECK-SAME: -> tensor<9xf32>
// CHECK-NOT: tf.Shape
// CHECK: "tf.Const"() <{value = dense<9> : tensor<1xi32>}>
func.func @folds_parameters(%x: tensor<6xf32>, %value: tensor<f32>) -> tensor<*xf32> {
  %factor = "tf.Const"() <{value = dense<1.5> : tensor<f32>}> : () -> tensor<f32>
  %y = "tf.Relu"(%x) : (tensor<6xf32>) -> tensor<*xf32>
  %shape = "tf.Shape"(%y) : (tensor<*xf32>) -> tensor<*xi32>
  %real = "tf.Cast"(%shape) : (tensor<*xi32>) -> tensor<*xf32>
  %scaled = "tf.Mul"(%real, %factor) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
  %sizes = "tf.Cast"(%scaled) : (tensor<*xf32>) -> tensor<*xi32>
  %z = "tf.Fill"(%sizes, %value) : (tensor<*xi32>, tensor<f32>) -> tensor<*xf32>
  return %z : tensor<*xf32>
}

// reshape(x, [shape(x)[0], -1]): the unknown batch size cancels.
// CHECK-LABEL: func.func @partly_known
// CHECK-SAME: -> tensor<?x12xf32>
// CHECK: "tf.Shape"
func.func @partly_known(%x: tensor<?x3x4xf32>) -> tensor<*xf32> {
  %zero = "tf.Const"() <{value = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %one = "tf.Const"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %rest = "tf.Const"() <{value = dense<-1> : tensor<i32>}> : () -> tensor<i32>
  %shape = "tf.Shape"(%x) : (tensor<?x3x4xf32>) -> tensor<*xi32>
  %batch = "tf.StridedSlice"(%shape, %zero, %one, %one) <{shrink_axis_mask = 1}> : (tensor<*xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<*xi32>
  %sizes = "tf.Pack"(%batch, %rest) : (tensor<*xi32>, tensor<i32>) -> tensor<*xi32>
  %y = "tf.Reshape"(%x, %sizes) : (tensor<?x3x4xf32>, tensor<*xi32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// CHECK-LABEL: func.func private @called
// CHECK: %[[Y:.*]] = "tf.Neg"(%arg0) : (tensor<2xf32>) -> tensor<2xf32>
// CHECK-NEXT: "tf.Cast"(%[[Y]]) : (tensor<2xf32>) -> tensor<*xf32>
func.func private @called(%x: tensor<2xf32>) -> tensor<*xf32> {
  %y = "tf.Neg"(%x) : (tensor<2xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// CHECK-LABEL: func.func @caller
// CHECK: "tf.Abs"{{.*}} -> tensor<*xf32>
func.func @caller(%x: tensor<2xf32>) -> tensor<*xf32> {
  %y = func.call @called(%x) : (tensor<2xf32>) -> tensor<*xf32>
  %z = "tf.Abs"(%y) : (tensor<*xf32>) -> tensor<*xf32>
  return %z : tensor<*xf32>
}

// RUN: irkit-opt %s --convert-tf-to-linalg --canonicalize --cse --verify-semantics | FileCheck %s

// A size that goes through shape arithmetic is still known to be that size.
// CHECK-LABEL: @same_batch
// CHECK-NOT: cf.assert
// CHECK-NOT: tensor.extract
// CHECK: tensor.expand_shape
// CHECK-NOT: cf.assert
// CHECK-NOT: tensor.extract
// CHECK: return
func.func @same_batch(%x: tensor<?x6xf32>) -> tensor<?x2x3xf32> {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %two = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %rest = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %shape = "tf.Shape"(%x) : (tensor<?x6xf32>) -> tensor<2xi32>
  %batch = "tf.Gather"(%shape, %zero) : (tensor<2xi32>, tensor<i32>) -> tensor<i32>
  %sizes = "tf.Pack"(%batch, %two, %rest) : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3xi32>
  %y = "tf.Neg"(%x) : (tensor<?x6xf32>) -> tensor<?x6xf32>
  %sum = "tf.AddV2"(%x, %y) : (tensor<?x6xf32>, tensor<?x6xf32>) -> tensor<?x6xf32>
  %result = "tf.Reshape"(%sum, %sizes) : (tensor<?x6xf32>, tensor<3xi32>) -> tensor<?x2x3xf32>
  return %result : tensor<?x2x3xf32>
}

// Sizes that must agree are checked once.
// CHECK-LABEL: @checked_once
// CHECK: cf.assert {{.*}}"needs equal inner sizes (at node 'first')"
// CHECK-NOT: cf.assert
// CHECK: return
func.func @checked_once(%x: tensor<2x?xf32>, %y: tensor<?x2xf32>) -> (tensor<2x2xf32>, tensor<2x2xf32>) {
  %first = "tf.MatMul"(%x, %y) : (tensor<2x?xf32>, tensor<?x2xf32>) -> tensor<2x2xf32> loc("first")
  %z = "tf.Neg"(%y) : (tensor<?x2xf32>) -> tensor<?x2xf32>
  %second = "tf.MatMul"(%x, %z) : (tensor<2x?xf32>, tensor<?x2xf32>) -> tensor<2x2xf32> loc("second")
  return %first, %second : tensor<2x2xf32>, tensor<2x2xf32>
}

// Where either size may be 1, the case of equal sizes gets plain indexing maps.
// CHECK-LABEL: @stretched
// CHECK: cf.assert {{.*}}"cannot broadcast shapes [?] and [?]"
// CHECK: loop.if
// CHECK: ins(%arg0, %arg1 :
// CHECK: else
// CHECK: tensor.extract %arg0
func.func @stretched(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %sum = "tf.AddV2"(%x, %y) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %sum : tensor<?xf32>
}

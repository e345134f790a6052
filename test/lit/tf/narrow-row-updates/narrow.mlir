// RUN: irkit-opt %s --tf-narrow-row-updates=min-elements=16 | FileCheck %s
// RUN: irkit-opt %s --tf-narrow-row-updates=min-elements=16 --tf-promote-variables \
// RUN:   | irkit-opt --lower-to-c -o /dev/null

!table = tensor<!tf_type.resource<tensor<8x2xf32>>>
!small = tensor<!tf_type.resource<tensor<4x2xf32>>>

// CHECK-LABEL: func @narrowed(
// CHECK-SAME: tensor<?x2xf32> {irkit.updates = 1 : i64}, tensor<?xi64> {irkit.rows = 1 : i64}
// CHECK: %[[UNIQUE:.*]]:2 = "tf.Unique"
// CHECK: %[[PART:.*]] = "tf.VarHandleOp"() {{.*}}irkit.local
// CHECK: "tf.ResourceScatterAdd"(%[[PART]],
// CHECK-NEXT: %[[NEW:.*]] = "tf.ReadVariableOp"(%[[PART]])
// CHECK-NEXT: return %{{.*}}, %[[NEW]], %[[UNIQUE]]#0 :
func.func @narrowed(%ids: tensor<3xi32>, %table: !table) -> tensor<3x2xf32> {
  %x = "tf.ResourceGather"(%table, %ids) : (!table, tensor<3xi32>) -> tensor<3x2xf32>
  "tf.ResourceScatterAdd"(%table, %ids, %x) : (!table, tensor<3xi32>, tensor<3x2xf32>) -> ()
  return %x : tensor<3x2xf32>
}

// CHECK-LABEL: func @read_afterwards(
// CHECK-NOT: tf.Unique
func.func @read_afterwards(%ids: tensor<3xi32>, %x: tensor<3x2xf32>, %table: !table) -> tensor<3x2xf32> {
  "tf.ResourceScatterAdd"(%table, %ids, %x) : (!table, tensor<3xi32>, tensor<3x2xf32>) -> ()
  %y = "tf.ResourceGather"(%table, %ids) : (!table, tensor<3xi32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: func @written_twice_or_small(
// CHECK-NOT: tf.Unique
func.func @written_twice_or_small(%ids: tensor<3xi32>, %x: tensor<3x2xf32>, %table: !table, %small: !small) {
  "tf.ResourceScatterAdd"(%table, %ids, %x) : (!table, tensor<3xi32>, tensor<3x2xf32>) -> ()
  "tf.ResourceScatterMax"(%table, %ids, %x) : (!table, tensor<3xi32>, tensor<3x2xf32>) -> ()
  "tf.ResourceScatterAdd"(%small, %ids, %x) : (!small, tensor<3xi32>, tensor<3x2xf32>) -> ()
  return
}

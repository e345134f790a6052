// RUN: irkit-opt %s --tf-promote-variables --split-input-file --verify-diagnostics

func.func @no_value() -> tensor<f32> {
  // expected-error @below {{has no 'irkit.initial_value'}}
  %v = "tf.VarHandleOp"() {shared_name = "v"} : () -> tensor<!tf_type.resource<tensor<f32>>>
  %y = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  return %y : tensor<f32>
}

// -----

func.func @argument(%v: tensor<!tf_type.resource>) -> tensor<f32> {
  // expected-error @below {{uses a variable that is not known until run time}}
  %y = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource>) -> tensor<f32>
  return %y : tensor<f32>
}

// -----

func.func @other_shape(%x: tensor<3xf32>) {
  %v = "tf.VarHandleOp"() {irkit.initial_value = dense<0.0> : tensor<2xf32>} : () -> tensor<!tf_type.resource<tensor<2xf32>>>
  // expected-error @below {{needs equal shapes, but got [3] and [2]}}
  "tf.AssignVariableOp"(%v, %x) : (tensor<!tf_type.resource<tensor<2xf32>>>, tensor<3xf32>) -> ()
  return
}

// -----

func.func @local() -> tensor<f32> {
  %v = "tf.VarHandleOp"() {irkit.local} : () -> tensor<!tf_type.resource<tensor<f32>>>
  // expected-error @below {{reads a local variable that has not been assigned}}
  %y = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  return %y : tensor<f32>
}

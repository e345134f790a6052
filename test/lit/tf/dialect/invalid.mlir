// RUN: irkit-opt %s --split-input-file --verify-diagnostics

func.func @mixed(%x: tensor<2xf32>, %y: tensor<2xi32>) {
  // expected-error @+1 {{mixes elements of types f32 and i32}}
  %0 = "tf.AddV2"(%x, %y) : (tensor<2xf32>, tensor<2xi32>) -> tensor<2xf32>
  return
}

// -----

func.func @not_float(%x: tensor<2xi32>) {
  // expected-error @+1 {{'x' must be a tensor of floats}}
  %0 = "tf.Exp"(%x) : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

func.func @constant() {
  // expected-error @+1 {{holds a tensor<2xf32>, but its result is a tensor<3xf32>}}
  %0 = "tf.Const"() <{value = dense<1.0> : tensor<2xf32>}> : () -> tensor<3xf32>
  return
}

// -----

func.func @pack(%x: tensor<2xf32>, %y: tensor<2xf64>) {
  // expected-error @+1 {{all with elements of type f32}}
  %0 = "tf.Pack"(%x, %y) : (tensor<2xf32>, tensor<2xf64>) -> tensor<2x2xf32>
  return
}

// -----

func.func @padding(%x: tensor<1x4x4x1xf32>) {
  // expected-error @+1 {{attribute 'padding' must be "SAME" or "VALID" or "EXPLICIT"}}
  %0 = "tf.MaxPool"(%x) <{ksize = [1, 2, 2, 1], strides = [1, 1, 1, 1], padding = "FULL"}> : (tensor<1x4x4x1xf32>) -> tensor<*xf32>
  return
}

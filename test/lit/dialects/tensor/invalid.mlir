// RUN: irkit-opt %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @+1 {{expects 1 dynamic sizes, but got 0}}
  %0 = tensor.empty() : tensor<?xf32>
  return
}

// -----

func.func @f(%t: tensor<4x4xf32>) {
  // expected-error @+1 {{cannot cast}}
  %0 = tensor.cast %t : tensor<4x4xf32> to tensor<2x?xf32>
  return
}

// -----

func.func @f(%t: tensor<4x4xf32>) {
  // expected-error @+1 {{expects 2 indices}}
  %0 = tensor.extract %t[] : tensor<4x4xf32>
  return
}

// -----

func.func @f(%t: tensor<4x4xf32>, %i: index) {
  // expected-error @+1 {{expects an element of tensor<4x4xf32>}}
  %0 = tensor.insert %i into %t[%i, %i] : tensor<4x4xf32>
  return
}

// -----

func.func @f(%t: tensor<4x4xf32>) {
  // expected-error @+1 {{runs outside tensor<4x4xf32> along axis 1}}
  %0 = tensor.extract_slice %t[0, 1] [4, 2] [1, 3] : tensor<4x4xf32> to tensor<4x2xf32>
  return
}

// -----

func.func @f(%t: tensor<4x4xf32>) {
  // expected-error @+1 {{expects the shape of tensor<2x2xf32>}}
  %0 = tensor.extract_slice %t[0, 0] [2, 2] [1, 1] : tensor<4x4xf32> to tensor<4xf32>
  return
}

// -----

func.func @f(%t: tensor<4x4xf32>) {
  // expected-error @+1 {{expects 2 offsets}}
  %0 = tensor.insert_slice %t into %t[0] [4] [1] : tensor<4x4xf32> into tensor<4x4xf32>
  return
}

// -----

func.func @f(%t: tensor<4x4xf32>) {
  // expected-error @+1 {{list each axis}}
  %0 = tensor.collapse_shape %t [[1, 0]] : tensor<4x4xf32> into tensor<16xf32>
  return
}

// -----

func.func @f(%t: tensor<4x4xf32>) {
  // expected-error @+1 {{expects type tensor<4x6xf32>}}
  %0 = tensor.expand_shape %t [[0], [1, 2]] output_shape [4, 3, 2] : tensor<4x4xf32> into tensor<4x3x2xf32>
  return
}

// -----

func.func @f(%t: tensor<4x4xf32>) {
  // expected-error @+1 {{expects type tensor<4x8xf32>}}
  %0 = tensor.concat dim(1) %t, %t : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x9xf32>
  return
}

// -----

func.func @f(%t: tensor<4x4xf32>, %x: f32) {
  // expected-error @+1 {{expects type tensor<5x4xf32>}}
  %0 = tensor.pad %t low[1, 0] high[0, 0] {
^bb0(%i: index, %j: index):
    tensor.yield %x : f32
  } : tensor<4x4xf32> to tensor<4x4xf32>
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{cannot make tensor<2xf32> of 1 elements}}
  %0 = tensor.from_elements %x : tensor<2xf32>
  return
}

// -----

func.func @f(%t: tensor<2x7xf32>, %shape: tensor<1xi32>) {
  // expected-error @+1 {{to have as many elements}}
  %0 = tensor.reshape %t(%shape) : (tensor<2x7xf32>, tensor<1xi32>) -> tensor<6xf32>
  return
}

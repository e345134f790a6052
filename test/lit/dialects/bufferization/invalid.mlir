// RUN: irkit-opt %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @+1 {{expects 1 dynamic sizes}}
  %0 = bufferization.alloc_tensor() : tensor<?xf32>
  return
}

// -----

func.func @f(%m: memref<4x4xf32>) {
  // expected-error @+1 {{same shape}}
  %0 = bufferization.to_tensor %m : memref<4x4xf32> to tensor<2xf32>
  return
}

// -----

func.func @f(%m: memref<4x4xf32>, %t: tensor<4x4xf32>) {
  // expected-error @+1 {{must be 'writable'}}
  bufferization.materialize_in_destination %t in %m : (tensor<4x4xf32>, memref<4x4xf32>) -> ()
  return
}

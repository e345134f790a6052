// RUN: irkit-opt %s --split-input-file --verify-diagnostics

func.func @f(%i: index) {
  // expected-error @+1 {{expects a map with one result}}
  %0 = affine.apply affine_map<(i) -> (i, i)>(%i)
  return
}

// -----

func.func @f(%i: index) {
  // expected-error @+1 {{expects 2 operands}}
  %0 = affine.min affine_map<(i)[n] -> (i, n)>(%i)
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{a positive step}}
  affine.for %i = 0 to 4 step -1 {}
  return
}

// -----

func.func @f(%x: f32) {
  %0 = affine.for %i = 0 to 4 iter_args(%y = %x) -> f32 {
    // expected-error @+1 {{expects operands of types (f32)}}
    affine.yield %i : index
  }
  return
}

// -----

func.func @f(%m: memref<4x4xf32>) {
  // expected-error @+1 {{a subscript for each axis}}
  %0 = affine.load %m[0] : memref<4x4xf32>
  return
}

// -----

func.func @f(%i: index) {
  // expected-error @+1 {{expects a size for each index}}
  %0:3 = affine.delinearize_index %i into (4) : index, index, index
  return
}

// -----

func.func @f(%i: index) {
  // expected-error @+1 {{expects positive sizes}}
  %0:2 = affine.delinearize_index %i into (4, 0) : index, index
  return
}

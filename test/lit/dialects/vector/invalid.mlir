// RUN: irkit-opt %s --split-input-file --verify-diagnostics

func.func @f(%v: vector<4xf32>) {
  // expected-error @+1 {{cannot broadcast}}
  %0 = vector.broadcast %v : vector<4xf32> to vector<8xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @+1 {{cannot reshape}}
  %0 = vector.shape_cast %v : vector<4xf32> to vector<3x2xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @+1 {{cannot cast}}
  %0 = vector.bitcast %v : vector<4xf32> to vector<4xi8>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{1-D vector of indices}}
  %0 = vector.step : vector<4xi32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @+1 {{cannot combine elements of type f32 by 'xor'}}
  %0 = vector.reduction <xor>, %v : vector<4xf32> into f32
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @+1 {{cannot reduce}}
  %0 = vector.multi_reduction <add>, %v, %v [0] : vector<4xf32> to vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %w: vector<2xf32>, %x: f32) {
  // expected-error @+1 {{disagree on the size of d0}}
  %0 = vector.contract {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>], iterator_types = ["reduction"]} %v, %w, %x : vector<4xf32>, vector<2xf32> into f32
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @+1 {{position 4 lies outside}}
  %0 = vector.extract %v[4] : f32 from vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @+1 {{mask index out of range}}
  %0 = vector.shuffle %v, %v [8] : vector<4xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @+1 {{runs outside}}
  %0 = vector.extract_strided_slice %v {offsets = [3], sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{a size within each axis}}
  %0 = vector.constant_mask [5] : vector<4xi1>
  return
}

// -----

func.func @f(%m: memref<4x4xf32>, %i: index, %x: f32) {
  // expected-error @+1 {{expects 2 indices}}
  %0 = vector.transfer_read %m[%i], %x : memref<4x4xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%m: memref<4x4xf32>, %i: index, %x: f32) {
  // expected-error @+1 {{zero, or an axis of its own}}
  %0 = vector.transfer_read %m[%i, %i], %x {permutation_map = affine_map<(i, j) -> (i + j)>} : memref<4x4xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%m: memref<4x4xf32>, %i: index, %v: vector<4xf32>) {
  // expected-error @+1 {{cannot broadcast}}
  vector.transfer_write %v, %m[%i, %i] {permutation_map = affine_map<(i, j) -> (0)>} : vector<4xf32>, memref<4x4xf32>
  return
}

// -----

func.func @f(%m: memref<4x4xf32>, %i: index) {
  // expected-error @+1 {{same element type}}
  %0 = vector.load %m[%i, %i] : memref<4x4xf32>, vector<4xi32>
  return
}

// RUN: irkit-opt %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @+1 {{expects 1 dynamic sizes}}
  %0 = memref.alloc() : memref<?xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expects 1 symbols}}
  %0 = memref.alloc() : memref<4xf32, strided<[?]>>
  return
}

// -----

// expected-error @+1 {{static shape}}
memref.global @g : memref<?xf32>

// -----

func.func @f() {
  // expected-error @+1 {{does not reference a 'memref.global'}}
  %0 = memref.get_global @f : memref<f32>
  return
}

// -----

func.func @f(%m: memref<4x4xf32>) {
  // expected-error @+1 {{expects 2 indices}}
  %0 = memref.load %m[] : memref<4x4xf32>
  return
}

// -----

func.func @f(%m: memref<4x4xf32>, %i: index) {
  // expected-error @+1 {{expects an element}}
  memref.store %i, %m[%i, %i] : memref<4x4xf32>
  return
}

// -----

func.func @f(%m: memref<4x4xf32>, %n: memref<16xf32>) {
  // expected-error @+1 {{cannot copy}}
  memref.copy %m, %n : memref<4x4xf32> to memref<16xf32>
  return
}

// -----

func.func @f(%m: memref<4x4xf32>) {
  // expected-error @+1 {{cannot cast}}
  %0 = memref.cast %m : memref<4x4xf32> to memref<4x4xf32, strided<[8, 1]>>
  return
}

// -----

func.func @f(%m: memref<4x4xf32>) {
  // expected-error @+1 {{same memory space}}
  %0 = memref.cast %m : memref<4x4xf32> to memref<4x4xf32, 1>
  return
}

// -----

func.func @f(%m: memref<4x4xf32>) {
  // expected-error @+1 {{expects the layout of memref<2x2xf32, strided<[4, 1], offset: 4>>}}
  %0 = memref.subview %m[1, 0] [2, 2] [1, 1] : memref<4x4xf32> to memref<2x2xf32>
  return
}

// -----

func.func @f(%m: memref<2x2xf32, strided<[4, 1]>>) {
  // expected-error @+1 {{not contiguous}}
  %0 = memref.collapse_shape %m [[0, 1]] : memref<2x2xf32, strided<[4, 1]>> into memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32, strided<[2]>>) {
  // expected-error @+1 {{expects the layout of}}
  %0 = memref.expand_shape %m [[0, 1]] output_shape [2, 2] : memref<4xf32, strided<[2]>> into memref<2x2xf32>
  return
}

// -----

func.func @f(%m: memref<4x4xf32>, %i: index) {
  // expected-error @+1 {{1-D buffer of i8}}
  %0 = memref.view %m[%i][] : memref<4x4xf32> to memref<2xf32>
  return
}

// -----

func.func @f(%m: memref<4x4xf32>) {
  // expected-error @+1 {{offset or strides that differ}}
  %0 = memref.reinterpret_cast %m to offset: [1], sizes: [4], strides: [1] : memref<4x4xf32> to memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<4x4xf32>) {
  // expected-error @+1 {{power of 2}}
  %0 = memref.assume_alignment %m, 24 : memref<4x4xf32>
  return
}

// -----

// expected-error @+1 {{public, private or nested}}
memref.global "hidden" @g : memref<f32>

// RUN: irkit-opt %s --verify-roundtrip | FileCheck %s

// CHECK: memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]> {alignment = 64 : i64}
memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]> {alignment = 64}
// CHECK: memref.global @state : memref<f32> = uninitialized
memref.global @state : memref<f32> = uninitialized
memref.global @elsewhere : memref<4xf32>

func.func @buffers(%i: index, %x: f32) {
  %0 = memref.alloc(%i) {alignment = 64} : memref<4x?xf32>
  // CHECK: memref.alloca()[%arg0] : memref<4xf32, strided<[?]>, 3>
  %1 = memref.alloca()[%i] : memref<4xf32, strided<[?], offset: 0>, 3>
  %2 = memref.get_global @table : memref<2xi32>
  %3 = memref.dim %0, %i : memref<4x?xf32>
  %4 = memref.rank %0 : memref<4x?xf32>
  %5 = memref.load %0[%i, %i] {nontemporal = true} : memref<4x?xf32>
  memref.store %x, %0[%i, %i] : memref<4x?xf32>
  // CHECK: memref.prefetch %0[%arg0, %arg0], read, locality<3>, data : memref<4x?xf32>
  memref.prefetch %0[%i, %i], read, locality<3>, data : memref<4x?xf32>
  %6 = memref.atomic_rmw maxnumf %x, %0[%i, %i] : (f32, memref<4x?xf32>) -> f32
  memref.copy %0, %0 : memref<4x?xf32> to memref<4x?xf32>
  memref.dealloc %0 : memref<4x?xf32>
  return
}

func.func @views(%m: memref<4x8xf32>, %bytes: memref<256xi8>, %i: index, %shape: memref<1xindex>) {
  %0 = memref.cast %m : memref<4x8xf32> to memref<*xf32>
  %1 = memref.subview %m[0, %i] [4, 1] [1, 1] : memref<4x8xf32> to memref<4xf32, strided<[8], offset: ?>>
  %2 = memref.collapse_shape %m [[0, 1]] : memref<4x8xf32> into memref<32xf32>
  %3 = memref.expand_shape %1 [[0, 1]] output_shape [2, 2] : memref<4xf32, strided<[8], offset: ?>> into memref<2x2xf32, strided<[16, 8], offset: ?>>
  // CHECK: memref.view %arg1[%arg2][%arg2] : memref<256xi8> to memref<?xf32>
  %4 = memref.view %bytes[%i][%i] : memref<256xi8> to memref<?xf32>
  // CHECK: memref.reinterpret_cast %0 to offset: [2], sizes: [%arg2], strides: [1] :
  %5 = memref.reinterpret_cast %0 to offset: [2], sizes: [%i], strides: [1] : memref<*xf32> to memref<?xf32, strided<[1], offset: 2>>
  %base, %offset, %size, %stride = memref.extract_strided_metadata %2 : memref<32xf32> -> memref<f32>, index, index, index
  %6 = memref.extract_aligned_pointer_as_index %m : memref<4x8xf32> -> index
  %7 = memref.assume_alignment %m, 64 : memref<4x8xf32>
  %8 = memref.memory_space_cast %m : memref<4x8xf32> to memref<4x8xf32, 1>
  %9 = memref.reshape %m(%shape) : (memref<4x8xf32>, memref<1xindex>) -> memref<?xf32>
  %10 = memref.cast %m : memref<4x8xf32> to memref<4x8xf32, affine_map<(i, j)[s] -> (i * 8 + j + s)>>
  return
}

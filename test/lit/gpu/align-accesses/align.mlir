// RUN: irkit-opt %s --gpu-align-accesses --verify-semantics | FileCheck %s

// CHECK-LABEL: func.func @aligned
// CHECK: vector.load {{.*}} {alignment = 16 : i64}
// CHECK: vector.store {{.*}} {alignment = 16 : i64}
func.func @aligned(%x: memref<3x8xf32>, %y: memref<3x8xf32>) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %zero = arith.constant 0.0 : f32
  loop.for %j = %c0 to %c8 step %c4 {
    %part = memref.subview %x[1, %j] [1, 4] [1, 1] : memref<3x8xf32> to memref<4xf32, strided<[1], offset: ?>>
    %v = vector.transfer_read %part[%c0], %zero {in_bounds = [true]} : memref<4xf32, strided<[1], offset: ?>>, vector<4xf32>
    vector.transfer_write %v, %y[%c2, %j] {in_bounds = [true]} : vector<4xf32>, memref<3x8xf32>
  }
  return
}

// The second row starts after 24 bytes, which is enough for two lanes but not for four.
// CHECK-LABEL: func.func @short_rows
// CHECK: vector.transfer_read {{.*}} vector<4xf32>
// CHECK: vector.load {{.*}} {alignment = 8 : i64}
func.func @short_rows(%x: memref<2x6xf32>) -> (vector<4xf32>, vector<2xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %four = vector.transfer_read %x[%c1, %c0], %zero {in_bounds = [true]} : memref<2x6xf32>, vector<4xf32>
  %two = vector.transfer_read %x[%c1, %c0], %zero {in_bounds = [true]} : memref<2x6xf32>, vector<2xf32>
  return %four, %two : vector<4xf32>, vector<2xf32>
}

// A reshape keeps the offset of its source.
// CHECK-LABEL: func.func @shifted
// CHECK: vector.transfer_read
func.func @shifted(%x: memref<9xf32>) -> vector<4xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %rest = memref.subview %x[1] [8] [1] : memref<9xf32> to memref<8xf32, strided<[1], offset: 1>>
  %rows = memref.expand_shape %rest [[0, 1]] output_shape [2, 4]
      : memref<8xf32, strided<[1], offset: 1>> into memref<2x4xf32, strided<[4, 1], offset: 1>>
  %v = vector.transfer_read %rows[%c0, %c0], %zero {in_bounds = [true]} : memref<2x4xf32, strided<[4, 1], offset: 1>>, vector<4xf32>
  return %v : vector<4xf32>
}

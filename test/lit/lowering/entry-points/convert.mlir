// RUN: irkit-opt %s --convert-entry-points --verify-semantics | FileCheck %s

// CHECK-LABEL: func.func @arrays
// CHECK-SAME: (%arg0: memref<4xf32>, %arg1: tensor<4xf32>, %arg2: f32)
// CHECK-SAME: -> (tensor<4xf32>, tensor<f32>, tensor<4xf32>)
// CHECK: memref.cast %arg0
func.func @arrays(%x: memref<4xf32, strided<[?], offset: ?>>, %lanes: vector<4xf32>, %value: f32)
    -> (memref<4xf32, strided<[?], offset: ?>>, f32, vector<4xf32>) {
  return %x, %value, %lanes : memref<4xf32, strided<[?], offset: ?>>, f32, vector<4xf32>
}

// CHECK: func.func @scalars(%arg0: f32) -> f32
func.func @scalars(%value: f32) -> f32 {
  return %value : f32
}

// CHECK: func.func private @inner(%arg0: memref<4xf32>) -> memref<4xf32>
func.func private @inner(%x: memref<4xf32>) -> memref<4xf32> {
  return %x : memref<4xf32>
}

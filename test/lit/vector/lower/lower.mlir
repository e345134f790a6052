// RUN: irkit-opt %s --lower-vectors --verify-semantics | FileCheck %s

// CHECK-LABEL: func.func @outer_product
// CHECK-SAME: -> tensor<4x4xf32>
// CHECK: arith.constant dense<1.0{{.*}}> : tensor<4x4xf32>
// CHECK: vector.transfer_read %arg0{{.*}} vector<4xf32>
// CHECK: linalg.generic
// CHECK-NOT: vector.outerproduct
func.func @outer_product(%x: memref<4xf32>) -> vector<4x4xf32> {
  %ones = arith.constant dense<1.0> : vector<4x4xf32>
  %c0 = arith.constant 0 : index
  %row = vector.load %x[%c0] : memref<4xf32>, vector<4xf32>
  %0 = vector.outerproduct %row, %row, %ones : vector<4xf32>, vector<4xf32>
  return %0 : vector<4x4xf32>
}

// CHECK-LABEL: func.func @masked
// CHECK: vector.step
// CHECK: loop.for
// CHECK: loop.if
// CHECK: memref.store
func.func @masked(%x: memref<3xf32>, %lanes: vector<4xf32>, %n: index) {
  %c1 = arith.constant 1 : index
  %mask = vector.create_mask %n : vector<4xi1>
  vector.mask %mask { vector.transfer_write %lanes, %x[%c1] : vector<4xf32>, memref<3xf32> } : vector<4xi1>
  return
}

// CHECK-LABEL: func.func @one_axis
// CHECK-NEXT: vector.fma
// CHECK-NEXT: vector.extract
// CHECK-NEXT: return
func.func @one_axis(%x: vector<8xf32>) -> f32 {
  %0 = vector.fma %x, %x, %x : vector<8xf32>
  %1 = vector.extract %0[3] : f32 from vector<8xf32>
  return %1 : f32
}

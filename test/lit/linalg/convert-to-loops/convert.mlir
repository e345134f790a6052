// RUN: irkit-opt %s --convert-linalg-to-loops --verify-semantics --verify-diagnostics \
// RUN:   | FileCheck %s --check-prefixes=CHECK,SERIAL
// RUN: irkit-opt %s --convert-linalg-to-parallel-loops --verify-semantics --verify-diagnostics \
// RUN:   | FileCheck %s --check-prefixes=CHECK,PARALLEL

// CHECK-LABEL: func.func @matmul
// SERIAL: loop.for %[[I:[^ ]+]] = %{{.*}} to %c2
// SERIAL: loop.for %[[J:[^ ]+]] = %{{.*}} to %c4
// PARALLEL: loop.parallel (%[[I:[^,]+]], %[[J:[^)]+]]) =
// CHECK: loop.for %[[K:[^ ]+]] = %{{.*}} to %c3
// CHECK-NEXT: memref.load %arg0[%[[I]], %[[K]]]
// CHECK-NEXT: memref.load %arg1[%[[K]], %[[J]]]
// CHECK: memref.store %{{.*}}, %arg2[%[[I]], %[[J]]]
func.func @matmul(%a: memref<2x3xf32>, %b: memref<3x4xf32>, %c: memref<2x4xf32>) {
  linalg.matmul ins(%a, %b : memref<2x3xf32>, memref<3x4xf32>) outs(%c : memref<2x4xf32>)
  return
}

// CHECK-LABEL: func.func @dynamic_positions
// CHECK: %[[SIZE:.*]] = memref.dim %arg0
// SERIAL: loop.for %[[I:[^ ]+]] = %{{.*}} to %[[SIZE]]
// PARALLEL: loop.parallel (%[[I:[^)]+]]) = (%{{.*}}) to (%[[SIZE]])
// CHECK-NEXT: memref.store %[[I]], %arg0[%[[I]]]
func.func @dynamic_positions(%out: memref<?xindex>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%out : memref<?xindex>) {
  ^bb0(%old: index):
    %i = linalg.index 0 : index
    linalg.yield %i : index
  }
  return
}

// CHECK-LABEL: func.func @only_a_reduction
// CHECK-NOT: loop.parallel
// CHECK: loop.for
// CHECK: memref.store %{{.*}}, %arg1[]
func.func @only_a_reduction(%x: memref<5xf32>, %out: memref<f32>) {
  linalg.dot ins(%x, %x : memref<5xf32>, memref<5xf32>) outs(%out : memref<f32>)
  return
}

// CHECK-LABEL: func.func @on_tensors
// CHECK-NEXT: linalg.abs
func.func @on_tensors(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-remark @+1 {{not converted to loops: it is on tensors; bufferize first}}
  %0 = linalg.abs ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

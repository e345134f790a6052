// RUN: irkit-opt %s --gpu-merge-fills --verify-semantics | FileCheck %s

// CHECK-LABEL: func.func @border
// CHECK: %[[TOTAL:.*]] = arith.constant 14 : index
// CHECK: loop.parallel {{.*}} to (%[[TOTAL]])
// CHECK-COUNT-2: memref.store
// CHECK-NOT: linalg.fill
func.func @border(%image: memref<7x8xf32>, %value: f32) {
  %top = memref.subview %image[0, 0] [1, 8] [1, 1] : memref<7x8xf32> to memref<1x8xf32, strided<[8, 1]>>
  linalg.fill ins(%value : f32) outs(%top : memref<1x8xf32, strided<[8, 1]>>)
  %left = memref.subview %image[1, 0] [6, 1] [1, 1] : memref<7x8xf32> to memref<6x1xf32, strided<[8, 1], offset: 8>>
  linalg.fill ins(%value : f32) outs(%left : memref<6x1xf32, strided<[8, 1], offset: 8>>)
  return
}

// With two values, or a reader between the fills, their order matters.
// CHECK-LABEL: func.func @ordered
// CHECK-NOT: loop.parallel
func.func @ordered(%x: memref<4xf32>, %y: memref<4xf32>, %one: f32, %other: f32) {
  linalg.fill ins(%one : f32) outs(%x : memref<4xf32>)
  linalg.fill ins(%other : f32) outs(%y : memref<4xf32>)
  memref.copy %y, %x : memref<4xf32> to memref<4xf32>
  linalg.fill ins(%other : f32) outs(%y : memref<4xf32>)
  return
}

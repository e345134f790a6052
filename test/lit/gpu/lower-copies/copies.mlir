// RUN: irkit-opt %s --gpu-lower-copies --verify-semantics | FileCheck %s

// CHECK-LABEL: func.func @copies
// CHECK-NEXT: gpu.memcpy %arg1, %arg0
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : memref<10x10xf32, strided<[12, 1], offset: 13>>)
// CHECK: loop.forall
// CHECK-NEXT: linalg.generic
// CHECK-NOT: memref.copy
func.func @copies(%x: memref<10x10xf32>, %y: memref<10x10xf32>, %padded: memref<12x12xf32>, %z: memref<10x10xf32>) {
  memref.copy %x, %y : memref<10x10xf32> to memref<10x10xf32>
  %middle = memref.subview %padded[1, 1] [10, 10] [1, 1] : memref<12x12xf32> to memref<10x10xf32, strided<[12, 1], offset: 13>>
  memref.copy %x, %middle : memref<10x10xf32> to memref<10x10xf32, strided<[12, 1], offset: 13>>
  loop.forall (%i) in (1) {
    memref.copy %x, %z : memref<10x10xf32> to memref<10x10xf32>
  }
  return
}

// CHECK: func.func private @copy(%arg0: memref<10x5xf32, strided<[10, 1], offset: ?>>, %arg1: memref<10x5xf32>)
// CHECK-LABEL: func.func @split
// CHECK-COUNT-2: call @copy
func.func @split(%x: memref<10x10xf32>, %y: memref<10x5xf32>, %z: memref<10x5xf32>) {
  %left = memref.subview %x[0, 0] [10, 5] [1, 1] : memref<10x10xf32> to memref<10x5xf32, strided<[10, 1]>>
  %right = memref.subview %x[0, 5] [10, 5] [1, 1] : memref<10x10xf32> to memref<10x5xf32, strided<[10, 1], offset: 5>>
  memref.copy %left, %y : memref<10x5xf32, strided<[10, 1]>> to memref<10x5xf32>
  memref.copy %right, %z : memref<10x5xf32, strided<[10, 1], offset: 5>> to memref<10x5xf32>
  return
}

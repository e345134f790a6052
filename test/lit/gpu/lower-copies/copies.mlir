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

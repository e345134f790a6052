// RUN: irkit-opt %s --gpu-place-temporaries --verify-semantics | FileCheck %s
// RUN: sed 's/alloc(%%size)/alloc(%%tx)/' %s | not irkit-opt --gpu-place-temporaries 2>&1 | FileCheck %s --check-prefix=VARYING

// CHECK: memref.alloc() : memref<24000xi8>
// CHECK: memref.alloc(%{{.*}}) : memref<?xi8>
// CHECK-NEXT: gpu.launch
// CHECK: memref.alloca() {{.*}} : memref<8xf32>
// CHECK: memref.view {{.*}} to memref<1000xf32>
// CHECK: memref.view {{.*}} to memref<?xf32>
// CHECK-NOT: memref.dealloc
// VARYING: error: 'memref.alloc' op in a kernel must have a size that is known at the launch
func.func @temporaries(%x: memref<2x3xf32>, %like: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1) {
    %length = memref.dim %like, %c0 : memref<?xf32>
    %size = arith.addi %length, %c1 : index
    %few = memref.alloc() : memref<8xf32>
    %many = memref.alloc() : memref<1000xf32>
    %some = memref.alloc(%size) : memref<?xf32>
    %0 = memref.load %x[%bx, %tx] : memref<2x3xf32>
    memref.store %0, %few[%c0] : memref<8xf32>
    memref.store %0, %many[%c0] : memref<1000xf32>
    memref.store %0, %some[%c0] : memref<?xf32>
    gpu.barrier
    %1 = memref.load %few[%c0] : memref<8xf32>
    %2 = memref.load %many[%c0] : memref<1000xf32>
    %3 = memref.load %some[%c0] : memref<?xf32>
    %4 = math.fma %1, %2, %3 : f32
    memref.store %4, %x[%bx, %tx] : memref<2x3xf32>
    memref.dealloc %many : memref<1000xf32>
    gpu.terminator
  }
  return
}

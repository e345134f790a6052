// RUN: irkit-opt %s --gpu-serialize-loops --verify-semantics --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func.func @by_size
// CHECK: loop.for
// CHECK: loop.parallel
// CHECK: loop.for
// CHECK: loop.for
// CHECK-NOT: loop.parallel
func.func @by_size(%x: memref<16xf32>, %value: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c16 = arith.constant 16 : index
  loop.parallel (%i) = (%c0) to (%c3) step (%c1) {
    memref.store %value, %x[%i] : memref<16xf32>
  }
  loop.parallel (%i) = (%c0) to (%c16) step (%c1) {
    memref.store %value, %x[%i] : memref<16xf32>
  }
  loop.for %step = %c0 to %c3 step %c1 {
    loop.parallel (%i) = (%c0) to (%c16) step (%c1) {
      memref.store %value, %x[%i] : memref<16xf32>
    }
  }
  return
}

// CHECK-LABEL: func.func @allocates
// CHECK: loop.for
// CHECK-NEXT: memref.alloc
// CHECK-NEXT: loop.parallel
func.func @allocates(%value: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  // expected-remark @+1 {{the host runs this loop in order: it allocates buffers whose sizes it computes}}
  loop.parallel (%i) = (%c0) to (%c8) step (%c1) {
    %row = memref.alloc(%i) : memref<?xf32>
    loop.parallel (%j) = (%c0) to (%i) step (%c1) {
      memref.store %value, %row[%j] : memref<?xf32>
    }
  }
  return
}

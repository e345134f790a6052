// RUN: irkit-opt %s --loop-fuse --verify-semantics --verify-diagnostics | FileCheck %s
// RUN: irkit-opt %s --scf-parallel-loop-fusion --verify-semantics | FileCheck %s

// CHECK: loop.parallel {{.*}} init
// CHECK-NEXT: memref.store
// CHECK-NEXT: memref.load
// CHECK-NEXT: loop.reduce(
// CHECK: loop.parallel
// CHECK-NOT: loop.parallel
func.func @three(%x: memref<8xi32>, %y: memref<8xi32>, %value: i32) -> i32 {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  loop.parallel (%i) = (%c1) to (%c8) step (%c1) {
    memref.store %value, %x[%i] : memref<8xi32>
  }
  %sum = loop.parallel (%i) = (%c1) to (%c8) step (%c1) init (%value) -> i32 {
    %0 = memref.load %x[%i] : memref<8xi32>
    loop.reduce(%0 : i32) {
    ^bb0(%a: i32, %b: i32):
      %1 = arith.addi %a, %b : i32
      loop.reduce.return %1 : i32
    }
  }
  // Reading behind would be safe in a loop that runs in order.
  // expected-remark @+1 {{may touch the same element}}
  loop.parallel (%i) = (%c1) to (%c8) step (%c1) {
    %behind = affine.apply affine_map<(i) -> (i - 1)>(%i)
    %0 = memref.load %x[%behind] : memref<8xi32>
    memref.store %0, %y[%i] : memref<8xi32>
  }
  return %sum : i32
}

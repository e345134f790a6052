// RUN: irkit-opt %s --loop-tile='sizes=2,4' --verify-semantics --verify-diagnostics | FileCheck %s
// RUN: irkit-opt %s --scf-parallel-loop-tiling='parallel-loop-tile-sizes=2,4' \
// RUN:   --verify-semantics --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func.func @double
// CHECK: loop.parallel (%[[I:.*]], %[[J:.*]]) = {{.*}} step (%c2{{.*}}, %c4
// CHECK: affine.min
// CHECK: loop.parallel ({{.*}}) = (%[[I]], %[[J]]) to
func.func @double(%x: memref<6x7xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %c7 = arith.constant 7 : index
  loop.parallel (%i, %j) = (%c0, %c0) to (%c6, %c7) step (%c1, %c1) {
    %0 = memref.load %x[%i, %j] : memref<6x7xf32>
    %1 = arith.addf %0, %0 : f32
    memref.store %1, %x[%i, %j] : memref<6x7xf32>
  }
  return
}

// CHECK-LABEL: func.func @reduction
// CHECK: loop.parallel
// CHECK-NOT: loop.parallel
func.func @reduction(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-remark @+1 {{not tiled: it has reductions}}
  %sum = loop.parallel (%i) = (%c0) to (%n) step (%c1) init (%c0) -> index {
    loop.reduce(%i : index) {
    ^bb0(%a: index, %b: index):
      %0 = arith.addi %a, %b : index
      loop.reduce.return %0 : index
    }
  }
  return %sum : index
}

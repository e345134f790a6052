// RUN: irkit-opt %s --loop-peel --verify-semantics --verify-diagnostics | FileCheck %s
// RUN: irkit-opt %s --scf-for-loop-peeling --verify-semantics | FileCheck %s
// RUN: irkit-opt %s --loop-peel='skip-partial=false' --verify-semantics \
// RUN:   | FileCheck %s --check-prefix=ALL
// RUN: irkit-opt %s --loop-peel='peel-front depth=0' --verify-semantics \
// RUN:   | FileCheck %s --check-prefix=FRONT

// CHECK-LABEL: func.func @sizes
// CHECK: loop.for %{{.*}} = %c0{{.*}} to %[[END:[0-9]+]] step
// CHECK-NOT: affine.min
// CHECK: loop.for %{{.*}} to %arg0 step
// CHECK-NOT: affine.min
// CHECK: return
func.func @sizes(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %result = loop.for %i = %c0 to %n step %c2 iter_args(%so_far = %c0) -> index {
    %size = affine.min affine_map<(i)[n] -> (2, n - i)>(%i)[%n]
    %0 = affine.apply affine_map<(a, b) -> (a * 3 + b)>(%so_far, %size)
    loop.yield %0 : index
  }
  return %result : index
}

// CHECK-LABEL: func.func @nested
// CHECK-COUNT-5: loop.for
// CHECK-NOT: loop.for
// CHECK: return
// ALL-LABEL: func.func @nested
// ALL-COUNT-6: loop.for
func.func @nested(%x: memref<7x7xf32>, %value: f32) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c7 = arith.constant 7 : index
  loop.for %i = %c0 to %c7 step %c3 {
    loop.for %j = %c0 to %c7 step %c3 {
      memref.store %value, %x[%i, %j] : memref<7x7xf32>
    }
  }
  return
}

// FRONT-LABEL: func.func @whole
// FRONT: loop.for %{{.*}} = %c0{{.*}} to %c4
// FRONT: loop.for %{{.*}} = %c4{{.*}} to %c8
func.func @whole(%x: memref<8xf32>, %value: f32) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  // expected-remark @+1 {{not peeled: all of its steps are whole}}
  loop.for %i = %c0 to %c8 step %c4 {
    memref.store %value, %x[%i] : memref<8xf32>
  }
  return
}

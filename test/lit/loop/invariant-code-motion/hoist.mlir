// RUN: irkit-opt %s --loop-invariant-code-motion --verify-semantics --verify-diagnostics \
// RUN:   | FileCheck %s

// CHECK-LABEL: func.func @scale
// CHECK: memref.load %arg0[%c0]
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: loop.for
// CHECK-NEXT: memref.store
func.func @scale(%x: memref<8xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  loop.for %i = %c1 to %c8 step %c1 {
    %first = memref.load %x[%c0] : memref<8xf32>
    %square = arith.mulf %first, %first : f32
    memref.store %square, %x[%i] : memref<8xf32>
  }
  return
}

// CHECK-LABEL: func.func @overwritten
// CHECK: loop.for
// CHECK-NEXT: memref.load
func.func @overwritten(%x: memref<8xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  loop.for %i = %c0 to %c8 step %c1 {
    // expected-remark @+1 {{may touch the same element}}
    %second = memref.load %x[%c1] : memref<8xf32>
    %square = arith.mulf %second, %second : f32
    memref.store %square, %x[%i] : memref<8xf32>
  }
  return
}

// CHECK-LABEL: func.func @might_not_run
// CHECK: loop.for
// CHECK-NEXT: memref.load
// CHECK-NEXT: arith.divui
func.func @might_not_run(%x: memref<?xindex>, %y: memref<?xindex>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  loop.for %i = %c0 to %n step %c1 {
    // expected-remark @+1 {{the loop might not run}}
    %first = memref.load %x[%c0] : memref<?xindex>
    %quotient = arith.divui %c1, %n : index
    %sum = arith.addi %first, %quotient : index
    memref.store %sum, %y[%i] : memref<?xindex>
  }
  return
}

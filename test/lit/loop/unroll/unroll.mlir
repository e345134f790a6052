// RUN: irkit-opt %s --loop-unroll='factor=2' --verify-semantics | FileCheck %s
// RUN: irkit-opt %s --loop-unroll=full --verify-semantics --verify-diagnostics \
// RUN:   | FileCheck %s --check-prefix=FULL
// RUN: not irkit-opt %s --loop-unroll='factor=0' 2>&1 | FileCheck %s --check-prefix=ZERO

// ZERO: error: the 'factor' of 'loop-unroll' must be positive

// CHECK-LABEL: func.func @remainder
// CHECK: %[[MOST:.*]] = loop.for {{.*}} to %c9{{.*}} step %c4
// CHECK-COUNT-2: arith.subf
// CHECK: loop.for %{{.*}} = %c9{{.*}} to %c10{{.*}} iter_args(%{{.*}} = %[[MOST]])
// FULL-LABEL: func.func @remainder
// FULL-NOT: loop.for
// FULL-COUNT-5: arith.subf
// FULL-NEXT: return
func.func @remainder(%x: memref<10xf32>, %start: f32) -> f32 {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c10 = arith.constant 10 : index
  %result = loop.for %i = %c1 to %c10 step %c2 iter_args(%so_far = %start) -> f32 {
    %0 = memref.load %x[%i] : memref<10xf32>
    %1 = arith.subf %0, %so_far : f32
    loop.yield %1 : f32
  }
  return %result : f32
}

// CHECK-LABEL: func.func @dynamic
// CHECK: loop.for
// CHECK-COUNT-2: arith.subi
// CHECK: loop.for {{.*}} : i32
// FULL-LABEL: func.func @dynamic
// FULL: loop.for
func.func @dynamic(%lower: i32, %upper: i32, %bits: i32) -> i32 {
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %low_bits = arith.andi %bits, %three : i32
  %step = arith.addi %low_bits, %one : i32
  // expected-remark @+1 {{not unrolled: the number of its iterations is not known}}
  %result = loop.for %i = %lower to %upper step %step iter_args(%so_far = %one) -> i32 : i32 {
    %0 = arith.subi %i, %so_far : i32
    loop.yield %0 : i32
  }
  return %result : i32
}

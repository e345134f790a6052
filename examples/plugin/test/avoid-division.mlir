// RUN: irkit-opt %s %load --avoid-division --verify-semantics --verify-diagnostics | FileCheck %s
// RUN: irkit-opt %s %load --avoid-division=inexact | FileCheck %s --check-prefix=INEXACT

// CHECK: %[[QUARTER:.*]] = arith.constant 2.500000e-01
// CHECK: arith.mulf %{{.*}}, %[[QUARTER]]
// CHECK: arith.divf

// INEXACT-NOT: arith.divf
func.func @main(%x: f32) -> (f32, f32) {
  %four = arith.constant 4.0 : f32
  %three = arith.constant 3.0 : f32
  %a = arith.divf %x, %four : f32
  // expected-remark @below {{3 has no exact reciprocal}}
  %b = arith.divf %x, %three : f32
  return %a, %b : f32, f32
}

// RUN: irkit-opt %s --canonicalize --verify-semantics | FileCheck %s

// CHECK-LABEL: func.func @short_loops
// CHECK-SAME: (%[[X:.*]]: f32, %{{.*}}: index)
// CHECK-NEXT: %[[ONCE:.*]] = arith.mulf %[[X]], %[[X]]
// CHECK-NEXT: return %[[X]], %[[ONCE]]
func.func @short_loops(%x: f32, %n: index) -> (f32, f32) {
  %c4 = arith.constant 4 : index
  %never = loop.for %i = %n to %n step %c4 iter_args(%a = %x) -> (f32) {
    %b = arith.addf %a, %a : f32
    loop.yield %b : f32
  }
  %end = affine.apply affine_map<(d0) -> (d0 + 3)>(%n)
  %once = loop.for %i = %n to %end step %c4 iter_args(%a = %x) -> (f32) {
    %b = arith.mulf %a, %a : f32
    loop.yield %b : f32
  }
  return %never, %once : f32, f32
}

// CHECK-LABEL: func.func @two_trips_stay
// CHECK-SAME: (%[[X:.*]]: f32, %[[Y:.*]]: f32)
// CHECK: %[[R:.*]] = loop.for {{.*}} iter_args(%[[A:[a-z0-9_]*]] = %[[Y]]) -> (f32)
// CHECK-NEXT: arith.mulf %[[A]], %[[X]]
// CHECK: return %[[X]], %[[R]]
func.func @two_trips_stay(%x: f32, %y: f32) -> (f32, f32) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %r:2 = loop.for %i = %c0 to %c5 step %c4 iter_args(%same = %x, %a = %y) -> (f32, f32) {
    %b = arith.mulf %a, %same : f32
    loop.yield %same, %b : f32, f32
  }
  return %r#0, %r#1 : f32, f32
}

// CHECK-LABEL: func.func @known_condition
// CHECK-NEXT: %[[R:.*]] = arith.negf
// CHECK-NEXT: return %[[R]]
func.func @known_condition(%x: f32, %buffer: memref<f32>) -> f32 {
  %false = arith.constant false
  loop.if %false {
    memref.store %x, %buffer[] : memref<f32>
  }
  %r = loop.if %false -> f32 {
    loop.yield %x : f32
  } else {
    %y = arith.negf %x : f32
    loop.yield %y : f32
  }
  return %r : f32
}

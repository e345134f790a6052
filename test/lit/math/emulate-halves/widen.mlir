// RUN: irkit-opt %s --arith-emulate-unsupported-floats --verify-semantics | FileCheck %s

// CHECK-LABEL: func.func @rounded_after_each_op
// CHECK: %[[WIDE:.*]] = arith.addf {{.*}} : f32
// CHECK-NEXT: %[[SUM:.*]] = arith.truncf %[[WIDE]] : f32 to f16
// CHECK-NEXT: arith.extf %[[SUM]]
// CHECK: arith.mulf {{.*}} : f32
func.func @rounded_after_each_op(%a: f16, %b: f16) -> f16 {
  %0 = arith.addf %a, %b : f16
  %1 = arith.mulf %0, %b : f16
  return %1 : f16
}

// CHECK-LABEL: func.func @comparison
// CHECK: arith.cmpf olt, {{.*}} : vector<4xf32>
// CHECK-NEXT: return
func.func @comparison(%a: vector<4xbf16>, %b: vector<4xbf16>) -> vector<4xi1> {
  %0 = arith.cmpf olt, %a, %b : vector<4xbf16>
  return %0 : vector<4xi1>
}

// CHECK-LABEL: func.func @doubles_stay
// CHECK-NEXT: arith.addf %arg0, %arg0 : f64
func.func @doubles_stay(%a: f64) -> f64 {
  %0 = arith.addf %a, %a : f64
  return %0 : f64
}

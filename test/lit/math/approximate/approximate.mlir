// RUN: irkit-opt %s --approximate-math --verify-semantics | FileCheck %s

// CHECK-LABEL: @exp
// CHECK-NOT: math.exp
// CHECK: math.fma {{.*}} : vector<8xf32>
// CHECK: arith.shli {{.*}} : vector<8xi32>
// CHECK: arith.select
// CHECK-NOT: math.exp
func.func @exp(%x: vector<8xf32>) -> vector<8xf32> {
  %y = math.exp %x : vector<8xf32>
  return %y : vector<8xf32>
}

// CHECK-LABEL: @scalars
// CHECK-NOT: math.{{(expm1|log|tanh|erf|rsqrt)}}
func.func @scalars(%x: f32) -> (f32, f32, f32, f32, f32, f32, f32) {
  %size = math.absf %x : f32
  %0 = math.expm1 %x : f32
  %1 = math.log %size : f32
  %2 = math.log1p %size : f32
  %3 = math.tanh %x : f32
  %4 = math.erf %x : f32
  %5 = math.erfc %x : f32
  %6 = math.rsqrt %size : f32
  return %0, %1, %2, %3, %4, %5, %6 : f32, f32, f32, f32, f32, f32, f32
}

// CHECK-LABEL: @left_for_libm
// CHECK-NEXT: math.exp %{{.*}} : f64
// CHECK-NEXT: math.sin %{{.*}} : f32
func.func @left_for_libm(%x: f64, %y: f32) -> (f64, f32) {
  %0 = math.exp %x : f64
  %1 = math.sin %y : f32
  return %0, %1 : f64, f32
}

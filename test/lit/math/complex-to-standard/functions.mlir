// RUN: irkit-opt %s --convert-complex-to-standard --canonicalize --verify-semantics | FileCheck %s

!z = complex<f64>

// Nothing is put together in between.
// CHECK-LABEL: @chain
// CHECK-NOT: complex.create
// CHECK-COUNT-4: arith.mulf
// CHECK-NOT: complex.{{add|mul|constant}}
// CHECK: %[[RESULT:.*]] = complex.create
// CHECK-NEXT: return %[[RESULT]]
func.func @chain(%a: complex<f32>, %b: complex<f32>) -> complex<f32> {
  %c = complex.constant [2.0 : f32, -1.0 : f32] : complex<f32>
  %0 = complex.mul %a, %b : complex<f32>
  %1 = complex.add %0, %c : complex<f32>
  return %1 : complex<f32>
}

// CHECK-LABEL: @rejoined
// CHECK-NEXT: return %arg0
func.func @rejoined(%z: complex<f32>) -> complex<f32> {
  %re = complex.re %z : complex<f32>
  %im = complex.im %z : complex<f32>
  %same = complex.create %re, %im : complex<f32>
  return %same : complex<f32>
}

// CHECK-LABEL: @every_function
// CHECK-NOT: complex.{{[^cir]|co|rs}}
func.func @every_function(%a: !z, %b: !z)
    -> (!z, !z, !z, !z, !z, !z, !z, !z, !z, !z, !z, !z, !z, !z, !z, !z, !z, f64, f64, i1, i1) {
  %0 = complex.neg %a : !z
  %1 = complex.conj %a : !z
  %2 = complex.sign %a : !z
  %3 = complex.sqrt %a : !z
  %4 = complex.rsqrt %a : !z
  %5 = complex.exp %a : !z
  %6 = complex.expm1 %a : !z
  %7 = complex.log %a : !z
  %8 = complex.log1p %a : !z
  %9 = complex.sin %a : !z
  %10 = complex.cos %a : !z
  %11 = complex.tan %a : !z
  %12 = complex.tanh %a : !z
  %13 = complex.sub %a, %b : !z
  %14 = complex.div %a, %b : !z
  %15 = complex.pow %a, %b : !z
  %16 = complex.atan2 %a, %b : !z
  %17 = complex.abs %a : !z
  %18 = complex.angle %a : !z
  %19 = complex.eq %a, %b : !z
  %20 = complex.neq %a, %b : !z
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20
    : !z, !z, !z, !z, !z, !z, !z, !z, !z, !z, !z, !z, !z, !z, !z, !z, !z, f64, f64, i1, i1
}

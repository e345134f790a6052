// RUN: irkit-opt %s --convert-complex-to-standard --canonicalize --verify-semantics | FileCheck %s

// The sum is never put together.
// CHECK-LABEL: func.func @negated_sum
// CHECK: %[[RE:.*]] = arith.addf
// CHECK-NEXT: %[[IM:.*]] = arith.addf
// CHECK-NEXT: arith.negf %[[RE]]
// CHECK-NEXT: arith.negf %[[IM]]
// CHECK-NEXT: complex.create
func.func @negated_sum(%a: complex<f32>, %b: complex<f32>) -> complex<f32> {
  %0 = complex.add %a, %b : complex<f32>
  %1 = complex.neg %0 : complex<f32>
  return %1 : complex<f32>
}

// CHECK-LABEL: func.func @named_op_stays
// CHECK-NEXT: linalg.add
func.func @named_op_stays(%x: tensor<2xcomplex<f32>>) -> tensor<2xcomplex<f32>> {
  %0 = linalg.add ins(%x, %x : tensor<2xcomplex<f32>>, tensor<2xcomplex<f32>>) outs(%x : tensor<2xcomplex<f32>>) -> tensor<2xcomplex<f32>>
  return %0 : tensor<2xcomplex<f32>>
}

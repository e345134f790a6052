// RUN: irkit-opt %s --canonicalize --verify-semantics --split-input-file | FileCheck %s

// CHECK: affine_map<(d0) -> (d0 * 8 + 7)>
// CHECK: affine.apply
// CHECK-NEXT: return
func.func @compose(%i: index) -> index {
  %c3 = arith.constant 3 : index
  %a = affine.apply affine_map<(d0) -> (d0 * 2 + 1)>(%i)
  %b = affine.apply affine_map<(d0)[s0] -> (d0 * 4 + s0)>(%a)[%c3]
  return %b : index
}

// -----

// CHECK: affine_map<(d0) -> (d0 + 1, 8)>
// CHECK: affine.min
func.func @dominated_results(%i: index) -> index {
  %r = affine.min affine_map<(d0) -> (d0 + 4, 16, d0 + 1, 8)>(%i)
  return %r : index
}

// -----

// CHECK-LABEL: func.func @maximum_is_known
// CHECK-SAME: (%[[I:.*]]: index)
// CHECK-NEXT: return %[[I]]
func.func @maximum_is_known(%i: index) -> index {
  %less = affine.apply affine_map<(d0) -> (d0 - 2)>(%i)
  %r = affine.max affine_map<(d0, d1) -> (d0, d1)>(%less, %i)
  return %r : index
}

// As a dimension, the divisor would make a map that does not parse.
// CHECK-LABEL: func.func private @symbolic_divisor
// CHECK: affine.apply #{{.*}}(%{{.*}})[%arg1]
func.func private @symbolic_divisor(%i: index, %n: index) -> index {
  %next = affine.apply affine_map<(i) -> (i + 1)>(%i)
  %0 = affine.apply affine_map<(i)[n] -> (i mod n)>(%next)[%n]
  return %0 : index
}

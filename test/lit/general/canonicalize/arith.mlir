// RUN: irkit-opt %s --canonicalize --verify-semantics | FileCheck %s

// CHECK-LABEL: func.func @integer_identities
// CHECK-SAME: (%[[X:.*]]: i32, %{{.*}}: i32)
// CHECK-NEXT: %[[ZERO:.*]] = arith.constant 0 : i32
// CHECK-NEXT: return %[[X]], %[[ZERO]], %[[X]]
func.func @integer_identities(%x: i32, %y: i32) -> (i32, i32, i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %a = arith.addi %zero, %x : i32
  %b = arith.muli %one, %a : i32
  %c = arith.ori %b, %x : i32
  %d = arith.subi %c, %x : i32
  %sum = arith.addi %x, %y : i32
  %back = arith.subi %sum, %y : i32
  return %c, %d, %back : i32, i32, i32
}

// CHECK-LABEL: func.func @merged_constants_wrap
// CHECK-NEXT: %[[C:.*]] = arith.constant -56 : i8
// CHECK-NEXT: %[[R:.*]] = arith.addi %{{.*}}, %[[C]]
// CHECK-NEXT: return %[[R]]
func.func @merged_constants_wrap(%x: i8) -> i8 {
  %c = arith.constant 100 : i8
  %a = arith.addi %x, %c : i8
  %b = arith.addi %c, %a : i8
  return %b : i8
}

// CHECK-LABEL: func.func @exact_float_identities
// CHECK-SAME: (%[[X:.*]]: f32)
// CHECK-NEXT: return %[[X]]
func.func @exact_float_identities(%x: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %minus_zero = arith.constant -0.0 : f32
  %a = arith.mulf %x, %one : f32
  %b = arith.addf %a, %minus_zero : f32
  %c = arith.negf %b : f32
  %d = arith.negf %c : f32
  %wide = arith.extf %d : f32 to f64
  %e = arith.truncf %wide : f64 to f32
  return %e : f32
}

// None of these is an identity for every float.
// CHECK-LABEL: func.func @inexact_float_identities
// CHECK: arith.addf
// CHECK: arith.mulf
// CHECK: arith.subf
// CHECK: arith.truncf
// CHECK: arith.extf
func.func @inexact_float_identities(%x: f32) -> (f32, f32, f32, f32) {
  %zero = arith.constant 0.0 : f32
  %a = arith.addf %x, %zero : f32
  %b = arith.mulf %x, %zero : f32
  %c = arith.subf %x, %x : f32
  %narrow = arith.truncf %x : f32 to f16
  %d = arith.extf %narrow : f16 to f32
  return %a, %b, %c, %d : f32, f32, f32, f32
}

// CHECK-LABEL: func.func @select
// CHECK-SAME: (%[[X:.*]]: i32, %{{.*}}: i32)
// CHECK-NEXT: return %[[X]]
func.func @select(%x: i32, %y: i32) -> i32 {
  %same = arith.cmpi sle, %y, %y : i32
  cf.assert %same, "y is itself"
  %r = arith.select %same, %x, %y : i32
  return %r : i32
}

// CHECK-LABEL: func.func @constants_are_hoisted_and_merged
// CHECK-NEXT: %[[THREE:.*]] = arith.constant 3 : i32
// CHECK-NEXT: %[[FIVE:.*]] = arith.constant 5 : i32
// CHECK-NOT: arith.constant
// CHECK: arith.xori %{{.*}}, %[[THREE]]
// CHECK: loop.yield %[[FIVE]]
// CHECK: arith.subi %[[THREE]]
func.func @constants_are_hoisted_and_merged(%c: i1, %x: i32) -> i32 {
  %r = loop.if %c -> i32 {
    %three = arith.constant 3 : i32
    %y = arith.xori %x, %three : i32
    loop.yield %y : i32
  } else {
    %five = arith.constant 5 : i32
    loop.yield %five : i32
  }
  %three = arith.constant 3 : i32
  %s = arith.subi %three, %r : i32
  return %s : i32
}

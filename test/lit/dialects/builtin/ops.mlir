// RUN: irkit-opt %s --verify-roundtrip | FileCheck %s

// CHECK: module @outer attributes {irkit.note} {
module @outer attributes {irkit.note} {
  // CHECK-NEXT: module {
  // CHECK-NEXT: }
  builtin.module {}
  // CHECK: %0 = unrealized_conversion_cast to i32
  // CHECK: %1:2 = unrealized_conversion_cast %0 : i32 to i16, i16
  %0 = unrealized_conversion_cast to i32
  %1:2 = builtin.unrealized_conversion_cast %0 : i32 to i16, i16
}

// RUN: irkit-opt %s --convert-complex-to-standard --verify-diagnostics
// RUN: not irkit-run %s --target=interpreter 2>&1 | FileCheck %s

// CHECK: complex numbers with parts of int32 are not supported
func.func @main() -> complex<i32> {
  // expected-error @below {{cannot be lowered, because its parts are integers}}
  %0 = complex.constant [1 : i32, 2 : i32] : complex<i32>
  return %0 : complex<i32>
}

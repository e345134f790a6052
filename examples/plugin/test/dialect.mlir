// RUN: irkit-opt %s %load --verify-roundtrip --canonicalize --verify-semantics | FileCheck %s
// RUN: irkit-opt %s %load --convert-signal-to-linalg --verify-semantics | FileCheck %s --check-prefix=LINALG
// RUN: irkit-opt %s %load --lower-to-c --verify-semantics | irkit-translate --mlir-to-c | FileCheck %s --check-prefix=C
// RUN: irkit-translate %s %load --mlir-to-census | FileCheck %s --check-prefix=CENSUS

// CHECK: (%[[X:.*]]: tensor<8xf32>)
// CHECK-NEXT: arith.constant dense<[3.000000e+00, 6.000000e+00]>
// CHECK-NEXT: signal.moving_sum %[[X]] over 3 : tensor<8xf32> -> tensor<6xf32>

// LINALG: affine_map<(d0, d1) -> (d0 + d1)>
// LINALG-NOT: signal.

// C: #include

// CENSUS: 3 signal.moving_sum
func.func @main(%x: tensor<8xf32>) -> (tensor<6xf32>, tensor<2xf32>) {
  %known = arith.constant dense<[1.0, 2.0, 4.0]> : tensor<3xf32>
  %folded = signal.moving_sum %known over 2 : tensor<3xf32> -> tensor<2xf32>
  %same = signal.moving_sum %x over 1 : tensor<8xf32> -> tensor<8xf32>
  %sums = signal.moving_sum %same over 3 : tensor<8xf32> -> tensor<6xf32>
  return %sums, %folded : tensor<6xf32>, tensor<2xf32>
}

// RUN: irkit-opt %s --allow-unregistered-dialect --verify-roundtrip --cse --canonicalize | FileCheck %s
// CHECK: "other.op"
// CHECK-NEXT: arith.constant 1 : i32
// CHECK: "other.use"

// RUN: not irkit-opt %s 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: printing.mlir:{{[0-9]+}}:{{[0-9]+}}: error:

// RUN: irkit-opt %s --allow-unregistered-dialect --mlir-print-op-generic --mlir-print-debuginfo \
// RUN:   --mlir-elide-elementsattrs-if-larger=2 | FileCheck %s --check-prefix=STYLE
// STYLE: "arith.constant"() <{value = dense_resource<__elided__> : tensor<3xi32>}> {{.*}} loc(

func.func @main() -> (tensor<3xi32>, i32) {
  %t = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %outside = arith.constant 1 : i32
  // Its region may be isolated, so no value is moved in or out.
  "other.op"() ({
    %inside = arith.constant 1 : i32
    "other.use"(%inside) : (i32) -> ()
  }) : () -> ()
  return %t, %outside : tensor<3xi32>, i32
}

// RUN: irkit-opt %s --verify-roundtrip --allow-unregistered-dialect | FileCheck %s

module attributes {
  // CHECK: test.booleans = dense<[true, false]> : vector<2xi1>
  test.booleans = dense<[true, 0]> : vector<2xi1>,
  // CHECK: test.complex = dense<[(1,2), (3,-4)]> : tensor<2xcomplex<i8>>
  test.complex = dense<[(1, 2), (3, -4)]> : tensor<2xcomplex<i8>>,
  // CHECK: test.empty = dense<> : tensor<2x0xf32>
  test.empty = dense<> : tensor<2x0xf32>,
  // CHECK: test.hex = dense<[1.000000e+00, 2.000000e+00]> : tensor<2xf32>
  test.hex = dense<"0x0000803F00000040"> : tensor<2xf32>,
  // CHECK: test.hex_bits = dense<[true, false, true]> : tensor<3xi1>
  test.hex_bits = dense<"0x05"> : tensor<3xi1>,
  // CHECK: test.hex_narrow = dense<[1, -1]> : tensor<2xi24>
  test.hex_narrow = dense<"0x010000FFFFFF"> : tensor<2xi24>,
  // CHECK: test.huge_splat = dense<0.000000e+00> : tensor<1000000x1000000x1000000xf32>
  test.huge_splat = dense<0.0> : tensor<1000000x1000000x1000000xf32>,
  // CHECK: test.nested = dense<{{\[\[}}1, 2], [3, 255]]> : tensor<2x2xui8>
  test.nested = dense<[[1, 2], [3, 255]]> : tensor<2x2xui8>,
  // CHECK: test.resource = dense_resource<weights> : tensor<2xi16>
  test.resource = dense_resource<weights> : tensor<2xi16>,
  // CHECK: test.resource_again = dense_resource<weights> : tensor<4xi8>
  test.resource_again = dense_resource<weights> : tensor<4xi8>,
  // CHECK: test.sparse = sparse<{{\[\[}}0, 1]], [5]> : tensor<2x2xi32>
  test.sparse = sparse<[[0, 1]], [5]> : tensor<2x2xi32>,
  // CHECK: test.strings = dense<["a>", "b"]> : tensor<2x!other.string>
  test.strings = dense<["a>", "b"]> : tensor<2x!other.string>
} {}

// CHECK: weights: "0x0200000001000200"
// CHECK-NOT: unused
{-#
  dialect_resources: {
    builtin: {
      weights: "0x0200000001000200",
      unused: "0x0100000000"
    }
  }
#-}

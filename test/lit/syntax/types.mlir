// RUN: irkit-opt %s --verify-roundtrip --allow-unregistered-dialect | FileCheck %s

!row = vector<4xf32>

module attributes {
  // CHECK: test.alias = tensor<2xvector<4xf32>>
  test.alias = tensor<2x!row>,
  // CHECK: test.complex = complex<f64>
  test.complex = complex<f64>,
  // CHECK: test.encoded = tensor<0x?xf32, "packed">
  test.encoded = tensor<0x? x f32, "packed">,
  // CHECK: test.floats = tuple<f4E2M1FN, f8E4M3FN, bf16, tf32, f80, f128>
  test.floats = tuple<f4E2M1FN, f8E4M3FN, bf16, tf32, f80, f128>,
  // CHECK: test.function = (i1, index) -> (() -> none)
  test.function = (i1, index) -> (() -> none),
  // CHECK: test.identity_layout = memref<2x2xf32>
  test.identity_layout = memref<2x2xf32, affine_map<(i, j) -> (i, j)>, 0>,
  // CHECK: test.integers = tuple<i0, si7, ui128>
  test.integers = tuple<i0, si7, ui128>,
  // CHECK: test.opaque = !other.box<vector<4xf32>, "a>b", (i1) -> <i2>>
  test.opaque = !other.box<vector<4xf32>, "a>b", (i1) -> <i2>>,
  // CHECK: test.scalable = vector<2x[4]xi1>
  test.scalable = vector<2x[4]xi1>,
  // CHECK: test.strided = memref<?x4xf32, strided<[?, -1], offset: ?>, 3>
  test.strided = memref<?x4xf32, strided<[?, -1], offset: ?>, 3>,
  // CHECK: test.unranked = tuple<tensor<*xf32>, memref<*xf32, 1>>
  test.unranked = tuple<tensor<*xf32>, memref<*xf32, 1>>,
  // CHECK: test.zero_rank = tuple<tensor<f32>, vector<f32>, memref<f32>>
  test.zero_rank = tuple<tensor<f32>, vector<f32>, memref<f32>>
} {}

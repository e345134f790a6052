// RUN: irkit-opt %s --verify-roundtrip --allow-unregistered-dialect | FileCheck %s

module attributes {
  // CHECK: test.array = [1, 2 : i32, true, unit, f32]
  test.array = [1, 2 : i32, true, unit, f32],
  // CHECK: test.dense_array = [array<i1: true>, array<f32: -0.000000e+00, 0x7F800000>, array<i8>]
  test.dense_array = [array<i1: true>, array<f32: -0.0, 0x7F800000>, array<i8>],
  // CHECK: test.dictionary = {"not bare" = -16 : i64, z}
  test.dictionary = {z, "not bare" = -0x10},
  // CHECK: test.distinct = distinct[0]<42 : i32>
  test.distinct = distinct[0]<42 : i32>,
  // CHECK: test.float_exact = 1.234567891e-01 : f64
  test.float_exact = 0.1234567891 : f64,
  // CHECK: test.float_nan = 0x7FC00001 : f32
  test.float_nan = 0x7FC00001 : f32,
  // CHECK: test.float_tiny = 3.125000e-01 : f8E5M2
  test.float_tiny = 0.3 : f8E5M2,
  // CHECK: test.opaque = #other.value<[1, {a}]> : i32
  test.opaque = #other.value<[1, {a}]> : i32,
  // CHECK: test.string = "tab\09\22\C3\A9\22"
  test.string = "tab\t\"é\"",
  // CHECK: test.symbol = @outer::@"inner name"
  test.symbol = @outer::@"inner name",
  // CHECK: test.wide = 340282366920938463463374607431768211455 : ui128
  test.wide = 340282366920938463463374607431768211455 : ui128
} {}

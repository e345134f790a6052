// RUN: irkit-opt %s --time-kernels --verify-semantics | FileCheck %s

// CHECK: @dense{{.*}} irkit.timed = {data_bytes = 192 : i64, operations = 128 : i64, weight_bytes = 64 : i64}
func.func @dense(%x: tensor<4x8xf32>, %w: tensor<8x2xf32> {irkit.constant}, %bias: tensor<4x2xf32>)
    -> tensor<4x2xf32> attributes {irkit.kernel} {
  %0 = linalg.matmul ins(%x, %w : tensor<4x8xf32>, tensor<8x2xf32>)
                     outs(%bias : tensor<4x2xf32>) -> tensor<4x2xf32>
  return %0 : tensor<4x2xf32>
}

// Only the row is read.
// CHECK: @row{{.*}} irkit.timed = {data_bytes = 64 : i64, operations = 0 : i64, weight_bytes = 0 : i64}
func.func @row(%x: tensor<100x8xf32>) -> tensor<1x8xf32> attributes {irkit.kernel} {
  %0 = tensor.extract_slice %x[3, 0] [1, 8] [1, 1] : tensor<100x8xf32> to tensor<1x8xf32>
  return %0 : tensor<1x8xf32>
}

// CHECK: @dynamic{{.*}} irkit.timed = {weight_bytes = 0 : i64}
func.func @dynamic(%x: tensor<?xf32>) -> tensor<?xf32> attributes {irkit.kernel} {
  %0 = linalg.exp ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK: @no_kernel
// CHECK-NOT: irkit.timed
func.func @no_kernel(%x: f32) -> f32 {
  %0 = math.sin %x : f32
  return %0 : f32
}

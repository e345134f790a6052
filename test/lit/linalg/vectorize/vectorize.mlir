// RUN: irkit-opt %s --linalg-vectorize --verify-semantics --verify-diagnostics | FileCheck %s

module attributes {irkit.target = {isa = "avx2"}} {

// CHECK-LABEL: func.func @lanes_of_the_target
// CHECK: math.absf %{{.*}} : vector<8xf32>
// CHECK: math.absf %{{.*}} : vector<3xf32>
// CHECK-COUNT-2: vector.transfer_write
func.func @lanes_of_the_target(%x: memref<11xf32>, %out: memref<11xf32>) {
  linalg.abs ins(%x : memref<11xf32>) outs(%out : memref<11xf32>)
  return
}

// The rows share one read of %b, and the epilogue works on the accumulators.
// CHECK-LABEL: func.func @product_with_epilogue
// CHECK-NOT: linalg.fill
// CHECK: %[[ROWS:.*]]:2 = loop.for {{.*}} -> (vector<8xf32>, vector<8xf32>)
// CHECK: %[[LINE:.*]] = vector.transfer_read %arg1
// CHECK-COUNT-2: vector.fma %{{.*}}, %[[LINE]],
// CHECK-NOT: vector.transfer
// CHECK: math.absf %[[ROWS]]#0
// CHECK: math.absf %[[ROWS]]#1
func.func @product_with_epilogue(%a: tensor<2x5xf32>, %b: tensor<5x8xf32>) -> tensor<2x8xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<2x8xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<2x8xf32>) -> tensor<2x8xf32>
  %0 = linalg.matmul {irkit.schedule = {lanes = 8, lane_loop = 1}}
      ins(%a, %b : tensor<2x5xf32>, tensor<5x8xf32>) outs(%zeros : tensor<2x8xf32>) -> tensor<2x8xf32>
  %1 = linalg.abs {irkit.schedule = {lanes = 8, lane_loop = 1}}
      ins(%0 : tensor<2x8xf32>) outs(%empty : tensor<2x8xf32>) -> tensor<2x8xf32>
  return %1 : tensor<2x8xf32>
}

// CHECK-LABEL: func.func @lanes_along_a_dynamic_reduction
// CHECK: vector.fma {{.*}} : vector<4xf32>
// CHECK: math.fma {{.*}} : f32
// CHECK: vector.reduction <add>
func.func @lanes_along_a_dynamic_reduction(%x: tensor<?xf32>, %out: tensor<f32>) -> tensor<f32> {
  %0 = linalg.dot {irkit.schedule = {lanes = 4, unroll = [4]}}
      ins(%x, %x : tensor<?xf32>, tensor<?xf32>) outs(%out : tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: func.func @one_lane_unrolls
// CHECK-COUNT-3: math.absf %{{.*}} : f32
func.func @one_lane_unrolls(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = linalg.abs {irkit.schedule = {lanes = 1}} ins(%x : tensor<3xf32>) outs(%x : tensor<3xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: func.func @dynamic
// CHECK-NEXT: linalg.abs
func.func @dynamic(%x: tensor<?xf32>) -> tensor<?xf32> {
  // expected-remark @+1 {{not vectorized: a parallel loop has no static size}}
  %0 = linalg.abs ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: func.func @too_large
// CHECK-NEXT: linalg.abs
func.func @too_large(%x: tensor<2048xf32>) -> tensor<2048xf32> {
  // expected-remark @+1 {{not vectorized: it is too large to unroll}}
  %0 = linalg.abs ins(%x : tensor<2048xf32>) outs(%x : tensor<2048xf32>) -> tensor<2048xf32>
  return %0 : tensor<2048xf32>
}

// CHECK-LABEL: func.func @alternating_sum
// CHECK-NEXT: linalg.reduce
func.func @alternating_sum(%x: tensor<16xf32>, %out: tensor<f32>) -> tensor<f32> {
  // expected-remark @+1 {{not vectorized: its reduction cannot be reordered}}
  %0 = linalg.reduce ins(%x : tensor<16xf32>) outs(%out : tensor<f32>) dimensions = [0]
    (%element: f32, %so_far: f32) {
      %1 = arith.subf %element, %so_far : f32
      linalg.yield %1 : f32
    }
  return %0 : tensor<f32>
}

// CHECK-LABEL: func.func @diagonal
// CHECK-NEXT: linalg.generic
func.func @diagonal(%x: memref<8x8xf32>, %out: memref<8xf32>) {
  // expected-remark @+1 {{not vectorized: an operand is not read along one axis}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : memref<8x8xf32>) outs(%out : memref<8xf32>) {
  ^bb0(%element: f32, %old: f32):
    linalg.yield %element : f32
  }
  return
}

}

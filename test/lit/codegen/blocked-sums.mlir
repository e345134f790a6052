// RUN: irkit-opt %s --lower-to-c='cpu=avx2 threads=1' | irkit-translate --mlir-to-c | FileCheck %s

// Eight accumulators for the blocks and eight for their sums would take every register.
// CHECK-COUNT-8: volatile f32x8 acc
// CHECK-NOT: volatile f32x8
func.func @crowded(%a: tensor<4x4096xf32>, %b: tensor<4096x16xf32>) -> tensor<4x16xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<4x16xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<4x16xf32>) -> tensor<4x16xf32>
  %c = linalg.matmul ins(%a, %b : tensor<4x4096xf32>, tensor<4096x16xf32>) outs(%zeros : tensor<4x16xf32>) -> tensor<4x16xf32>
  return %c : tensor<4x16xf32>
}

func.func @one_block(%a: tensor<4x64xf32>, %b: tensor<64x16xf32>) -> tensor<4x16xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<4x16xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<4x16xf32>) -> tensor<4x16xf32>
  %c = linalg.matmul ins(%a, %b : tensor<4x64xf32>, tensor<64x16xf32>) outs(%zeros : tensor<4x16xf32>) -> tensor<4x16xf32>
  return %c : tensor<4x16xf32>
}

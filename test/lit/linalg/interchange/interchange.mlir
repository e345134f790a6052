// RUN: irkit-opt %s --linalg-interchange='order=2,0,1' --verify-semantics --verify-diagnostics \
// RUN:   | FileCheck %s

// CHECK: (d0, d1, d2) -> (d1, d0)
// CHECK-LABEL: func.func @matmul
// CHECK: iterator_types = ["reduction", "parallel", "parallel"]
func.func @matmul(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>, %c: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<2x3xf32>, tensor<3x4xf32>) outs(%c : tensor<2x4xf32>) -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}

// CHECK-LABEL: func.func @positions
// CHECK: linalg.index 1
func.func @positions(%out: memref<2x3x4xindex>) {
  linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>],
                  iterator_types = ["parallel", "parallel", "parallel"]} outs(%out : memref<2x3x4xindex>) {
  ^bb0(%old: index):
    %i = linalg.index 0 : index
    linalg.yield %i : index
  }
  return
}

// CHECK-LABEL: func.func @alternating_sum
// CHECK: iterator_types = ["parallel", "reduction", "reduction"]
func.func @alternating_sum(%x: memref<2x3x4xf32>, %out: memref<2xf32>) {
  // expected-remark @+1 {{not interchanged: its reduction cannot be reordered}}
  linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i)>],
                  iterator_types = ["parallel", "reduction", "reduction"]}
      ins(%x : memref<2x3x4xf32>) outs(%out : memref<2xf32>) {
  ^bb0(%element: f32, %so_far: f32):
    %0 = arith.subf %element, %so_far : f32
    linalg.yield %0 : f32
  }
  return
}

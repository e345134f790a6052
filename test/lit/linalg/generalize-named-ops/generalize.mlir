// RUN: irkit-opt %s --linalg-generalize-named-ops --verify-semantics | FileCheck %s

// CHECK-DAG: #[[LEFT:.*]] = affine_map<(d0, d1, d2) -> (d0, d2)>
// CHECK-DAG: #[[RIGHT:.*]] = affine_map<(d0, d1, d2) -> (d2, d1)>
// CHECK-DAG: #[[OUT:.*]] = affine_map<(d0, d1, d2) -> (d0, d1)>
// CHECK-DAG: affine_map<(d0, d1) -> (d0 + d1)>

// CHECK-LABEL: func.func @matmul
// CHECK: linalg.generic {indexing_maps = [#[[LEFT]], #[[RIGHT]], #[[OUT]]]
// CHECK-SAME: iterator_types = ["parallel", "parallel", "reduction"]
// CHECK: arith.mulf
// CHECK-NEXT: arith.addf
func.func @matmul(%a: tensor<?x3xf32>, %b: tensor<3x4xf32>, %c: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<?x3xf32>, tensor<3x4xf32>) outs(%c : tensor<?x4xf32>) -> tensor<?x4xf32>
  return %0 : tensor<?x4xf32>
}

// CHECK-LABEL: func.func @on_buffers
// CHECK: linalg.generic {{.*}} ins(%{{.*}} : f32) outs(%{{.*}} : memref<6xf32>)
// CHECK: linalg.generic {{.*}} iterator_types = ["parallel", "reduction"]
func.func @on_buffers(%x: memref<8xf32>, %filter: memref<3xf32>, %out: memref<6xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%out : memref<6xf32>)
  linalg.conv_1d ins(%x, %filter : memref<8xf32>, memref<3xf32>) outs(%out : memref<6xf32>)
  return
}

// CHECK-LABEL: func.func @keeps_its_schedule
// CHECK: linalg.generic {{.*}} attrs = {irkit.schedule = {lanes = 8
func.func @keeps_its_schedule(%x: tensor<8xf32>, %out: tensor<8xf32>) -> tensor<8xf32> {
  %0 = linalg.copy {irkit.schedule = {lanes = 8}} ins(%x : tensor<8xf32>) outs(%out : tensor<8xf32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}

// Softmax is several nests of loops, which no one generic can express.
// CHECK-LABEL: func.func @aggregate
// CHECK-NEXT: linalg.softmax
func.func @aggregate(%x: tensor<4xf32>, %out: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.softmax dimension(0) ins(%x : tensor<4xf32>) outs(%out : tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

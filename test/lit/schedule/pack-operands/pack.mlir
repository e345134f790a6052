// RUN: irkit-opt %s --pack-operands --verify-semantics | FileCheck %s
// RUN: irkit-opt %s --pack-operands --linalg-tile --verify-semantics | FileCheck %s --check-prefix=TILED

#product = {
  indexing_maps = [affine_map<(n, k) -> (k)>, affine_map<(n, k) -> (n, k)>, affine_map<(n, k) -> (n)>],
  iterator_types = ["parallel", "reduction"],
  irkit.schedule = {levels = [{kind = "cache", sizes = [16, 0]}, {kind = "register", sizes = [8, 0]}],
                    lanes = 8, packed_input = 1, panel = 8}
}

module attributes {irkit.target = {isa = "avx2"}} {

// CHECK-LABEL: func.func @transposed
// CHECK: %[[PANELS:.*]] = linalg.generic {{.*}} ins(%arg1 : tensor<32x3xf32>) outs(%{{.*}} : tensor<4x3x8xf32>)
// CHECK-SAME: depth = 1
// CHECK: linalg.generic {{.*}} ins(%arg0, %[[PANELS]] :
// CHECK-NOT: packed_input

// Each task copies only its own columns.
// TILED-LABEL: func.func @transposed
// TILED-NOT: tensor.empty
// TILED: loop.for %{{.*}} step %c16
// TILED: tensor.empty() : tensor<2x3x8xf32>
func.func @transposed(%x: tensor<3xf32>, %matrix: tensor<32x3xf32>, %out: tensor<32xf32>) -> tensor<32xf32> {
  %0 = linalg.generic #product ins(%x, %matrix : tensor<3xf32>, tensor<32x3xf32>) outs(%out : tensor<32xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %1 = arith.mulf %a, %b : f32
    %2 = arith.addf %sum, %1 : f32
    linalg.yield %2 : f32
  } -> tensor<32xf32>
  return %0 : tensor<32xf32>
}

// CHECK-LABEL: func.func @dynamic
// CHECK: %[[BLANK:.*]] = tensor.empty(%{{.*}}) : tensor<3x?xf32>
// CHECK-NEXT: ins(%arg1 : tensor<?x3xf32>) outs(%[[BLANK]] :
// TILED-LABEL: func.func @dynamic
func.func @dynamic(%x: tensor<3xf32>, %matrix: tensor<?x3xf32>, %out: tensor<?xf32>) -> tensor<?xf32> {
  %0 = linalg.generic #product ins(%x, %matrix : tensor<3xf32>, tensor<?x3xf32>) outs(%out : tensor<?xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %1 = arith.mulf %a, %b : f32
    %2 = arith.addf %sum, %1 : f32
    linalg.yield %2 : f32
  } -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: func.func @rows_across
// CHECK: %[[ROWS:.*]] = linalg.generic {{.*}} ins(%arg0 : tensor<6x4xf32>) outs(%{{.*}} : tensor<4x6xf32>)
// CHECK: linalg.generic {{.*}} ins(%[[ROWS]], %arg1 :
// CHECK-NOT: transposed_input
// TILED-LABEL: func.func @rows_across
// TILED: loop.for %{{.*}} step %c3
// TILED: tensor.empty() : tensor<4x3xf32>
func.func @rows_across(%matrix: tensor<6x4xf32>, %x: tensor<6xf32>, %out: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.generic {
      indexing_maps = [affine_map<(m, k) -> (k, m)>, affine_map<(m, k) -> (k)>, affine_map<(m, k) -> (m)>],
      iterator_types = ["parallel", "reduction"],
      irkit.schedule = {levels = [{kind = "cache", sizes = [0, 3]}, {kind = "register", sizes = [2, 0]}],
                        lanes = 1, transposed_input = 0}}
      ins(%matrix, %x : tensor<6x4xf32>, tensor<6xf32>) outs(%out : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %1 = arith.mulf %a, %b : f32
    %2 = arith.addf %sum, %1 : f32
    linalg.yield %2 : f32
  } -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @buffers_stay
// CHECK-NEXT: linalg.generic {{.*}} ins(%arg0, %arg1 :
func.func @buffers_stay(%x: memref<3xf32>, %matrix: memref<32x3xf32>, %out: memref<32xf32>) {
  linalg.generic #product ins(%x, %matrix : memref<3xf32>, memref<32x3xf32>) outs(%out : memref<32xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %1 = arith.mulf %a, %b : f32
    %2 = arith.addf %sum, %1 : f32
    linalg.yield %2 : f32
  }
  return
}

}

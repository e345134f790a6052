// RUN: irkit-opt %s --verify-roundtrip | FileCheck %s

#columns = {
  indexing_maps = [affine_map<(i, j) -> (j floordiv 2, i, j mod 2)>, affine_map<(i, j) -> ()>, affine_map<(i, j) -> (i, j)>],
  iterator_types = ["parallel", "parallel"]
}

func.func @generic(%packed: tensor<2x4x2xf32>, %x: f32, %a: tensor<4x4xf32>) {
  // CHECK: linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel"]}
  // CHECK-SAME: outs(%arg2 : tensor<4x4xf32>) attrs = {irkit.tile = [2, 2]} {
  %0 = linalg.generic #columns ins(%packed, %x : tensor<2x4x2xf32>, f32) outs(%a : tensor<4x4xf32>) attrs = {irkit.tile = [2, 2]} {
  ^bb0(%element: f32, %scalar: f32, %out: f32):
    %row = linalg.index 0 : index
    linalg.yield %element : f32
  } -> tensor<4x4xf32>
  return
}

#transposed = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]

func.func @named(%a: tensor<4x4xf32>, %bytes: tensor<4x4xi8>, %m: memref<4x4xf32>, %x: f32) {
  // CHECK: linalg.fill {irkit.note} ins(%arg3 : f32) outs(%arg2 : memref<4x4xf32>)
  linalg.fill ins(%x : f32) outs(%m : memref<4x4xf32>) {irkit.note}
  %0 = linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%bytes : tensor<4x4xi8>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  // CHECK: linalg.matmul ins(
  %1 = linalg.matmul ins(%bytes, %a : tensor<4x4xi8>, tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  // CHECK: linalg.matmul indexing_maps = [#map3, #map4, #map5] ins(
  linalg.matmul indexing_maps = #transposed ins(%m, %m : memref<4x4xf32>, memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  linalg.contract indexing_maps = #transposed ins(%m, %m : memref<4x4xf32>, memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  linalg.elementwise kind=#linalg.elementwise_kind<exp> ins(%m : memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  return
}

func.func @axes(%a: tensor<4x8xf32>, %b: tensor<8x4xf32>, %row: tensor<8xf32>) {
  %0 = linalg.transpose ins(%a : tensor<4x8xf32>) outs(%b : tensor<8x4xf32>) permutation = [1, 0]
  %1 = linalg.broadcast ins(%row : tensor<8xf32>) outs(%a : tensor<4x8xf32>) dimensions = [0]
  // CHECK: linalg.map { arith.negf } ins(
  %2 = linalg.map ins(%a : tensor<4x8xf32>) outs(%a : tensor<4x8xf32>) (%element: f32, %out: f32) {
    %negated = arith.negf %element : f32
    linalg.yield %negated : f32
  }
  %3 = linalg.reduce { arith.addf {fastmath = #arith.fastmath<fast>} } ins(%a : tensor<4x8xf32>) outs(%row : tensor<8xf32>) dimensions = [0]
  // The short form would swap these operands.
  // CHECK: dimensions = [0] (%{{.*}}: f32, %{{.*}}: f32) {
  %4 = linalg.reduce ins(%a : tensor<4x8xf32>) outs(%row : tensor<8xf32>) dimensions = [0] (%element: f32, %total: f32) {
    %difference = arith.subf %element, %total : f32
    linalg.yield %difference : f32
  }
  return
}

func.func @aggregates(%a: tensor<5x8xf32>, %tiles: tensor<2x3x2x4xf32>, %x: f32) {
  %0 = linalg.softmax dimension(1) ins(%a : tensor<5x8xf32>) outs(%a : tensor<5x8xf32>) -> tensor<5x8xf32>
  // CHECK: padding_value(%arg2 : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [2, 4]
  %1 = linalg.pack %a padding_value(%x : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [2, 4] into %tiles : tensor<5x8xf32> -> tensor<2x3x2x4xf32>
  %2 = linalg.unpack %1 outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [2, 4] into %a : tensor<2x3x2x4xf32> -> tensor<5x8xf32>
  return
}

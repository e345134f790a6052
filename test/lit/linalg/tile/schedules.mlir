// RUN: irkit-opt %s --linalg-tile --verify-semantics --verify-diagnostics | FileCheck %s

// What is left of the schedule is for the vectorizer.
// CHECK-LABEL: func.func @two_levels
// CHECK: loop.forall ({{.*}}) = (0) to (36) step (16)
// CHECK: linalg.abs {irkit.schedule = {lanes = 8{{[^,]*}}}} ins(%{{.*}} : tensor<8xf32>)
// CHECK: linalg.abs {irkit.schedule = {lanes = 8{{[^,]*}}}} ins(%{{.*}} : tensor<4xf32>)
// CHECK: tensor.parallel_insert_slice
func.func @two_levels(%x: tensor<36xf32>) -> tensor<36xf32> {
  %0 = linalg.abs {irkit.schedule = {levels = [{kind = "parallel", sizes = [16]}, {kind = "register", sizes = [8]}], lanes = 8}}
      ins(%x : tensor<36xf32>) outs(%x : tensor<36xf32>) -> tensor<36xf32>
  return %0 : tensor<36xf32>
}

// CHECK-LABEL: func.func @producer_pulled_in
// CHECK-NOT: linalg.
// CHECK: loop.for
// CHECK: linalg.fill {{.*}} -> tensor<2xf32>
// CHECK-NEXT: %[[TILE:.*]] = linalg.matvec ins(%{{.*}} : tensor<2x5xf32>, tensor<5xf32>)
// CHECK-NEXT: linalg.abs ins(%[[TILE]] :
func.func @producer_pulled_in(%a: tensor<6x5xf32>, %x: tensor<5xf32>) -> tensor<6xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<6xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<6xf32>) -> tensor<6xf32>
  %0 = linalg.matvec {irkit.schedule = {depth = 1}}
      ins(%a, %x : tensor<6x5xf32>, tensor<5xf32>) outs(%zeros : tensor<6xf32>) -> tensor<6xf32>
  %1 = linalg.abs {irkit.schedule = {levels = [{kind = "cache", sizes = [2]}]}}
      ins(%0 : tensor<6xf32>) outs(%empty : tensor<6xf32>) -> tensor<6xf32>
  return %1 : tensor<6xf32>
}

// Clearing the totals in each block would lose the blocks before it.
// CHECK-LABEL: func.func @reduction_in_blocks
// CHECK: %[[ZEROS:.*]] = linalg.fill
// CHECK: loop.for {{.*}} iter_args(%[[TOTALS:.*]] = %[[ZEROS]])
// CHECK: affine.min
// CHECK: linalg.matvec ins(%{{.*}} : tensor<3x?xf32>, tensor<?xf32>) outs(%[[TOTALS]] :
func.func @reduction_in_blocks(%a: tensor<3x10xf32>, %x: tensor<10xf32>) -> tensor<3xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<3xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<3xf32>) -> tensor<3xf32>
  %0 = linalg.matvec {irkit.schedule = {levels = [{kind = "cache", sizes = [0, 4]}]}}
      ins(%a, %x : tensor<3x10xf32>, tensor<10xf32>) outs(%zeros : tensor<3xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: func.func @windows_overlap
// CHECK: linalg.conv_1d ins(%{{.*}} : tensor<6xf32>, tensor<3xf32>) outs(%{{.*}} : tensor<4xf32>)
func.func @windows_overlap(%x: tensor<10xf32>, %w: tensor<3xf32>, %out: tensor<8xf32>) -> tensor<8xf32> {
  %0 = linalg.conv_1d {irkit.schedule = {levels = [{kind = "cache", sizes = [4, 0]}]}}
      ins(%x, %w : tensor<10xf32>, tensor<3xf32>) outs(%out : tensor<8xf32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}

// CHECK-LABEL: func.func @positions_are_shifted
// CHECK: loop.for %[[START:[^ ]+]] =
// CHECK: linalg.index 0
// CHECK-NEXT: affine.apply {{.*}}%[[START]]
func.func @positions_are_shifted(%out: tensor<8xindex>) -> tensor<8xindex> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%out : tensor<8xindex>) attrs = {irkit.schedule = {levels = [{kind = "cache", sizes = [4]}]}} {
  ^bb0(%old: index):
    %i = linalg.index 0 : index
    linalg.yield %i : index
  } -> tensor<8xindex>
  return %0 : tensor<8xindex>
}

// CHECK-LABEL: func.func @reversed
// CHECK-NEXT: linalg.generic
func.func @reversed(%x: tensor<8xf32>, %out: tensor<8xf32>) -> tensor<8xf32> {
  // expected-remark @+1 {{does not grow evenly along loop 0}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (7 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<8xf32>) outs(%out : tensor<8xf32>) attrs = {irkit.schedule = {levels = [{kind = "cache", sizes = [4]}]}} {
  ^bb0(%element: f32, %old: f32):
    linalg.yield %element : f32
  } -> tensor<8xf32>
  return %0 : tensor<8xf32>
}

// CHECK-LABEL: func.func @through_panels
// CHECK-NEXT: linalg.generic
func.func @through_panels(%x: tensor<2x4xf32>, %out: tensor<8xf32>) -> tensor<8xf32> {
  // expected-remark @+1 {{loop 0 not tiled: a tile of 3 would cut through panels of 4}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i floordiv 4, i mod 4)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<2x4xf32>) outs(%out : tensor<8xf32>) attrs = {irkit.schedule = {levels = [{kind = "cache", sizes = [3]}]}} {
  ^bb0(%element: f32, %old: f32):
    linalg.yield %element : f32
  } -> tensor<8xf32>
  return %0 : tensor<8xf32>
}

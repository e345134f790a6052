// RUN: irkit-opt %s --select-schedule --verify-semantics --verify-diagnostics | FileCheck %s

module attributes {irkit.target = {isa = "avx2", threads = 2}} {

// This is too little work to wake a thread for.
// CHECK-LABEL: func.func @small_elementwise
// CHECK-NEXT: lane_loop = 1 : i64, lanes = 8 : i64, levels = [{kind = "register",
func.func @small_elementwise(%x: tensor<4x64xf32>) -> tensor<4x64xf32> {
  %0 = linalg.abs ins(%x : tensor<4x64xf32>) outs(%x : tensor<4x64xf32>) -> tensor<4x64xf32>
  return %0 : tensor<4x64xf32>
}

// CHECK-LABEL: func.func @dynamic_doubles
// CHECK-NEXT: lanes = 4 : i64, levels = [{kind = "parallel", {{.*}}}, {kind = "register",
func.func @dynamic_doubles(%x: tensor<?x?xf64>) -> tensor<?x?xf64> {
  %0 = linalg.abs ins(%x : tensor<?x?xf64>) outs(%x : tensor<?x?xf64>) -> tensor<?x?xf64>
  return %0 : tensor<?x?xf64>
}

// The epilogue has the levels, and pulls the product into both of them.
// CHECK-LABEL: func.func @product_with_epilogue
// CHECK: linalg.fill ins
// CHECK-NEXT: linalg.matmul {irkit.schedule = {depth = 2 : i64, lane_loop = 1 : i64, lanes = 8 : i64, packed_input = 1 : i64, panel =
// CHECK-NEXT: linalg.abs {irkit.schedule = {lane_loop = 1 : i64, lanes = 8 : i64, levels = [{kind = "cache", {{.*}}}, {kind = "register",
func.func @product_with_epilogue(%x: tensor<12x8xf32>) -> tensor<12x32xf32> {
  %weights = arith.constant dense<0.5> : tensor<8x32xf32>
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<12x32xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<12x32xf32>) -> tensor<12x32xf32>
  %0 = linalg.matmul ins(%x, %weights : tensor<12x8xf32>, tensor<8x32xf32>) outs(%zeros : tensor<12x32xf32>) -> tensor<12x32xf32>
  %1 = linalg.abs ins(%0 : tensor<12x32xf32>) outs(%empty : tensor<12x32xf32>) -> tensor<12x32xf32>
  return %1 : tensor<12x32xf32>
}

// CHECK-LABEL: func.func @short_rows_are_not_copied
// CHECK-NEXT: linalg.matmul {irkit.schedule = {lane_loop = 1 : i64, lanes = 8 : i64
// CHECK-NOT: packed_input
func.func @short_rows_are_not_copied(%x: tensor<32x32xf32>) -> tensor<32x32xf32> {
  %0 = linalg.matmul ins(%x, %x : tensor<32x32xf32>, tensor<32x32xf32>) outs(%x : tensor<32x32xf32>) -> tensor<32x32xf32>
  return %0 : tensor<32x32xf32>
}

// CHECK-LABEL: func.func @lanes_along_the_reduction
// CHECK-NEXT: linalg.matvec {irkit.schedule = {lane_loop = 1 : i64, lanes = 8 : i64, {{.*}} unroll =
func.func @lanes_along_the_reduction(%a: tensor<4x64xf32>, %x: tensor<64xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.matvec ins(%a, %x : tensor<4x64xf32>, tensor<64xf32>) outs(%y : tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @row_by_row
// CHECK-NEXT: linalg.reduce {{.*}}depth = 1 : i64
// CHECK: linalg.broadcast {{.*}}depth = 1 : i64
// CHECK: linalg.sub {{.*}} levels = [{kind = "register", sizes = [1, 0]}, {kind = "register",
func.func @row_by_row(%x: tensor<3x64xf32>, %start: tensor<3xf32>) -> tensor<3x64xf32> {
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<3x64xf32>) outs(%start : tensor<3xf32>) dimensions = [1]
  %spread = linalg.broadcast ins(%sum : tensor<3xf32>) outs(%x : tensor<3x64xf32>) dimensions = [1]
  %0 = linalg.sub ins(%x, %spread : tensor<3x64xf32>, tensor<3x64xf32>) outs(%x : tensor<3x64xf32>) -> tensor<3x64xf32>
  return %0 : tensor<3x64xf32>
}

// CHECK-LABEL: func.func @left_to_its_author
// CHECK-NEXT: linalg.abs {irkit.schedule = {lanes = 2 : i64}}
func.func @left_to_its_author(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = linalg.abs {irkit.schedule = {lanes = 2}} ins(%x : tensor<64xf32>) outs(%x : tensor<64xf32>) -> tensor<64xf32>
  return %0 : tensor<64xf32>
}

// CHECK-LABEL: func.func @alternating_sum
// CHECK-NEXT: irkit.schedule = {lanes = 1 : i64
func.func @alternating_sum(%x: tensor<16xf32>, %out: tensor<f32>) -> tensor<f32> {
  // expected-remark @+1 {{not vectorized: no loop can fill the lanes}}
  %0 = linalg.reduce ins(%x : tensor<16xf32>) outs(%out : tensor<f32>) dimensions = [0]
    (%element: f32, %so_far: f32) {
      %1 = arith.subf %element, %so_far : f32
      linalg.yield %1 : f32
    }
  return %0 : tensor<f32>
}

// CHECK-LABEL: func.func @side_effects
// CHECK-NOT: irkit.schedule
func.func @side_effects(%x: memref<8xf32>, %last: memref<f32>) {
  // expected-remark @+1 {{left as plain loops: its body has control flow or side effects}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%x : memref<8xf32>) {
  ^bb0(%element: f32):
    memref.store %element, %last[] : memref<f32>
    linalg.yield %element : f32
  }
  return
}

}

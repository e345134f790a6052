// RUN: irkit-opt %s --set-target=cpu=avx2 --linalg-generalize-named-ops --linalg-widen-rows --verify-semantics \
// RUN:   | FileCheck %s

#all = affine_map<(i, j) -> (i, j)>

// CHECK-LABEL: func.func @scale_of_each_channel
// CHECK: ins(%arg1 : tensor<3xi32>) outs(%{{.*}} : tensor<8x3xi32>)
// CHECK: ins(%{{.*}}, %{{.*}} : tensor<8x24xi32>, tensor<24xi32>)
// CHECK: ins(%{{.*}}, %arg1 : tensor<5x3xi32>, tensor<3xi32>)
func.func @scale_of_each_channel(%x: tensor<69x3xi32>, %scale: tensor<3xi32>) -> tensor<69x3xi32> {
  %empty = tensor.empty() : tensor<69x3xi32>
  %0 = linalg.generic {indexing_maps = [#all, affine_map<(i, j) -> (j)>, #all], iterator_types = ["parallel", "parallel"]}
      ins(%x, %scale : tensor<69x3xi32>, tensor<3xi32>) outs(%empty : tensor<69x3xi32>) {
  ^bb0(%a: i32, %b: i32, %old: i32):
    %product = arith.muli %a, %b : i32
    linalg.yield %product : i32
  } -> tensor<69x3xi32>
  return %0 : tensor<69x3xi32>
}

// CHECK-LABEL: func.func @sum_of_rows
// CHECK: ins(%{{.*}} : tensor<8x24xi32>) outs(%{{.*}} : tensor<24xi32>)
// CHECK: ins(%{{.*}} : tensor<8x3xi32>) outs(%arg1 : tensor<3xi32>)
func.func @sum_of_rows(%x: tensor<64x3xi32>, %start: tensor<3xi32>) -> tensor<3xi32> {
  %0 = linalg.reduce { arith.addi } ins(%x : tensor<64x3xi32>) outs(%start : tensor<3xi32>) dimensions = [0]
  return %0 : tensor<3xi32>
}

// CHECK-LABEL: func.func @sum_of_each_group
// CHECK: ins(%{{.*}} : tensor<9x20xi32>) outs(%{{.*}} : tensor<20xi32>)
// CHECK: ins(%{{.*}} : tensor<5x4xi32>) outs(%arg1 : tensor<5xi32>)
func.func @sum_of_each_group(%x: tensor<9x5x4xi32>, %start: tensor<5xi32>) -> tensor<5xi32> {
  %0 = linalg.reduce { arith.addi } ins(%x : tensor<9x5x4xi32>) outs(%start : tensor<5xi32>) dimensions = [0, 2]
  return %0 : tensor<5xi32>
}

// CHECK-LABEL: func.func @long_enough
// CHECK-NEXT: ins(%arg0 : tensor<64x33xi32>)
func.func @long_enough(%x: tensor<64x33xi32>, %start: tensor<33xi32>) -> tensor<33xi32> {
  %0 = linalg.reduce { arith.addi } ins(%x : tensor<64x33xi32>) outs(%start : tensor<33xi32>) dimensions = [0]
  return %0 : tensor<33xi32>
}

// CHECK-LABEL: func.func @no_columns
// CHECK-NEXT: ins(%arg0 : tensor<64x0xi32>)
func.func @no_columns(%x: tensor<64x0xi32>, %start: tensor<0xi32>) -> tensor<0xi32> {
  %0 = linalg.reduce { arith.addi } ins(%x : tensor<64x0xi32>) outs(%start : tensor<0xi32>) dimensions = [0]
  return %0 : tensor<0xi32>
}

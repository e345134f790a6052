// RUN: irkit-opt %s --linalg-split-reduction=parts=4 --verify-semantics | FileCheck %s
// RUN: irkit-opt %s --linalg-split-reduction=parts=4 --remarks 2>&1 | FileCheck %s --check-prefix=WHY

// CHECK-LABEL: func.func @whole
// CHECK: %[[ROWS:.*]] = tensor.expand_shape %arg0 {{.*}} into tensor<4x6xf32>
// CHECK: %[[PARTS:.*]] = linalg.generic {{.*}}["parallel", "reduction"]} ins(%[[ROWS]] : {{.*}}) outs(%{{.*}} : tensor<4xf32>)
// CHECK: linalg.generic {{.*}} ins(%[[PARTS]] : tensor<4xf32>) outs(%arg1 : tensor<f32>)
func.func @whole(%x: tensor<24xf32>, %start: tensor<f32>) -> tensor<f32> {
  %0 = linalg.reduce { arith.maximumf } ins(%x : tensor<24xf32>) outs(%start : tensor<f32>) dimensions = [0]
  return %0 : tensor<f32>
}

// CHECK-LABEL: func.func @product_with_a_tail
// CHECK: ins(%{{.*}}, %{{.*}} : tensor<3x4x2xi32>, tensor<4x2x5xi32>) outs(%{{.*}} : tensor<4x3x5xi32>)
// CHECK: %[[MOST:.*]] = linalg.generic {{.*}} outs(%arg2 : tensor<3x5xi32>)
// CHECK: linalg.matmul ins(%{{.*}}, %{{.*}} : tensor<3x3xi32>, tensor<3x5xi32>) outs(%[[MOST]]
func.func @product_with_a_tail(%a: tensor<3x11xi32>, %b: tensor<11x5xi32>, %c: tensor<3x5xi32>) -> tensor<3x5xi32> {
  %0 = linalg.matmul ins(%a, %b : tensor<3x11xi32>, tensor<11x5xi32>) outs(%c : tensor<3x5xi32>) -> tensor<3x5xi32>
  return %0 : tensor<3x5xi32>
}

// CHECK-LABEL: func.func @window
// CHECK: ins(%arg0, %{{.*}} : tensor<20xi32>, tensor<4x2xi32>) outs(%{{.*}} : tensor<4x5xi32>)
func.func @window(%x: tensor<20xi32>, %w: tensor<8xi32>, %y: tensor<5xi32>) -> tensor<5xi32> {
  %0 = linalg.generic {
      indexing_maps = [affine_map<(i, k) -> (i + 2 * k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%x, %w : tensor<20xi32>, tensor<8xi32>) outs(%y : tensor<5xi32>) {
  ^bb0(%a: i32, %b: i32, %sum: i32):
    %k = linalg.index 1 : index
    %place = arith.index_cast %k : index to i32
    %weight = arith.addi %b, %place : i32
    %term = arith.muli %a, %weight : i32
    %next = arith.addi %sum, %term : i32
    linalg.yield %next : i32
  } -> tensor<5xi32>
  return %0 : tensor<5xi32>
}

// CHECK-LABEL: func.func @dynamic
// CHECK: ins(%{{.*}} : tensor<4x?x3xi32>) outs(%{{.*}} : tensor<4x3xi32>)
func.func @dynamic(%x: tensor<?x3xi32>, %start: tensor<3xi32>) -> tensor<3xi32> {
  %0 = linalg.reduce { arith.addi } ins(%x : tensor<?x3xi32>) outs(%start : tensor<3xi32>) dimensions = [0]
  return %0 : tensor<3xi32>
}

// WHY: reduction not split: its reduction cannot be reordered
// CHECK-LABEL: func.func @in_order
// CHECK-NEXT: linalg.reduce
func.func @in_order(%x: tensor<24xf32>, %start: tensor<f32>) -> tensor<f32> {
  %0 = linalg.reduce { arith.subf } ins(%x : tensor<24xf32>) outs(%start : tensor<f32>) dimensions = [0]
  return %0 : tensor<f32>
}

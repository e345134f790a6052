// RUN: irkit-opt %s --linalg-fuse-elementwise-ops --verify-semantics | FileCheck %s

// CHECK-LABEL: func.func @chain
// CHECK: linalg.generic {{.*}} ins(%arg0, %arg1 :
// CHECK: %[[SUM:.*]] = arith.addf
// CHECK-NEXT: math.exp %[[SUM]]
// CHECK-NOT: linalg.generic
func.func @chain(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %0 = linalg.add ins(%x, %y : tensor<?xf32>, tensor<?xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32>
  %1 = linalg.exp ins(%0 : tensor<?xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32>
  return %1 : tensor<?xf32>
}

// CHECK-LABEL: func.func @into_a_reduction
// CHECK-NEXT: linalg.generic {{.*}} iterator_types = ["parallel", "reduction"]} ins(%arg0 :
// CHECK: math.absf
// CHECK-NEXT: arith.addf
func.func @into_a_reduction(%x: tensor<3x4xf32>, %out: tensor<3xf32>) -> tensor<3xf32> {
  %empty = tensor.empty() : tensor<3x4xf32>
  %0 = linalg.abs ins(%x : tensor<3x4xf32>) outs(%empty : tensor<3x4xf32>) -> tensor<3x4xf32>
  %1 = linalg.reduce { arith.addf } ins(%0 : tensor<3x4xf32>) outs(%out : tensor<3xf32>) dimensions = [1]
  return %1 : tensor<3xf32>
}

// CHECK-LABEL: func.func @across_a_reshape
// CHECK: tensor.expand_shape %arg0
// CHECK: math.absf
// CHECK-NEXT: math.exp
// CHECK-NOT: linalg.generic
func.func @across_a_reshape(%x: tensor<6xf32>) -> tensor<2x3xf32> {
  %flat = tensor.empty() : tensor<6xf32>
  %0 = linalg.abs ins(%x : tensor<6xf32>) outs(%flat : tensor<6xf32>) -> tensor<6xf32>
  %1 = tensor.expand_shape %0 [[0, 1]] output_shape [2, 3] : tensor<6xf32> into tensor<2x3xf32>
  %empty = tensor.empty() : tensor<2x3xf32>
  %2 = linalg.exp ins(%1 : tensor<2x3xf32>) outs(%empty : tensor<2x3xf32>) -> tensor<2x3xf32>
  return %2 : tensor<2x3xf32>
}

// CHECK-LABEL: func.func @uniform_input_becomes_a_scalar
// CHECK: %[[TWO:.*]] = arith.constant 2.{{.*}} : f32
// CHECK: linalg.generic {{.*}} ins(%arg0 : tensor<4xf32>)
// CHECK: arith.mulf %{{.*}}, %[[TWO]]
func.func @uniform_input_becomes_a_scalar(%x: tensor<4xf32>) -> tensor<4xf32> {
  %twos = arith.constant dense<2.0> : tensor<4xf32>
  %0 = linalg.mul ins(%x, %twos : tensor<4xf32>, tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @transposes_cancel
// CHECK-NEXT: return %arg0
func.func @transposes_cancel(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %tall = tensor.empty() : tensor<3x2xf32>
  %wide = tensor.empty() : tensor<2x3xf32>
  %0 = linalg.transpose ins(%x : tensor<2x3xf32>) outs(%tall : tensor<3x2xf32>) permutation = [1, 0]
  %1 = linalg.transpose ins(%0 : tensor<3x2xf32>) outs(%wide : tensor<2x3xf32>) permutation = [1, 0]
  return %1 : tensor<2x3xf32>
}

// RUN: irkit-opt %s --linalg-fold-unit-extent-dims --linalg-hoist-products --verify-semantics | FileCheck %s

// The product with the state stays in the loop.
// CHECK-LABEL: func.func @backwards
// CHECK: %[[PRODUCTS:.*]] = linalg.generic {{.*}} ins(%arg0, %arg1 : tensor<2x5x3xi32>, tensor<3x3xi32>)
// CHECK: %[[ALL:.*]] = linalg.generic {{.*}} ins(%[[PRODUCTS]], %arg2 : tensor<5x2x3xi32>, tensor<2x3xi32>)
// CHECK: loop.for
// CHECK: tensor.extract_slice %[[ALL]][%{{.*}}, 0, 0] [1, 2, 3]
// CHECK: linalg.generic
// CHECK-NOT: linalg.generic
func.func @backwards(%xs: tensor<2x5x3xi32>, %w: tensor<3x3xi32>, %bias: tensor<2x3xi32>) -> tensor<2x3xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %zero = arith.constant 0 : i32
  %empty = tensor.empty() : tensor<2x3xi32>
  %last = loop.for %i = %c0 to %c5 step %c1 iter_args(%state = %bias) -> (tensor<2x3xi32>) {
    %t = affine.apply affine_map<(i) -> (4 - i)>(%i)
    %x = tensor.extract_slice %xs[0, %t, 0] [2, 1, 3] [1, 1, 1] : tensor<2x5x3xi32> to tensor<2x3xi32>
    %zeros = linalg.fill ins(%zero : i32) outs(%empty : tensor<2x3xi32>) -> tensor<2x3xi32>
    %0 = linalg.matmul ins(%x, %w : tensor<2x3xi32>, tensor<3x3xi32>) outs(%zeros : tensor<2x3xi32>) -> tensor<2x3xi32>
    %1 = linalg.add ins(%0, %bias : tensor<2x3xi32>, tensor<2x3xi32>) outs(%empty : tensor<2x3xi32>) -> tensor<2x3xi32>
    %2 = linalg.matmul ins(%state, %w : tensor<2x3xi32>, tensor<3x3xi32>) outs(%1 : tensor<2x3xi32>) -> tensor<2x3xi32>
    loop.yield %2 : tensor<2x3xi32>
  }
  return %last : tensor<2x3xi32>
}

// CHECK-LABEL: func.func @few_of_many
// CHECK-NOT: linalg.generic
// CHECK: loop.for
func.func @few_of_many(%xs: tensor<50x2x3xi32>, %w: tensor<3x3xi32>, %start: tensor<2x3xi32>) -> tensor<2x3xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %zero = arith.constant 0 : i32
  %empty = tensor.empty() : tensor<2x3xi32>
  %last = loop.for %t = %c0 to %c5 step %c1 iter_args(%sum = %start) -> (tensor<2x3xi32>) {
    %x = tensor.extract_slice %xs[%t, 0, 0] [1, 2, 3] [1, 1, 1] : tensor<50x2x3xi32> to tensor<2x3xi32>
    %zeros = linalg.fill ins(%zero : i32) outs(%empty : tensor<2x3xi32>) -> tensor<2x3xi32>
    %0 = linalg.matmul ins(%x, %w : tensor<2x3xi32>, tensor<3x3xi32>) outs(%zeros : tensor<2x3xi32>) -> tensor<2x3xi32>
    %1 = linalg.add ins(%0, %sum : tensor<2x3xi32>, tensor<2x3xi32>) outs(%empty : tensor<2x3xi32>) -> tensor<2x3xi32>
    loop.yield %1 : tensor<2x3xi32>
  }
  return %last : tensor<2x3xi32>
}

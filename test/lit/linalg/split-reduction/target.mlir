// RUN: irkit-opt %s --set-target='cpu=avx2 threads=2' --linalg-split-reduction --verify-semantics | FileCheck %s

// CHECK-LABEL: func.func @columns
// CHECK: ins(%{{.*}} : tensor<32x64x100xi32>) outs(%{{.*}} : tensor<32x100xi32>)
func.func @columns(%x: tensor<2048x100xi32>, %start: tensor<100xi32>) -> tensor<100xi32> {
  %0 = linalg.reduce { arith.addi } ins(%x : tensor<2048x100xi32>) outs(%start : tensor<100xi32>) dimensions = [0]
  return %0 : tensor<100xi32>
}

// CHECK-LABEL: func.func @enough_rows
// CHECK-NEXT: linalg.reduce
func.func @enough_rows(%x: tensor<100x2048xi32>, %start: tensor<100xi32>) -> tensor<100xi32> {
  %0 = linalg.reduce { arith.addi } ins(%x : tensor<100x2048xi32>) outs(%start : tensor<100xi32>) dimensions = [1]
  return %0 : tensor<100xi32>
}

// CHECK-LABEL: func.func @too_small_for_threads
// CHECK-NEXT: linalg.reduce
func.func @too_small_for_threads(%x: tensor<4096xi32>, %start: tensor<i32>) -> tensor<i32> {
  %0 = linalg.reduce { arith.addi } ins(%x : tensor<4096xi32>) outs(%start : tensor<i32>) dimensions = [0]
  return %0 : tensor<i32>
}

// RUN: irkit-opt %s --linalg-generalize-named-ops --linalg-fuse-siblings=reductions --verify-semantics \
// RUN:   | FileCheck %s
// RUN: irkit-opt %s --linalg-generalize-named-ops --linalg-fuse-siblings --verify-semantics \
// RUN:   | FileCheck %s --check-prefix=PLAIN
// RUN: irkit-opt %s --linalg-generalize-named-ops --linalg-fuse-siblings=reductions --remarks 2>&1 \
// RUN:   | FileCheck %s --check-prefix=WHY

// The slice needs the first op, and so moves behind the second.
// CHECK-LABEL: func.func @result_needed_twice
// CHECK: %[[BOTH:.*]]:2 = linalg.generic {{.*}} ins(%arg0 : tensor<8xf32>)
// CHECK: math.absf
// CHECK-NEXT: math.sqrt
// CHECK: tensor.extract_slice %[[BOTH]]#0
func.func @result_needed_twice(%x: tensor<8xf32>) -> (tensor<2xf32>, tensor<8xf32>) {
  %empty = tensor.empty() : tensor<8xf32>
  %0 = linalg.abs ins(%x : tensor<8xf32>) outs(%empty : tensor<8xf32>) -> tensor<8xf32>
  %part = tensor.extract_slice %0[1] [2] [1] : tensor<8xf32> to tensor<2xf32>
  %1 = linalg.sqrt ins(%0 : tensor<8xf32>) outs(%empty : tensor<8xf32>) -> tensor<8xf32>
  return %part, %1 : tensor<2xf32>, tensor<8xf32>
}

// CHECK-LABEL: func.func @columns_while_writing
// CHECK: :3 = linalg.generic {{.*}} iterator_types = ["reduction", "parallel"]} ins(%arg0 :
// CHECK-NOT: linalg.generic
// PLAIN-LABEL: func.func @columns_while_writing
// PLAIN-COUNT-3: linalg.generic
func.func @columns_while_writing(%x: tensor<6x4xf32>, %start: tensor<4xf32>)
    -> (tensor<6x4xf32>, tensor<4xf32>, tensor<4xf32>) {
  %empty = tensor.empty() : tensor<6x4xf32>
  %0 = linalg.abs ins(%x : tensor<6x4xf32>) outs(%empty : tensor<6x4xf32>) -> tensor<6x4xf32>
  %1 = linalg.reduce { arith.minimumf } ins(%0 : tensor<6x4xf32>) outs(%start : tensor<4xf32>) dimensions = [0]
  %2 = linalg.reduce { arith.maximumf } ins(%0 : tensor<6x4xf32>) outs(%start : tensor<4xf32>) dimensions = [0]
  return %0, %1, %2 : tensor<6x4xf32>, tensor<4xf32>, tensor<4xf32>
}

// WHY-DAG: siblings not fused: they reduce different axes
// CHECK-LABEL: func.func @different_axes
// CHECK-COUNT-2: linalg.generic
func.func @different_axes(%x: tensor<4x4xf32>, %start: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<4x4xf32>) outs(%start : tensor<4xf32>) dimensions = [0]
  %1 = linalg.reduce { arith.addf } ins(%x : tensor<4x4xf32>) outs(%start : tensor<4xf32>) dimensions = [1]
  return %0, %1 : tensor<4xf32>, tensor<4xf32>
}

// WHY-DAG: siblings not fused: one needs a whole result of the other
// CHECK-LABEL: func.func @one_after_the_other
// CHECK-COUNT-2: linalg.generic
func.func @one_after_the_other(%x: tensor<6x4xf32>, %start: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.reduce { arith.maximumf } ins(%x : tensor<6x4xf32>) outs(%start : tensor<4xf32>) dimensions = [0]
  %1 = linalg.reduce { arith.mulf } ins(%x : tensor<6x4xf32>) outs(%0 : tensor<4xf32>) dimensions = [0]
  return %1 : tensor<4xf32>
}

// RUN: irkit-opt %s --canonicalize --verify-semantics | FileCheck %s

// CHECK-LABEL: func.func @reshapes_merge
// CHECK-NEXT: tensor.collapse_shape {{.*}} tensor<2x3x4xf32> into tensor<6x4xf32>
// CHECK-NEXT: return
func.func @reshapes_merge(%x: tensor<2x3x4xf32>) -> tensor<6x4xf32> {
  %a = tensor.collapse_shape %x [[0, 1, 2]] : tensor<2x3x4xf32> into tensor<24xf32>
  %b = tensor.expand_shape %a [[0, 1]] output_shape [6, 4] : tensor<24xf32> into tensor<6x4xf32>
  return %b : tensor<6x4xf32>
}

// CHECK-LABEL: func.func @both_reshapes_are_needed
// CHECK-NEXT: tensor.collapse_shape
// CHECK-NEXT: tensor.expand_shape
func.func @both_reshapes_are_needed(%x: tensor<2x3xf32>) -> tensor<3x2xf32> {
  %a = tensor.collapse_shape %x [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
  %b = tensor.expand_shape %a [[0, 1]] output_shape [3, 2] : tensor<6xf32> into tensor<3x2xf32>
  return %b : tensor<3x2xf32>
}

// CHECK-LABEL: func.func @views_of_empty
// CHECK-NEXT: %[[EMPTY:.*]] = tensor.empty() : tensor<4xf32>
// CHECK-NEXT: linalg.fill {{.*}} outs(%[[EMPTY]]
func.func @views_of_empty(%x: f32) -> tensor<4xf32> {
  %empty = tensor.empty() : tensor<4x4xf32>
  %flat = tensor.collapse_shape %empty [[0, 1]] : tensor<4x4xf32> into tensor<16xf32>
  %part = tensor.extract_slice %flat[2] [4] [1] : tensor<16xf32> to tensor<4xf32>
  %r = linalg.fill ins(%x : f32) outs(%part : tensor<4xf32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}

// CHECK-LABEL: func.func @whole_slices
// CHECK-SAME: (%[[X:.*]]: tensor<4xf32>, %{{.*}}: tensor<4xf32>)
// CHECK-NEXT: return %[[X]]
func.func @whole_slices(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %c4 = arith.constant 4 : index
  %a = tensor.extract_slice %x[0] [%c4] [1] : tensor<4xf32> to tensor<?xf32>
  %b = tensor.insert_slice %a into %y[0] [%c4] [1] : tensor<?xf32> into tensor<4xf32>
  return %b : tensor<4xf32>
}

// CHECK-LABEL: func.func @constant_operands
// CHECK-NEXT: memref.subview %{{.*}}[2] [3] [1] : memref<8xf32> to memref<3xf32, strided<[1], offset: 2>>
// CHECK-NEXT: memref.cast
func.func @constant_operands(%x: memref<8xf32>, %value: f32) {
  %c2 = arith.constant 2 : index
  %view = memref.subview %x[%c2] [3] [1] : memref<8xf32> to memref<3xf32, strided<[1], offset: ?>>
  linalg.fill ins(%value : f32) outs(%view : memref<3xf32, strided<[1], offset: ?>>)
  return
}

// CHECK-LABEL: func.func @sizes
// CHECK-SAME: (%[[X:.*]]: tensor<?x5xf32>, %[[N:.*]]: index, %{{.*}}: f32)
// CHECK-DAG: %[[FIVE:.*]] = arith.constant 5 : index
// CHECK: %[[ROWS:.*]] = tensor.dim %[[X]]
// CHECK-NEXT: return %[[ROWS]], %[[FIVE]], %[[N]]
func.func @sizes(%x: tensor<?x5xf32>, %n: index, %value: f32) -> (index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %filled = linalg.fill ins(%value : f32) outs(%x : tensor<?x5xf32>) -> tensor<?x5xf32>
  %rows = tensor.dim %filled, %c0 : tensor<?x5xf32>
  %columns = tensor.dim %filled, %c1 : tensor<?x5xf32>
  %buffer = memref.alloc(%n) : memref<?xf32>
  %length = memref.dim %buffer, %c0 : memref<?xf32>
  return %rows, %columns, %length : index, index, index
}

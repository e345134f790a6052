// RUN: irkit-opt %s --linalg-tile='sizes=2,4,3' --verify-semantics | FileCheck %s
// RUN: irkit-opt %s --linalg-tile='sizes=2,4,3 order=2,1,0' --verify-semantics \
// RUN:   | FileCheck %s --check-prefix=ORDER
// RUN: irkit-opt %s --linalg-tile='sizes=0,4 peel' --verify-semantics | FileCheck %s --check-prefix=PEEL
// RUN: irkit-opt %s --linalg-tile='sizes=2,4,3 parallel' --verify-semantics \
// RUN:   | FileCheck %s --check-prefix=PARALLEL
// RUN: not irkit-opt %s --linalg-tile='sizes=-2' 2>&1 | FileCheck %s --check-prefix=NEGATIVE

// NEGATIVE: error: {{.*}}'sizes' takes integers that are not negative

// Only the columns have a partial tile.
// CHECK-LABEL: func.func @matmul
// CHECK: loop.for %{{.*}} to %c4{{.*}} step %c2
// CHECK: loop.for %{{.*}} to %c10{{.*}} step %c4
// CHECK: affine.min
// CHECK: loop.for %{{.*}} to %c6{{.*}} step %c3
// CHECK: linalg.matmul ins(%{{.*}} : tensor<2x3xf32>, tensor<3x?xf32>)
// CHECK-NEXT: tensor.insert_slice

// ORDER-LABEL: func.func @matmul
// ORDER: loop.for %{{.*}} step %c3
// ORDER: loop.for %{{.*}} step %c4
// ORDER: loop.for %{{.*}} step %c2

// PEEL-LABEL: func.func @matmul
// PEEL: loop.for %{{.*}} to %c8{{.*}} step %c4
// PEEL: linalg.matmul ins(%{{.*}} : tensor<4x6xf32>, tensor<6x4xf32>)
// PEEL: linalg.matmul ins(%{{.*}} : tensor<4x6xf32>, tensor<6x2xf32>)

// The reduction stays in order within each task.
// PARALLEL-LABEL: func.func @matmul
// PARALLEL: loop.forall ({{.*}}) = (0, 0) to (4, 10) step (2, 4)
// PARALLEL: loop.for %{{.*}} to %c6{{.*}} step %c3
// PARALLEL: tensor.parallel_insert_slice
func.func @matmul(%a: tensor<4x6xf32>, %b: tensor<6x10xf32>, %c: tensor<4x10xf32>) -> tensor<4x10xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<4x6xf32>, tensor<6x10xf32>) outs(%c : tensor<4x10xf32>) -> tensor<4x10xf32>
  return %0 : tensor<4x10xf32>
}

// CHECK-LABEL: func.func @dynamic_buffers
// CHECK-COUNT-2: affine.min
// CHECK-COUNT-2: memref.subview
// CHECK-NEXT: linalg.abs

// A remainder of unknown size is taken one element at a time.
// PEEL-LABEL: func.func @dynamic_buffers
// PEEL: linalg.abs ins(%{{.*}} : memref<?x4xf32,
// PEEL: linalg.abs ins(%{{.*}} : memref<?x1xf32,

// PARALLEL-LABEL: func.func @dynamic_buffers
// PARALLEL: loop.parallel
// PARALLEL-NOT: loop.for
// PARALLEL: linalg.abs
func.func @dynamic_buffers(%x: memref<?x?xf32>, %out: memref<?x?xf32>) {
  linalg.abs ins(%x : memref<?x?xf32>) outs(%out : memref<?x?xf32>)
  return
}

// CHECK-LABEL: func.func @fits_one_tile
// CHECK-NEXT: linalg.abs ins(%arg0 :
func.func @fits_one_tile(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = linalg.abs ins(%x : tensor<2x3xf32>) outs(%x : tensor<2x3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

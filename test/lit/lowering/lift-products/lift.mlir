// RUN: irkit-opt %s --linalg-lift-products --verify-semantics --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func.func @large
// CHECK-COUNT-3: bufferization.to_tensor
// CHECK: %[[SUM:.*]] = linalg.generic
// CHECK: bufferization.materialize_in_destination %[[SUM]] in writable %arg1
func.func @large(%a: memref<64x64xf32>, %c: memref<64x64xf32>) {
  linalg.matmul ins(%a, %a : memref<64x64xf32>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
  return
}

// CHECK-LABEL: func.func @small
// CHECK-NEXT: linalg.matmul
func.func @small(%a: memref<8x8xf32>, %c: memref<8x8xf32>) {
  linalg.matmul ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>)
  return
}

// CHECK-LABEL: func.func private @in_place
// CHECK-NEXT: linalg.matmul
func.func private @in_place(%a: memref<64x64xf32>, %c: memref<64x64xf32>) {
  // expected-remark @+1 {{its output may overlap another operand}}
  linalg.matmul ins(%a, %c : memref<64x64xf32>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
  return
}

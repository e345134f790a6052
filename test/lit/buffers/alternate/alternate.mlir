// RUN: irkit-opt %s --form-kernels --one-shot-bufferize --alternate-buffers --verify-semantics | FileCheck %s

// After an odd number of steps, the state is in the second half.
// CHECK-LABEL: func.func @powers
// CHECK: %[[BOTH:.*]] = memref.alloc() : memref<2048xi8>
// CHECK: loop.for
// CHECK: %[[NOW:.*]] = memref.view %[[BOTH]]
// CHECK: %[[NEXT:.*]] = memref.view %[[BOTH]]
// CHECK-NEXT: call @kernel(%[[NOW]], %arg0, %[[NEXT]])
// CHECK-NEXT: }
// CHECK: arith.constant 1024 : index
// CHECK: memref.copy
func.func @powers(%x: tensor<256xi32>) -> tensor<256xi32> {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c6 = arith.constant 6 : index
  %last = loop.for %i = %c1 to %c6 step %c2 iter_args(%state = %x) -> (tensor<256xi32>) {
    %empty = tensor.empty() : tensor<256xi32>
    %0 = linalg.mul ins(%state, %x : tensor<256xi32>, tensor<256xi32>) outs(%empty : tensor<256xi32>) -> tensor<256xi32>
    loop.yield %0 : tensor<256xi32>
  }
  return %last : tensor<256xi32>
}

// CHECK-LABEL: func.func @seen_through_a_view
// CHECK: linalg.add
// CHECK-NEXT: memref.copy
// CHECK-NEXT: }
func.func @seen_through_a_view(%out: memref<16x16xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %one = arith.constant 1 : i32
  %state = memref.alloc() : memref<256xi32>
  linalg.fill ins(%one : i32) outs(%state : memref<256xi32>)
  %square = memref.expand_shape %state [[0, 1]] output_shape [16, 16] : memref<256xi32> into memref<16x16xi32>
  loop.for %i = %c0 to %c3 step %c1 {
    memref.copy %square, %out : memref<16x16xi32> to memref<16x16xi32>
    %next = memref.alloc() : memref<256xi32>
    linalg.add ins(%state, %state : memref<256xi32>, memref<256xi32>) outs(%next : memref<256xi32>)
    memref.copy %next, %state : memref<256xi32> to memref<256xi32>
  }
  return
}

// RUN: irkit-opt %s --verify-roundtrip | FileCheck %s

func.func @border(%t: tensor<4xf32>, %m: memref<4xf32>, %n: index) {
  %0 = bufferization.alloc_tensor(%n) : tensor<?xf32>
  // CHECK: bufferization.alloc_tensor() copy(%arg0) size_hint=%arg2 : tensor<4xf32>
  %1 = bufferization.alloc_tensor() copy(%t) size_hint = %n : tensor<4xf32>
  // CHECK: bufferization.to_tensor %arg1 restrict writable : memref<4xf32> to tensor<4xf32>
  %2 = bufferization.to_tensor %m restrict writable : memref<4xf32> to tensor<4xf32>
  %3 = bufferization.to_buffer %t read_only : tensor<4xf32> to memref<4xf32>
  %4 = bufferization.clone %m : memref<4xf32> to memref<4xf32>
  bufferization.materialize_in_destination %t in writable %m : (tensor<4xf32>, memref<4xf32>) -> ()
  bufferization.dealloc_tensor %0 : tensor<?xf32>
  return
}

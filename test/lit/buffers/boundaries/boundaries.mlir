// RUN: irkit-opt %s --one-shot-bufferize --verify-semantics | FileCheck %s

// CHECK-LABEL: func.func @read_first
// CHECK-NOT: memref.copy
// CHECK: memref.load %arg0
func.func @read_first(%x: memref<8xf32>, %i: index, %value: f32) -> f32 {
  %t = bufferization.to_tensor %x : memref<8xf32> to tensor<8xf32>
  %old = tensor.extract %t[%i] : tensor<8xf32>
  memref.store %value, %x[%i] : memref<8xf32>
  return %old : f32
}

// CHECK-LABEL: func.func @write_first
// CHECK: memref.copy %arg0, %[[COPY:.*]] :
// CHECK: memref.load %[[COPY]]
func.func @write_first(%x: memref<8xf32>, %i: index, %value: f32) -> f32 {
  %t = bufferization.to_tensor %x : memref<8xf32> to tensor<8xf32>
  memref.store %value, %x[%i] : memref<8xf32>
  %old = tensor.extract %t[%i] : tensor<8xf32>
  return %old : f32
}

// CHECK-LABEL: func.func @back_to_buffers
// CHECK: memref.copy %arg0, %[[OWN:.*]] :
// CHECK: memref.store %arg3, %[[OWN]]
// CHECK: memref.copy %arg0, %arg1
func.func @back_to_buffers(%t: tensor<8xf32>, %out: memref<8xf32>, %i: index, %value: f32) {
  %own = bufferization.to_buffer %t : tensor<8xf32> to memref<8xf32>
  memref.store %value, %own[%i] : memref<8xf32>
  bufferization.materialize_in_destination %t in writable %out : (tensor<8xf32>, memref<8xf32>) -> ()
  return
}

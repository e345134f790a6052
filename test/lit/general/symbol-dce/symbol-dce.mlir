// RUN: irkit-opt %s --symbol-dce --verify-semantics | FileCheck %s

// CHECK-NOT: dead
// CHECK: memref.global "private" constant @weight
// CHECK-NOT: dead
// CHECK: func.func private @helper
// CHECK-NOT: dead
// CHECK: func.func @main
// CHECK-NOT: dead
memref.global "private" constant @dead_weight : memref<f32> = dense<1.0>
memref.global "private" constant @weight : memref<f32> = dense<2.0>

func.func private @dead_ping() {
  %unused = memref.get_global @dead_weight : memref<f32>
  call @dead_pong() : () -> ()
  return
}
func.func private @dead_pong() {
  call @dead_ping() : () -> ()
  return
}
func.func private @helper() -> f32 {
  %weight = memref.get_global @weight : memref<f32>
  %value = memref.load %weight[] : memref<f32>
  return %value : f32
}
func.func @main() -> f32 {
  %value = call @helper() : () -> f32
  return %value : f32
}

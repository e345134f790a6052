// RUN: irkit-opt %s --lower-to-cuda='gpu=sm_90' --verify-semantics | FileCheck %s

// CHECK: module attributes {gpu.container_module, irkit.gpu = "sm_90"}
// CHECK-NOT: linalg.
// CHECK: func.func @running_sums
// CHECK-NOT: memref.{{load|store|alloc}}
// CHECK: gpu.launch_func @running_sums_kernel
// CHECK-NOT: memref.{{load|store|alloc}}
// CHECK: return
// CHECK: gpu.func @running_sums_kernel{{.*}}known_block_size = array<i32: 20, 1, 1>
// CHECK: loop.for {{.*}} iter_args
func.func @running_sums(%x: tensor<4x20xf32>) -> tensor<4x20xf32> {
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %y = "tf.Neg"(%x) : (tensor<4x20xf32>) -> tensor<4x20xf32>
  %sums = "tf.Cumsum"(%y, %axis) : (tensor<4x20xf32>, tensor<i32>) -> tensor<4x20xf32>
  return %sums : tensor<4x20xf32>
}

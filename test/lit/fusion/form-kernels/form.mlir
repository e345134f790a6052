// RUN: irkit-opt %s --form-kernels --split-input-file --verify-semantics --verify-diagnostics \
// RUN:   | FileCheck %s
// RUN: irkit-opt %s --form-kernels=groups=false --split-input-file | FileCheck %s --check-prefix=ALONE

// ALONE-LABEL: func.func @product_with_epilogue
// ALONE-COUNT-2: call @kernel

// The weights are an argument, and the kernel has its own fill.
// CHECK-LABEL: func.func private @kernel
// CHECK-SAME: tensor<3x2xf32> {irkit.constant}
// CHECK-SAME: irkit.kernel
// CHECK: linalg.fill
// CHECK-NEXT: linalg.matmul
// CHECK-NEXT: linalg.abs
// CHECK-LABEL: func.func @product_with_epilogue
// CHECK-NEXT: %[[WEIGHTS:.*]] = arith.constant dense
// CHECK-NEXT: call @kernel(%arg0, %[[WEIGHTS]])
// CHECK-NEXT: return
func.func @product_with_epilogue(%x: tensor<4x3xf32>) -> tensor<4x2xf32> {
  %weights = arith.constant dense<[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]> : tensor<3x2xf32>
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<4x2xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<4x2xf32>) -> tensor<4x2xf32>
  %0 = linalg.matmul ins(%x, %weights : tensor<4x3xf32>, tensor<3x2xf32>) outs(%zeros : tensor<4x2xf32>) -> tensor<4x2xf32>
  %1 = linalg.abs ins(%0 : tensor<4x2xf32>) outs(%empty : tensor<4x2xf32>) -> tensor<4x2xf32>
  return %1 : tensor<4x2xf32>
}

// -----

// CHECK-LABEL: func.func @rows
// CHECK-NEXT: call @kernel(
// CHECK-NEXT: return
func.func @rows(%x: tensor<3x4xf32>, %start: tensor<3xf32>) -> tensor<3x4xf32> {
  %empty = tensor.empty() : tensor<3x4xf32>
  %exp = linalg.exp ins(%x : tensor<3x4xf32>) outs(%empty : tensor<3x4xf32>) -> tensor<3x4xf32>
  %sum = linalg.reduce { arith.addf } ins(%exp : tensor<3x4xf32>) outs(%start : tensor<3xf32>) dimensions = [1]
  %spread = linalg.broadcast ins(%sum : tensor<3xf32>) outs(%empty : tensor<3x4xf32>) dimensions = [1]
  %0 = linalg.div ins(%exp, %spread : tensor<3x4xf32>, tensor<3x4xf32>) outs(%empty : tensor<3x4xf32>) -> tensor<3x4xf32>
  return %0 : tensor<3x4xf32>
}

// -----

// CHECK-LABEL: func.func private @kernel
// CHECK: linalg.abs
// CHECK: tensor.pad
// CHECK-LABEL: func.func @pad_takes_in_its_source
// CHECK-NEXT: call @kernel(
// CHECK-NEXT: return
func.func @pad_takes_in_its_source(%x: tensor<4xf32>, %value: f32) -> tensor<6xf32> {
  %0 = linalg.abs ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  %1 = tensor.pad %0 low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %value : f32
  } : tensor<4xf32> to tensor<6xf32>
  return %1 : tensor<6xf32>
}

// -----

// CHECK-LABEL: func.func private @kernel_block_abs(%arg0: index,
// CHECK-SAME: irkit.nodes = ["block/abs"]
// CHECK-LABEL: func.func @dynamic_and_named
// CHECK: %[[SIZE:.*]] = tensor.dim %arg0
// CHECK: call @kernel_block_abs(%[[SIZE]], %arg0) {{.*}}irkit.sized
func.func @dynamic_and_named(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = linalg.abs ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32> loc("block/abs")
  return %0 : tensor<?xf32>
}

// -----

// CHECK-LABEL: func.func @product_used_twice
// CHECK-COUNT-2: call @kernel
func.func @product_used_twice(%x: tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<3x3xf32>) {
  // expected-remark @+1 {{reduction not fused: its result is used more than once}}
  %0 = linalg.matmul ins(%x, %x : tensor<3x3xf32>, tensor<3x3xf32>) outs(%x : tensor<3x3xf32>) -> tensor<3x3xf32>
  %1 = linalg.abs ins(%0 : tensor<3x3xf32>) outs(%x : tensor<3x3xf32>) -> tensor<3x3xf32>
  return %0, %1 : tensor<3x3xf32>, tensor<3x3xf32>
}

// -----

// CHECK-LABEL: func.func @product_transposed
// CHECK-COUNT-2: call @kernel
func.func @product_transposed(%x: tensor<3x3xf32>) -> tensor<3x3xf32> {
  // expected-remark @+1 {{reduction not fused: its user moves its last axis}}
  %0 = linalg.matmul ins(%x, %x : tensor<3x3xf32>, tensor<3x3xf32>) outs(%x : tensor<3x3xf32>) -> tensor<3x3xf32>
  %1 = linalg.transpose ins(%0 : tensor<3x3xf32>) outs(%x : tensor<3x3xf32>) permutation = [1, 0]
  return %1 : tensor<3x3xf32>
}

// -----

// CHECK-LABEL: func.func @buffers_stay
// CHECK-NEXT: linalg.abs
func.func @buffers_stay(%x: memref<4xf32>, %out: memref<4xf32>) {
  linalg.abs ins(%x : memref<4xf32>) outs(%out : memref<4xf32>)
  return
}

// -----

// Neither update has to copy the zeros.
// CHECK-LABEL: func.func @updates_of_one_fill
// CHECK: %[[FIRST:.*]] = call @kernel
// CHECK: %[[SECOND:.*]] = call @kernel
// CHECK-NEXT: tensor.insert_slice %arg0 into %[[SECOND]][0]
// CHECK-NEXT: tensor.insert_slice %arg0 into %[[FIRST]][1]
func.func @updates_of_one_fill(%x: tensor<4xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<8xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<8xf32>) -> tensor<8xf32>
  %even = tensor.insert_slice %x into %zeros[0] [4] [2] : tensor<4xf32> into tensor<8xf32>
  %odd = tensor.insert_slice %x into %zeros[1] [4] [2] : tensor<4xf32> into tensor<8xf32>
  return %even, %odd : tensor<8xf32>, tensor<8xf32>
}

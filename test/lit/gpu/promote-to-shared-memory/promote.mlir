// RUN: irkit-opt %s --linalg-tile --gpu-promote-to-shared-memory=inputs=0 --verify-semantics --verify-diagnostics \
// RUN:   | FileCheck %s

#squares = {levels = [{kind = "parallel", sizes = [8, 8]}]}

// A partial tile gets the buffer of a whole one.
// CHECK-LABEL: func.func @padded
// CHECK: loop.parallel
// CHECK: %[[BUFFER:.*]] = memref.alloc() : memref<8x9xf32, #gpu.address_space<workgroup>>
// CHECK: %[[COPY:.*]] = memref.subview %[[BUFFER]]
// CHECK: linalg.copy {{.*}} outs(%[[COPY]]
// CHECK: linalg.transpose ins(%[[COPY]]
// CHECK: memref.dealloc %[[BUFFER]]
func.func @padded(%x: memref<20x16xf32>, %y: memref<16x20xf32>) {
  linalg.transpose ins(%x : memref<20x16xf32>) outs(%y : memref<16x20xf32>) permutation = [1, 0]
      {irkit.schedule = #squares}
  return
}

// The schedule comes before the option, and rows that are read along need no padding.
// CHECK-LABEL: func.func @as_scheduled
// CHECK: memref.alloc() : memref<4x8xf32, #gpu
// CHECK-NOT: memref.alloc
func.func @as_scheduled(%a: memref<16x4xf32>, %b: memref<4x16xf32>, %c: memref<16x16xf32>) {
  linalg.matmul {irkit.schedule = {levels = [{kind = "parallel", sizes = [8, 8, 0]}]},
                 irkit.gpu_schedule = {kind = "shared_tile", inputs = [1]}}
      ins(%a, %b : memref<16x4xf32>, memref<4x16xf32>) outs(%c : memref<16x16xf32>)
  return
}

// CHECK-LABEL: func.func @not_tiled
// CHECK-NOT: memref.alloc
func.func @not_tiled(%x: memref<8xf32>, %y: memref<8xf32>) {
  // expected-remark @+1 {{input 0 not promoted: the op is in no parallel loop; tile it first}}
  linalg.abs ins(%x : memref<8xf32>) outs(%y : memref<8xf32>)
  return
}

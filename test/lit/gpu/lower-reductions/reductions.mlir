// RUN: irkit-opt %s --gpu-lower-reductions --cse --verify-semantics | FileCheck %s

// CHECK-LABEL: func.func @clusters
// CHECK: gpu.shuffle xor %{{.*}}, %c2_i32, %c32_i32
// CHECK-NEXT: arith.maximumf
// CHECK: gpu.shuffle xor %{{.*}}, %c4_i32, %c32_i32
// CHECK-NEXT: arith.maximumf
// CHECK-NEXT: memref.store
func.func @clusters(%x: memref<32xf32>) {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %0 = memref.load %x[%tx] : memref<32xf32>
    %1 = gpu.subgroup_reduce maximumf %0 cluster(size = 4, stride = 2) : (f32) -> f32
    memref.store %1, %x[%tx] : memref<32xf32>
    gpu.terminator
  }
  return
}

// CHECK-LABEL: func.func @two_warps
// CHECK: workgroup(%{{.*}}: memref<2xi32, #gpu.address_space<workgroup>>)
// CHECK-COUNT-5: gpu.shuffle xor
// CHECK: gpu.barrier
// CHECK-NOT: gpu.{{barrier|shuffle}}
// CHECK: gpu.terminator
func.func @two_warps(%x: memref<4x16xi32>) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c16 = arith.constant 16 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c16, %sy = %c4, %sz = %c1) {
    %0 = memref.load %x[%ty, %tx] : memref<4x16xi32>
    %1 = gpu.all_reduce add %0 uniform {} : (i32) -> i32
    memref.store %1, %x[%ty, %tx] : memref<4x16xi32>
    gpu.terminator
  }
  return
}

// The last warp is not whole. In a loop, the totals must be read before they are written again.
// CHECK-LABEL: func.func @ragged_in_a_loop
// CHECK: loop.for
// CHECK: arith.select
// CHECK: gpu.shuffle idx
// CHECK-COUNT-2: gpu.barrier
func.func @ragged_in_a_loop(%x: memref<2x37xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c37 = arith.constant 37 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c37, %sy = %c1, %sz = %c1) {
    loop.for %i = %c0 to %c2 step %c1 {
      %0 = memref.load %x[%i, %tx] : memref<2x37xi32>
      %1 = gpu.all_reduce %0 {
      ^bb0(%a: i32, %b: i32):
        %sum = arith.addi %a, %b : i32
        gpu.yield %sum : i32
      } : (i32) -> i32
      memref.store %1, %x[%i, %tx] : memref<2x37xi32>
    }
    gpu.terminator
  }
  return
}

// CHECK-LABEL: func.func @any_size
// CHECK: workgroup(%{{.*}}: memref<32xi32,
// CHECK: gpu.barrier
// CHECK: loop.for
func.func @any_size(%x: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %size = memref.dim %x, %c0 : memref<?xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %size, %sy = %c1, %sz = %c1) {
    %0 = memref.load %x[%tx] : memref<?xi32>
    %1 = gpu.all_reduce add %0 {} : (i32) -> i32
    memref.store %1, %x[%tx] : memref<?xi32>
    gpu.terminator
  }
  return
}

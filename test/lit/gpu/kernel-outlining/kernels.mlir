// RUN: irkit-opt %s --gpu-kernel-outlining --verify-semantics | FileCheck %s

// CHECK: module attributes {gpu.container_module}
func.func private @twice(%x: f32) -> f32 {
  %0 = arith.addf %x, %x : f32
  return %0 : f32
}

// CHECK-LABEL: func.func @reverse
// CHECK-NOT: memref.subview
// CHECK: %[[SQUARE:.*]] = arith.mulf
// CHECK-NEXT: gpu.launch_func @reverse_kernel::@reverse_kernel blocks in (%c1, %c1, %c1) threads in (%c4, %c1, %c1) args(%arg0 : memref<2x4xf32>, %[[SQUARE]] : f32)
// CHECK-NEXT: gpu.launch_func @named::@by_hand

// CHECK: gpu.module @reverse_kernel
// CHECK-NEXT: gpu.func @reverse_kernel(%{{.*}}: memref<2x4xf32>, %{{.*}}: f32) workgroup({{.*}}) kernel
// CHECK-SAME: irkit.min_blocks = 2 {{.*}} irkit.nodes = ["model/reverse"], known_block_size = array<i32: 4, 1, 1>
// CHECK-NEXT: gpu.thread_id x
// CHECK: memref.subview
// CHECK: gpu.return
// CHECK: func.func private @twice

// CHECK: gpu.module @named
// CHECK-NEXT: gpu.func @by_hand()
// CHECK-NOT: @twice
func.func @reverse(%x: memref<2x4xf32>, %scale: f32) attributes {irkit.nodes = ["model/reverse"]} {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %row = memref.subview %x[1, 0] [1, 4] [1, 1] : memref<2x4xf32> to memref<4xf32, strided<[1], offset: 4>>
  %square = arith.mulf %scale, %scale : f32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1)
      workgroup(%tile: memref<4xf32, #gpu.address_space<workgroup>>) {
    %0 = memref.load %row[%tx] : memref<4xf32, strided<[1], offset: 4>>
    memref.store %0, %tile[%tx] : memref<4xf32, #gpu.address_space<workgroup>>
    gpu.barrier
    %mirrored = affine.apply affine_map<(i, n) -> (n - 1 - i)>(%tx, %sx)
    %1 = memref.load %tile[%mirrored] : memref<4xf32, #gpu.address_space<workgroup>>
    %2 = func.call @twice(%1) : (f32) -> f32
    %3 = arith.mulf %2, %square : f32
    memref.store %3, %row[%tx] : memref<4xf32, strided<[1], offset: 4>>
    gpu.terminator
  } {irkit.min_blocks = 2}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) module(@named) function(@by_hand) {
    gpu.terminator
  }
  return
}

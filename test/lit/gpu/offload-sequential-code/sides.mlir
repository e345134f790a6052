// RUN: irkit-opt %s --gpu-offload-sequential-code --verify-semantics | FileCheck %s

// CHECK-LABEL: func.func @one_launch
// CHECK: memref.alloc() : memref<f32>
// CHECK: gpu.launch
// CHECK-NEXT: loop.for
// CHECK: arith.mulf
// CHECK-COUNT-2: memref.store
// CHECK-NOT: gpu.launch
// CHECK: return
func.func @one_launch(%x: memref<4xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0.0 : f32
  %sum = loop.for %i = %c0 to %c4 step %c1 iter_args(%so_far = %zero) -> f32 {
    %0 = memref.load %x[%i] : memref<4xf32>
    %1 = arith.addf %so_far, %0 : f32
    loop.yield %1 : f32
  }
  %square = arith.mulf %sum, %sum : f32
  %local = memref.alloca() : memref<f32>
  memref.store %square, %local[] : memref<f32>
  memref.store %square, %x[%c0] : memref<4xf32>
  return
}

// The check guards the allocation, so the host makes it too.
// CHECK-LABEL: func.func @size_from_data
// CHECK-NOT: gpu.launch
// CHECK: %[[LANDING:.*]] = memref.alloca() : memref<index>
// CHECK-NEXT: gpu.memcpy %[[LANDING]]
// CHECK-NEXT: %[[SIZE:.*]] = memref.load %[[LANDING]][]
// CHECK-NOT: gpu.launch
// CHECK: cf.assert
// CHECK-NEXT: memref.alloc(%[[SIZE]])
func.func @size_from_data(%sizes: memref<2xindex>) -> index {
  %c0 = arith.constant 0 : index
  %size = memref.load %sizes[%c0] : memref<2xindex>
  %is_valid = arith.cmpi sge, %size, %c0 : index
  cf.assert %is_valid, "the size is negative"
  %buffer = memref.alloc(%size) : memref<?xf32>
  %length = memref.dim %buffer, %c0 : memref<?xf32>
  return %length : index
}

// CHECK-LABEL: func.func @stays_on_device
// CHECK-NOT: gpu.memcpy
// CHECK: %[[SLOT:.*]] = memref.alloc() : memref<index>
// CHECK: gpu.launch
// CHECK: cf.assert
// CHECK: memref.store %{{.*}}, %[[SLOT]][]
// CHECK-NOT: gpu.memcpy
// CHECK: loop.for
// CHECK-NEXT: gpu.launch
// CHECK-NEXT: memref.load %[[SLOT]][]
// CHECK-NEXT: memref.subview
func.func @stays_on_device(%x: memref<2x4xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %first = memref.load %x[%c0, %c0] : memref<2x4xindex>
  %row = arith.andi %first, %c1 : index
  %is_inside = arith.cmpi ule, %row, %c1 : index
  cf.assert %is_inside, "no such row"
  %view = memref.subview %x[%row, 0] [1, 4] [1, 1] : memref<2x4xindex> to memref<4xindex, strided<[1], offset: ?>>
  loop.for %i = %c0 to %c4 step %c1 {
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
      memref.store %i, %view[%tx] : memref<4xindex, strided<[1], offset: ?>>
      gpu.terminator
    }
  }
  return
}

// Every thread can read the first scalar for itself, but not one that the launch overwrites.
// CHECK-LABEL: func.func @read_by_the_launch
// CHECK: gpu.launch
// CHECK-NEXT: memref.load %arg0[]
// CHECK-NEXT: memref.store %{{.*}}, %arg1
// CHECK: gpu.launch
// CHECK-NEXT: memref.load %arg1
// CHECK: gpu.launch
func.func @read_by_the_launch(%value: memref<f32>, %x: memref<4xf32>) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %0 = memref.load %value[] : memref<f32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    memref.store %0, %x[%tx] : memref<4xf32>
    gpu.terminator
  }
  %1 = memref.load %x[%c1] : memref<4xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    %2 = arith.negf %1 : f32
    memref.store %2, %x[%tx] : memref<4xf32>
    gpu.terminator
  }
  return
}

// CHECK-LABEL: func.func @carried_on_device
// CHECK-NOT: gpu.memcpy
// CHECK: return
func.func @carried_on_device(%x: memref<4xf32>, %start: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %last:2 = loop.for %i = %c0 to %c4 step %c1 iter_args(%total = %start, %earlier = %start) -> (f32, f32) {
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
      %0 = memref.load %x[%tx] : memref<4xf32>
      %1 = arith.addf %0, %earlier : f32
      memref.store %1, %x[%tx] : memref<4xf32>
      gpu.terminator
    }
    %2 = memref.load %x[%i] : memref<4xf32>
    %3 = arith.addf %total, %2 : f32
    loop.yield %3, %total : f32, f32
  }
  memref.store %last#0, %x[%c0] : memref<4xf32>
  return
}

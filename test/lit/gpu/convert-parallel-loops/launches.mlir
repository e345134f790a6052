// RUN: irkit-opt %s --convert-parallel-loops-to-gpu --cse --verify-semantics --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func.func @flattened
// CHECK: gpu.launch blocks({{.*}}) in (%{{.*}} = %c2, {{.*}}) threads({{.*}}) in (%{{.*}} = %c32,
// CHECK: arith.cmpi slt, %{{.*}}, %c35
// CHECK-NEXT: loop.if
// CHECK: arith.remui %{{.*}}, %c5_i32
// CHECK: arith.divui %{{.*}}, %c5_i32
func.func @flattened(%x: memref<8x20xindex>) {
  loop.forall (%i, %j) = (1, 0) to (8, 20) step (1, 4) {
    %0 = arith.addi %i, %j : index
    memref.store %0, %x[%i, %j] : memref<8x20xindex>
  }
  return
}

// CHECK-LABEL: func.func @dynamic
// CHECK: gpu.launch {{.*}} threads({{.*}}) in (%{{.*}} = %c256,
// CHECK: loop.for
// CHECK: arith.remui {{.*}} : index
func.func @dynamic(%x: memref<?x?xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %x, %c0 : memref<?x?xindex>
  %columns = memref.dim %x, %c1 : memref<?x?xindex>
  loop.parallel (%i, %j) = (%c0, %c1) to (%rows, %columns) step (%c1, %c1) {
    memref.store %j, %x[%i, %j] : memref<?x?xindex>
  }
  return
}

// CHECK-LABEL: func.func private @beyond_a_grid
// CHECK: gpu.launch blocks({{.*}}) in (%{{.*}} = %c2147483647,
// CHECK: loop.for %{{.*}} to %c1099511627776 step %c549755813632
// CHECK: arith.remui {{.*}} : index
func.func private @beyond_a_grid(%x: memref<1048576x1048576xi8>, %value: i8) {
  loop.forall (%i, %j) in (1048576, 1048576) {
    memref.store %value, %x[%i, %j] : memref<1048576x1048576xi8>
  }
  return
}

// CHECK-LABEL: func.func @mapped
// CHECK: gpu.launch {{.*}} workgroup(%{{.*}}: memref<6xf32, #gpu.address_space<workgroup>>)
// CHECK: memref.store
// CHECK-NEXT: gpu.barrier
// CHECK: memref.store
// CHECK-NEXT: gpu.barrier
// CHECK: arith.cmpi eq
// CHECK-NEXT: loop.if
// CHECK-NEXT: memref.store
func.func @mapped(%x: memref<3x6xf32>, %done: memref<3xindex>) {
  loop.forall (%row) in (3) {
    %copy = memref.alloc() : memref<6xf32>
    loop.forall (%i) in (6) {
      %0 = memref.load %x[%row, %i] : memref<3x6xf32>
      memref.store %0, %copy[%i] : memref<6xf32>
    } {mapping = [#gpu.thread<x>]}
    loop.forall (%i) in (6) {
      %mirrored = affine.apply affine_map<(i) -> (5 - i)>(%i)
      %0 = memref.load %copy[%mirrored] : memref<6xf32>
      memref.store %0, %x[%row, %i] : memref<3x6xf32>
    } {mapping = [#gpu.thread<x>]}
    memref.store %row, %done[%row] : memref<3xindex>
  } {mapping = [#gpu.block<y>]}
  return
}

// CHECK-LABEL: func.func @in_a_launch
// CHECK: gpu.launch blocks({{.*}}) threads(%[[THREAD:[a-z0-9]*]],
// CHECK: loop.for %{{.*}} = %[[THREAD]] to %c10 step %c4
// CHECK: gpu.barrier
func.func @in_a_launch(%x: memref<10xi32>) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    loop.forall (%i) in (10) {
      %0 = arith.index_cast %i : index to i32
      memref.store %0, %x[%i] : memref<10xi32>
    } {mapping = [#gpu.thread<x>]}
    gpu.terminator
  }
  return
}

// CHECK-LABEL: func.func @needs_a_barrier_across_blocks
// CHECK: gpu.launch
// CHECK-COUNT-2: loop.for
func.func @needs_a_barrier_across_blocks(%x: memref<2x4xindex>) {
  // expected-remark @+1 {{the mapping is not followed: it would have to synchronize}}
  loop.forall (%i) in (2) {
    loop.forall (%j) in (4) {
      memref.store %j, %x[%i, %j] : memref<2x4xindex>
    } {mapping = [#gpu.block<x>]}
    loop.forall (%j) in (2) {
      memref.store %i, %x[%i, %j] : memref<2x4xindex>
    } {mapping = [#gpu.block<x>]}
  } {mapping = [#gpu.block<y>]}
  return
}

// RUN: irkit-opt %s --gpu-map-parallel-loops | FileCheck %s
// RUN: irkit-opt %s --gpu-map-parallel-loops='mapping-policy=innermost-first min-threads=4' \
// RUN:   --convert-parallel-loops-to-gpu --verify-semantics | FileCheck %s --check-prefix=LAUNCH

// CHECK-LABEL: func.func @three_levels
// CHECK: } {mapping = [#gpu.loop_dim_map<processor = sequential, map = (d0) -> (d0), bound = (d0) -> (d0)>]}
// CHECK: } {mapping = [#gpu.loop_dim_map<processor = thread_x, {{[^#]*}}]}
// CHECK: } {mapping = [#gpu.loop_dim_map<processor = block_x, {{.*}}processor = block_y
// LAUNCH-LABEL: func.func @three_levels
// LAUNCH: gpu.launch blocks({{.*}}) in (%{{.*}} = %c3{{.*}} = %c2{{.*}}) threads({{.*}}) in (%{{.*}} = %c4
// LAUNCH: loop.for
// LAUNCH-NOT: loop.
func.func @three_levels(%x: memref<2x3x4x2xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  loop.parallel (%i, %j) = (%c0, %c0) to (%c2, %c3) step (%c1, %c1) {
    loop.parallel (%k) = (%c0) to (%c4) step (%c1) {
      loop.parallel (%l) = (%c0) to (%c2) step (%c1) {
        memref.store %j, %x[%i, %j, %k, %l] : memref<2x3x4x2xindex>
      }
    }
  }
  return
}

// With too few threads for `min-threads`, it is flattened instead.
// CHECK-LABEL: func.func @one_level
// CHECK: processor = block_x
// LAUNCH-LABEL: func.func @one_level
// LAUNCH: gpu.launch blocks({{.*}}) in (%{{.*}} = %c1{{.*}}) threads({{.*}}) in (%{{.*}} = %c4
func.func @one_level(%x: memref<4xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  loop.parallel (%i) = (%c0) to (%c4) step (%c1) {
    memref.store %i, %x[%i] : memref<4xindex>
  }
  return
}

// RUN: irkit-opt %s --verify-roundtrip | FileCheck %s

// CHECK: #map = affine_map<(d0)[s0] -> (d0 floordiv 4 + s0)>
// CHECK: #set = affine_set<(d0) : (d0 - 1 >= 0, d0 mod 2 == 0)>
func.func @indices(%i: index, %n: index) {
  // CHECK: affine.apply #map(%arg0)[%arg1]
  %0 = affine.apply affine_map<(i)[n] -> (i floordiv 4 + n)>(%i)[%n]
  %1 = affine.min affine_map<(i) -> (4, 10 - 1, i)>(%i)
  %2 = affine.max affine_map<()[n] -> (0, (n - 1) * 2)>()[%n]
  %3:2 = affine.delinearize_index %i into (4, %n) : index, index
  %4 = affine.linearize_index disjoint [%i, %i] by (%n) : index
  return
}

func.func @loops(%buffer: memref<?x?xf32>, %n: index, %zero: f32) {
  // CHECK: affine.for %arg3 = 0 to %arg1 {
  affine.for %i = 0 to %n step 1 {
    // CHECK: affine.for %arg4 = max #map{{.}}(%arg3)[%arg1] to 8 step 2 iter_args(%arg5 = %arg2) -> (f32) {
    %sum = affine.for %j = max affine_map<(i)[n] -> (i, n)>(%i)[%n] to 8 step 2 iter_args(%total = %zero) -> f32 {
      // CHECK: affine.load %arg0[%arg4 + 1, %arg3 * 2 - symbol(%arg1)] : memref<?x?xf32>
      %element = affine.load %buffer[%j + 1, 2 * %i - symbol(%n)] : memref<?x?xf32>
      affine.yield %element : f32
    }
    affine.if affine_set<(i) : (i >= 1, i mod 2 == 0)>(%i) {
      affine.store %sum, %buffer[%i, 0] : memref<?x?xf32>
    }
  }
  return
}

// RUN: irkit-opt %s --prefetch-weights --canonicalize --verify-semantics | FileCheck %s

// Four tiles of rows pass over each block of 512 elements, and each fetches a quarter of the next.
// Nothing is fetched from beyond the last block.
// CHECK:       #[[NEXT:.*]] = affine_map<(d0) -> (d0 * 512 + 512, 65024)>
// CHECK:       #[[MAP:.*]] = affine_map<(d0, d1, d2) -> (d0 + (d1 mod 4) * 128 + d2 * 64)>
// CHECK-LABEL: func.func @weights
// CHECK:         loop.parallel (%[[BLOCK:arg[0-9]+]], %[[ROW:arg[0-9]+]]) =
// CHECK:           loop.for %[[K:arg[0-9]+]] =
// CHECK:             %[[START:.*]] = affine.min #[[NEXT]](%[[BLOCK]])
// CHECK-NEXT:        %[[AT:.*]] = affine.apply #[[MAP]](%[[START]], %[[ROW]], %[[K]])
// CHECK-NEXT:        memref.prefetch %{{.*}}[%[[AT]]], read, locality<2>, data : memref<65536xf32>
func.func @weights(%w: memref<128x2x256xf32> {irkit.constant}, %out: memref<128x4x8xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0.0 : f32
  %zeros = arith.constant dense<0.0> : vector<8xf32>
  loop.parallel (%block, %row) = (%c0, %c0) to (%c2, %c4) step (%c1, %c1) {
    %panel = memref.subview %w[%block, 0, 0] [1, 2, 256] [1, 1, 1]
        : memref<128x2x256xf32> to memref<1x2x256xf32, strided<[512, 256, 1], offset: ?>>
    %sum = loop.for %k = %c0 to %c2 step %c1 iter_args(%so_far = %zeros) -> (vector<8xf32>) {
      %line = vector.transfer_read %panel[%c0, %k, %c0], %zero {in_bounds = [true]}
          : memref<1x2x256xf32, strided<[512, 256, 1], offset: ?>>, vector<8xf32>
      %next = arith.addf %so_far, %line : vector<8xf32>
      loop.yield %next : vector<8xf32>
    }
    vector.transfer_write %sum, %out[%block, %row, %c0] {in_bounds = [true]}
        : vector<8xf32>, memref<128x4x8xf32>
    loop.reduce
  }
  return
}

// A block that is read once leaves no time to fetch the next.
// CHECK-LABEL: func.func @one_pass
// CHECK-NOT:     memref.prefetch
func.func @one_pass(%w: memref<128x2x256xf32> {irkit.constant}, %out: memref<128x8xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0.0 : f32
  %zeros = arith.constant dense<0.0> : vector<8xf32>
  loop.parallel (%block) = (%c0) to (%c2) step (%c1) {
    %panel = memref.subview %w[%block, 0, 0] [1, 2, 256] [1, 1, 1]
        : memref<128x2x256xf32> to memref<1x2x256xf32, strided<[512, 256, 1], offset: ?>>
    %sum = loop.for %k = %c0 to %c2 step %c1 iter_args(%so_far = %zeros) -> (vector<8xf32>) {
      %line = vector.transfer_read %panel[%c0, %k, %c0], %zero {in_bounds = [true]}
          : memref<1x2x256xf32, strided<[512, 256, 1], offset: ?>>, vector<8xf32>
      %next = arith.addf %so_far, %line : vector<8xf32>
      loop.yield %next : vector<8xf32>
    }
    vector.transfer_write %sum, %out[%block, %c0] {in_bounds = [true]}
        : vector<8xf32>, memref<128x8xf32>
    loop.reduce
  }
  return
}

// RUN: irkit-translate --mlir-to-cuda %s | FileCheck %s

// CHECK: Build it with `nvcc -arch=sm_90`
module attributes {gpu.container_module, irkit.gpu = "sm_90"} {
  gpu.module @device {
    // CHECK: /* model/scale */
    // CHECK-NEXT: static __global__ void __launch_bounds__(128, 4) kernel_scale(const f32 *__restrict__ [[X:arg[0-9]+]],
    // CHECK-NEXT: f32 *__restrict__ [[Y:arg[0-9]+]]) {
    // CHECK: const i32 [[T:v[0-9]+]] = threadIdx.x;
    // CHECK-NEXT: #pragma unroll
    // CHECK-NEXT: for (i32 [[K:k[0-9]+]] = 0;
    // CHECK-NEXT: = (i32)((u32)[[T]] / 3);
    // CHECK-NEXT: = ([[T]] & 1) * 4;
    // CHECK-NEXT: = index_mod_i32(([[T]] - [[K]]), 43);
    // CHECK-NEXT: const f32x4 [[V:v[0-9]+]] = load_packets<f32x4, 16>(&[[X]][
    // CHECK: EACH_LANE(4) {{v[0-9]+}}[lane] = __fmul_rn([[V]][lane], [[V]][lane]);
    // CHECK-NEXT: store_packets<f32x4, 8>(&[[Y]][
    gpu.func @scale(%x: memref<43x8xf32>, %y: memref<43x8xf32>) kernel attributes {
        known_block_size = array<i32: 128, 1, 1>, irkit.min_blocks = 4, irkit.index_bits = 32,
        irkit.nodes = ["model/scale"]} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %t = gpu.thread_id x
      loop.for %k = %c0 to %c1 step %c1 {
        %row = affine.apply affine_map<(t) -> (t floordiv 3)>(%t) {irkit.nonnegative}
        %column = affine.apply affine_map<(t) -> (t mod 2 * 4)>(%t)
        %other = affine.apply affine_map<(t, k) -> ((t - k) mod 43)>(%t, %k)
        %v = vector.load %x[%row, %column] {alignment = 16} : memref<43x8xf32>, vector<4xf32>
        %square = arith.mulf %v, %v : vector<4xf32>
        vector.store %square, %y[%other, %column] {alignment = 8} : memref<43x8xf32>, vector<4xf32>
      } {irkit.unroll}
      gpu.return
    }

    // One launch passes overlapping parts of the arena, and the indices are not narrowed.
    // CHECK: kernel_shift(const f32 *{{arg[0-9]+}}, f32 *{{arg[0-9]+}}) {
    // CHECK: const i64 {{v[0-9]+}} = (i64)blockIdx.x * blockDim.x + threadIdx.x;
    // CHECK: printf("at %ld\012", (i64)
    gpu.func @shift(%x: memref<8xf32>, %y: memref<8xf32>) kernel {
      %i = gpu.global_id x
      %v = memref.load %x[%i] : memref<8xf32>
      memref.store %v, %y[%i] : memref<8xf32>
      gpu.printf "at %ld\n", %i : index
      gpu.return
    }

    // CHECK: kernel_column(
    // CHECK-NEXT: IRKIT_BUFFER({{arg[0-9]+}}, [[N:n[0-9]+]] ? [[N]] * 32 - 28 : 0);
    gpu.func @column(%x: memref<?xf32, strided<[8]>>) kernel {
      gpu.return
    }

    // CHECK-NOT: kernel_never_launched
    gpu.func @never_launched() kernel {
      gpu.return
    }
  }

  // CHECK: static bool function_main(
  // CHECK: if (!launch(context, NULL, kernel_scale, {1, 1, 1}, {128, 1, 1}, 0,
  // CHECK: extern "C" irkit_status irkit_run_main(
  func.func @main(%x: memref<43x8xf32>, %arena: memref<2048xi8> {irkit.workspace}) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c16 = arith.constant 16 : index
    %c128 = arith.constant 128 : index
    %y = memref.view %arena[%c128][] : memref<2048xi8> to memref<43x8xf32>
    %low = memref.view %arena[%c0][] : memref<2048xi8> to memref<8xf32>
    %high = memref.view %arena[%c16][] : memref<2048xi8> to memref<8xf32>
    gpu.launch_func @device::@scale blocks in (%c1, %c1, %c1) threads in (%c128, %c1, %c1)
        args(%x : memref<43x8xf32>, %y : memref<43x8xf32>)
    gpu.launch_func @device::@shift blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%low : memref<8xf32>, %high : memref<8xf32>)
    %column = memref.subview %x[0, 0] [%c16, 1] [1, 1] : memref<43x8xf32> to memref<?xf32, strided<[8]>>
    gpu.launch_func @device::@column blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%column : memref<?xf32, strided<[8]>>)
    return
  }
}

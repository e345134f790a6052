// RUN: irkit-opt %s --verify-roundtrip | FileCheck %s

!tile = memref<16x24xf16, #gpu.address_space<workgroup>>

// CHECK-LABEL: func.func @tensor_cores
func.func @tensor_cores(%tile: !tile, %i: index, %c: vector<2x2xf32>) -> vector<2x2xf32> {
  // CHECK: nvgpu.ldmatrix %{{.*}}[%{{.*}}, %{{.*}}] {numTiles = 4 : i32, transpose = false} : memref<{{.*}}> -> vector<4x2xf16>
  %a = nvgpu.ldmatrix %tile[%i, %i] {numTiles = 4 : i32, transpose = false} : !tile -> vector<4x2xf16>
  %b = nvgpu.ldmatrix %tile[%i, %i] {numTiles = 2 : i32, transpose = true} : !tile -> vector<2x2xf16>
  // CHECK: nvgpu.mma.sync(%{{.*}}) {mmaShape = [16, 8, 16]} : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf32>) -> vector<2x2xf32>
  %d = nvgpu.mma.sync (%a, %b, %c) {mmaShape = [16, 8, 16]}
      : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf32>) -> vector<2x2xf32>
  return %d : vector<2x2xf32>
}

// CHECK-LABEL: func.func @copies
func.func @copies(%x: memref<64xf16>, %tile: !tile, %i: index) {
  // CHECK: %[[WHOLE:.*]] = nvgpu.device_async_copy %{{.*}}], 8 {bypassL1} : memref<64xf16> to memref
  %whole = nvgpu.device_async_copy %x[%i], %tile[%i, %i], 8 {bypassL1} : memref<64xf16> to !tile
  // CHECK: %[[PART:.*]] = nvgpu.device_async_copy %{{.*}}], 4, %{{.*}} :
  %part = nvgpu.device_async_copy %x[%i], %tile[%i, %i], 4, %i : memref<64xf16> to !tile
  // CHECK: %[[GROUP:.*]] = nvgpu.device_async_create_group %[[WHOLE]], %[[PART]]
  %group = nvgpu.device_async_create_group %whole, %part
  // CHECK: nvgpu.device_async_wait %[[GROUP]] {numGroups = 1 : i32}
  nvgpu.device_async_wait %group {numGroups = 1 : i32}
  return
}

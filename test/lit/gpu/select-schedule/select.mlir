// RUN: irkit-opt %s --split-input-file --gpu-select-schedule --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func.func @large_product
// CHECK-NOT: irkit.schedule
// CHECK: linalg.matmul {irkit.gpu_schedule = {kind = "product", part = [{{8|16}}, 8], tile = [128, 128, {{.*}}]}}
func.func @large_product(%a: memref<16384x64xf32>, %b: memref<64x16384xf32>, %c: memref<16384x16384xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%c : memref<16384x16384xf32>)
  linalg.matmul ins(%a, %b : memref<16384x64xf32>, memref<64x16384xf32>) outs(%c : memref<16384x16384xf32>)
  return
}

// Small tiles give more multiprocessors something to do.
// CHECK-LABEL: func.func @small_product
// CHECK: kind = "product", part = [4, 4]
func.func @small_product(%a: memref<128x64xf32>, %b: memref<64x128xf32>, %c: memref<128x128xf32>) {
  linalg.matmul ins(%a, %b : memref<128x64xf32>, memref<64x128xf32>) outs(%c : memref<128x128xf32>)
  return
}

// CHECK-LABEL: func.func @halves
// CHECK: kind = "tensor_cores"
func.func @halves(%a: memref<128x64xbf16>, %b: memref<64x128xbf16>, %c: memref<128x128xf32>) {
  linalg.matmul ins(%a, %b : memref<128x64xbf16>, memref<64x128xbf16>) outs(%c : memref<128x128xf32>)
  return
}

// CHECK-LABEL: func.func @matrix_times_vector
// CHECK: kind = "rows", lanes = 4 : i64, team = 32
// CHECK: kind = "columns", lanes = 4
func.func @matrix_times_vector(%a: memref<1024x1024xf32>, %x: memref<1024xf32>, %y: memref<1024xf32>) {
  linalg.matvec ins(%a, %x : memref<1024x1024xf32>, memref<1024xf32>) outs(%y : memref<1024xf32>)
  linalg.vecmat ins(%y, %a : memref<1024xf32>, memref<1024x1024xf32>) outs(%x : memref<1024xf32>)
  return
}

// CHECK-LABEL: func.func @elementwise
// CHECK: linalg.abs {irkit.schedule = {lane_loop = 1 : i64, lanes = 8 : i64, levels = [{kind = "parallel", order = [0, 1], sizes = [1, 8]}]}}
// Rows of odd length cannot be read in aligned vectors.
// CHECK: linalg.abs ins
func.func @elementwise(%x: memref<9x64xf16>, %odd: memref<9x63xf32>) {
  linalg.abs ins(%x : memref<9x64xf16>) outs(%x : memref<9x64xf16>)
  linalg.abs ins(%odd : memref<9x63xf32>) outs(%odd : memref<9x63xf32>)
  return
}

// CHECK-LABEL: func.func @transpose
// CHECK: irkit.gpu_schedule = {inputs = [0], kind = "shared_tile"}, irkit.schedule = {{.*}} sizes = [32, 32]
func.func @transpose(%x: memref<100x64xf32>, %y: memref<64x100xf32>) {
  linalg.transpose ins(%x : memref<100x64xf32>) outs(%y : memref<64x100xf32>) permutation = [1, 0]
  return
}

// CHECK-LABEL: func.func @in_a_thread
// CHECK-NOT: schedule
func.func @in_a_thread(%x: memref<64xf32>, %n: index) {
  loop.parallel (%i) = (%n) to (%n) step (%n) {
    linalg.abs ins(%x : memref<64xf32>) outs(%x : memref<64xf32>)
  }
  return
}

// -----

module attributes {irkit.gpu = "sm_75"} {
// CHECK-LABEL: func.func @older_gpu
// CHECK: kind = "product"
func.func @older_gpu(%a: memref<128x64xf16>, %b: memref<64x128xf16>, %c: memref<128x128xf32>) {
  linalg.matmul ins(%a, %b : memref<128x64xf16>, memref<64x128xf16>) outs(%c : memref<128x128xf32>)
  return
}
}

// -----

func.func @aliased(%a: memref<64x64xf32>) {
  // expected-remark @+1 {{left to a plain mapping: it reads a buffer that it writes}}
  linalg.matmul ins(%a, %a : memref<64x64xf32>, memref<64x64xf32>) outs(%a : memref<64x64xf32>)
  return
}

// -----

func.func @unknown_kind(%a: memref<64x64xf32>, %c: memref<64x64xf32>) {
  // expected-error @+1 {{it must be a dictionary with a 'kind' of rows, columns, product}}
  linalg.matmul {irkit.gpu_schedule = {kind = "fast"}} ins(%a, %a : memref<64x64xf32>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
  return
}

// -----

func.func @too_many_threads(%a: memref<64x64xf32>, %c: memref<64x64xf32>) {
  // expected-error @+1 {{4096 threads cannot copy the operands of such a tile}}
  linalg.matmul {irkit.gpu_schedule = {kind = "product", tile = [256, 256, 8], part = [4, 4]}}
      ins(%a, %a : memref<64x64xf32>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
  return
}

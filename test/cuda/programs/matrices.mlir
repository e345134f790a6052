// wide = a * transpose(b) + 0.5, and narrow = transpose(a[:, :16] * b[:, 16:] + c[:, :16]).
!in = memref<16x32xf16>
!a = !gpu.mma_matrix<16x16xf16, "AOp">
!b = !gpu.mma_matrix<16x16xf16, "BOp">
!wide = !gpu.mma_matrix<16x16xf32, "COp">
!narrow = !gpu.mma_matrix<16x16xf16, "COp">
module attributes {gpu.container_module} {
  gpu.module @device {
    gpu.func @products(%a: !in, %b: !in, %c: !in, %wide: memref<16x16xf32>,
                       %narrow: memref<16x16xf16>) kernel {
      %c0 = arith.constant 0 : index
      %c16 = arith.constant 16 : index
      %c32 = arith.constant 32 : index
      %half = arith.constant 0.5 : f32
      %start = gpu.subgroup_mma_constant_matrix %half : !wide
      %total = loop.for %k = %c0 to %c32 step %c16 iter_args(%sum = %start) -> !wide {
        %x = gpu.subgroup_mma_load_matrix %a[%c0, %k] {leadDimension = 32 : index} : !in -> !a
        %y = gpu.subgroup_mma_load_matrix %b[%c0, %k] {leadDimension = 32 : index, transpose}
            : !in -> !b
        %next = gpu.subgroup_mma_compute %x, %y, %sum {b_transpose} : !a, !b -> !wide
        loop.yield %next : !wide
      }
      gpu.subgroup_mma_store_matrix %total, %wide[%c0, %c0] {leadDimension = 16 : index}
          : !wide, memref<16x16xf32>
      %x = gpu.subgroup_mma_load_matrix %a[%c0, %c0] {leadDimension = 32 : index} : !in -> !a
      %y = gpu.subgroup_mma_load_matrix %b[%c0, %c16] {leadDimension = 32 : index} : !in -> !b
      %z = gpu.subgroup_mma_load_matrix %c[%c0, %c0] {leadDimension = 32 : index} : !in -> !narrow
      %d = gpu.subgroup_mma_compute %x, %y, %z : !a, !b -> !narrow
      gpu.subgroup_mma_store_matrix %d, %narrow[%c0, %c0] {leadDimension = 16 : index, transpose}
          : !narrow, memref<16x16xf16>
      gpu.return
    }
  }
  func.func @main(%a: !in, %b: !in, %c: !in, %wide: memref<16x16xf32> {bufferize.result},
                  %narrow: memref<16x16xf16> {bufferize.result}) {
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    gpu.launch_func @device::@products blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1)
        args(%a : !in, %b : !in, %c : !in, %wide : memref<16x16xf32>, %narrow : memref<16x16xf16>)
    return
  }
}

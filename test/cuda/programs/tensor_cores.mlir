// c = a * transpose(b) by one warp, through the far end of 64 KB of dynamic shared memory.
!tile = memref<2x16x16xf16, #gpu.address_space<workgroup>>
module attributes {gpu.container_module} {
  gpu.module @device {
    gpu.func @product(%a: memref<16x16xf16>, %b: memref<16x16xf16>, %c: memref<16x16xf32>) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %far = arith.constant 64512 : index
      %zeros = arith.constant dense<0.0> : vector<2x2xf32>
      %lane = gpu.lane_id
      %bytes = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
      %tiles = memref.view %bytes[%far][] : memref<?xi8, #gpu.address_space<workgroup>> to !tile
      %row = affine.apply affine_map<(t) -> (t mod 16)>(%lane)
      %column = affine.apply affine_map<(t) -> (t floordiv 16 * 8)>(%lane)
      %first = nvgpu.device_async_copy %a[%row, %column], %tiles[%c0, %row, %column], 8
          : memref<16x16xf16> to !tile
      %second = nvgpu.device_async_copy %b[%row, %column], %tiles[%c1, %row, %column], 8
          : memref<16x16xf16> to !tile
      %group = nvgpu.device_async_create_group %first, %second
      nvgpu.device_async_wait %group
      gpu.barrier
      %left = nvgpu.ldmatrix %tiles[%c0, %row, %column] {numTiles = 4 : i32, transpose = false}
          : !tile -> vector<4x2xf16>
      %b_row = affine.apply affine_map<(t) -> (t mod 8 + t floordiv 16 * 8)>(%lane)
      %b_column = affine.apply affine_map<(t) -> (t floordiv 8 mod 2 * 8)>(%lane)
      %rights = nvgpu.ldmatrix %tiles[%c1, %b_row, %b_column] {numTiles = 4 : i32, transpose = false}
          : !tile -> vector<4x2xf16>
      %right0 = vector.extract_strided_slice %rights {offsets = [0], sizes = [2], strides = [1]}
          : vector<4x2xf16> to vector<2x2xf16>
      %right1 = vector.extract_strided_slice %rights {offsets = [2], sizes = [2], strides = [1]}
          : vector<4x2xf16> to vector<2x2xf16>
      %d0 = nvgpu.mma.sync(%left, %right0, %zeros) {mmaShape = [16, 8, 16]}
          : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf32>) -> vector<2x2xf32>
      %d1 = nvgpu.mma.sync(%left, %right1, %zeros) {mmaShape = [16, 8, 16]}
          : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf32>) -> vector<2x2xf32>
      %c2 = arith.constant 2 : index
      loop.for %half = %c0 to %c2 step %c1 {
        %i = affine.apply affine_map<(t, h) -> (t floordiv 4 + h * 8)>(%lane, %half)
        %j0 = affine.apply affine_map<(t) -> (t mod 4 * 2)>(%lane)
        %j1 = affine.apply affine_map<(t) -> (t mod 4 * 2 + 8)>(%lane)
        %pair0 = vector.extract %d0[%half] : vector<2xf32> from vector<2x2xf32>
        %pair1 = vector.extract %d1[%half] : vector<2xf32> from vector<2x2xf32>
        vector.store %pair0, %c[%i, %j0] {alignment = 8} : memref<16x16xf32>, vector<2xf32>
        vector.store %pair1, %c[%i, %j1] {alignment = 8} : memref<16x16xf32>, vector<2xf32>
      } {irkit.unroll}
      gpu.return
    }
  }
  func.func @main(%a: memref<16x16xf16>, %b: memref<16x16xf16>,
                  %c: memref<16x16xf32> {bufferize.result}) {
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    %bytes = arith.constant 65536 : i32
    gpu.launch_func @device::@product blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1)
        dynamic_shared_memory_size %bytes
        args(%a : memref<16x16xf16>, %b : memref<16x16xf16>, %c : memref<16x16xf32>)
    return
  }
}

// Scaled sums of rows: wide loads, shuffles, shared memory, a weight and the arena.
module attributes {gpu.container_module} {
  memref.global "private" constant @scales : memref<3xf32> = dense<[1.0, 2.0, -0.5]>
  gpu.module @device {
    gpu.func @sum(%x: memref<3x256xf32>, %sums: memref<3xf32>)
        workgroup(%parts: memref<2xf32, #gpu.address_space<workgroup>>) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>, irkit.min_blocks = 2} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c5 = arith.constant 5 : index
      %one = arith.constant 1 : i32
      %width = arith.constant 32 : i32
      %row = gpu.block_id x
      %thread = gpu.thread_id x
      %first = affine.apply affine_map<(t) -> (t * 4)>(%thread)
      %four = vector.load %x[%row, %first] {alignment = 16} : memref<3x256xf32>, vector<4xf32>
      %own = vector.reduction <add>, %four : vector<4xf32> into f32
      %total = loop.for %k = %c0 to %c5 step %c1 iter_args(%sum = %own) -> f32 {
        %bit = arith.index_cast %k : index to i32
        %distance = arith.shli %one, %bit : i32
        %other, %valid = gpu.shuffle xor %sum, %distance, %width : f32
        %next = arith.addf %sum, %other : f32
        loop.yield %next : f32
      } {irkit.unroll}
      %warp = affine.apply affine_map<(t) -> (t floordiv 32)>(%thread)
      memref.store %total, %parts[%warp] : memref<2xf32, #gpu.address_space<workgroup>>
      gpu.barrier
      %is_first = arith.cmpi eq, %thread, %c0 : index
      loop.if %is_first {
        %last = memref.load %parts[%c1] : memref<2xf32, #gpu.address_space<workgroup>>
        %both = arith.addf %total, %last : f32
        memref.store %both, %sums[%row] : memref<3xf32>
      }
      gpu.return
    }
    gpu.func @scale(%sums: memref<3xf32>, %scales: memref<3xf32>, %y: memref<3xf32>) kernel {
      %i = gpu.global_id x
      %sum = memref.load %sums[%i] : memref<3xf32>
      %scale = memref.load %scales[%i] : memref<3xf32>
      %scaled = arith.mulf %sum, %scale : f32
      memref.store %scaled, %y[%i] : memref<3xf32>
      gpu.return
    }
  }
  func.func @main(%x: memref<3x256xf32>, %y: memref<3xf32> {bufferize.result},
                  %arena: memref<128xi8> {irkit.workspace}) {
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %c64 = arith.constant 64 : index
    %sums = memref.view %arena[%c64][] : memref<128xi8> to memref<3xf32>
    %scales = memref.get_global @scales : memref<3xf32>
    gpu.launch_func @device::@sum blocks in (%c3, %c1, %c1) threads in (%c64, %c1, %c1)
        args(%x : memref<3x256xf32>, %sums : memref<3xf32>)
    gpu.launch_func @device::@scale blocks in (%c1, %c1, %c1) threads in (%c3, %c1, %c1)
        args(%sums : memref<3xf32>, %scales : memref<3xf32>, %y : memref<3xf32>)
    return
  }
}

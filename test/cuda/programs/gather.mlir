// A check in a kernel whose threads meet at a barrier, and a later kernel that trusts the check.
module attributes {gpu.container_module} {
  gpu.module @device {
    gpu.func @reversed(%x: memref<8xf32>, %at: memref<?xindex>, %y: memref<?xf32>)
        workgroup(%held: memref<64xf32, #gpu.address_space<workgroup>>) kernel {
      %c8 = arith.constant 8 : index
      %thread = gpu.thread_id x
      %count = gpu.block_dim x
      %position = memref.load %at[%thread] : memref<?xindex>
      %is_inside = arith.cmpi ult, %position, %c8 : index
      cf.assert %is_inside, "index \"out\" of range */" loc("model/gather")
      %value = memref.load %x[%position] : memref<8xf32>
      memref.store %value, %held[%thread] : memref<64xf32, #gpu.address_space<workgroup>>
      gpu.barrier
      %mirror = affine.apply affine_map<(t, n) -> (n - 1 - t)>(%thread, %count)
      %other = memref.load %held[%mirror] : memref<64xf32, #gpu.address_space<workgroup>>
      memref.store %other, %y[%thread] : memref<?xf32>
      gpu.return
    }
    gpu.func @count(%at: memref<?xindex>, %counts: memref<8xi32>) kernel {
      %one = arith.constant 1 : i32
      %i = gpu.block_id x
      %position = memref.load %at[%i] : memref<?xindex>
      %old = memref.atomic_rmw addi %one, %counts[%position] : (i32, memref<8xi32>) -> i32
      gpu.return
    }
  }
  func.func @main(%x: memref<8xf32>, %at: memref<?xindex>, %counts: memref<8xi32>) -> memref<?xf32> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %count = memref.dim %at, %c0 : memref<?xindex>
    %y = memref.alloc(%count) : memref<?xf32>
    gpu.launch_func @device::@reversed blocks in (%c1, %c1, %c1) threads in (%count, %c1, %c1)
        args(%x : memref<8xf32>, %at : memref<?xindex>, %y : memref<?xf32>)
    gpu.launch_func @device::@count blocks in (%count, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%at : memref<?xindex>, %counts : memref<8xi32>)
    return %y : memref<?xf32>
  }
}

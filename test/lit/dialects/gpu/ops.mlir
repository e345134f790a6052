// RUN: irkit-opt %s --verify-roundtrip | FileCheck %s

module attributes {gpu.container_module} {
  gpu.module @kernels [#nvvm.target<chip = "sm_90">] attributes {note} {
    // CHECK: gpu.func @scale(%arg0: memref<?xf32>) workgroup(%arg1: memref<32xf32, #gpu.address_space<workgroup>>) private(%arg2: {{.*}}) kernel
    gpu.func @scale(%data: memref<?xf32>) workgroup(%shared : memref<32xf32, #gpu.address_space<workgroup>>) private(%own : memref<1xf32, #gpu.address_space<private>>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
      // CHECK: gpu.thread_id x upper_bound 32
      %thread = gpu.thread_id x upper_bound 32
      %block = gpu.block_id y
      %width = gpu.block_dim z
      %grid = gpu.grid_dim x
      %global = gpu.global_id x
      %lane = gpu.lane_id
      %subgroup = gpu.subgroup_id : index
      %size = gpu.subgroup_size : index
      %count = gpu.num_subgroups : index
      %value = memref.load %data[%thread] : memref<?xf32>
      gpu.barrier
      %one = arith.constant 1 : i32
      %other, %valid = gpu.shuffle xor %value, %one, %one : f32
      // CHECK: uniform cluster(size = 4, stride = 2)
      %sum = gpu.subgroup_reduce add %value uniform cluster(size = 4, stride = 2) : (f32) -> f32
      %total = gpu.all_reduce add %value uniform {} : (f32) -> f32
      %largest = gpu.all_reduce %value {
      ^bb0(%lhs: f32, %rhs: f32):
        %larger = arith.maximumf %lhs, %rhs : f32
        gpu.yield %larger : f32
      } : (f32) -> f32
      %bytes = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
      %cluster = gpu.cluster_id x
      %clusters = gpu.cluster_dim x
      gpu.printf "%f\n", %other : f32
      gpu.return
    }
    gpu.func @multiply(%a: memref<16x16xf16>, %i: index) {
      %0 = gpu.subgroup_mma_load_matrix %a[%i, %i] {leadDimension = 16 : index} : memref<16x16xf16> -> !gpu.mma_matrix<16x16xf16, "AOp">
      %1 = gpu.subgroup_mma_load_matrix %a[%i, %i] {leadDimension = 16 : index, transpose} : memref<16x16xf16> -> !gpu.mma_matrix<16x16xf16, "BOp">
      %zero = arith.constant 0.0 : f16
      %2 = gpu.subgroup_mma_constant_matrix %zero : !gpu.mma_matrix<16x16xf16, "COp">
      %3 = gpu.subgroup_mma_compute %0, %1, %2 : !gpu.mma_matrix<16x16xf16, "AOp">, !gpu.mma_matrix<16x16xf16, "BOp"> -> !gpu.mma_matrix<16x16xf16, "COp">
      gpu.subgroup_mma_store_matrix %3, %a[%i, %i] {leadDimension = 16 : index} : !gpu.mma_matrix<16x16xf16, "COp">, memref<16x16xf16>
      gpu.return
    }
  }
  func.func @host(%n: index, %host: memref<?xf32>, %bytes: i32, %any: memref<*xf32>, %zero: f32) {
    gpu.host_register %any : memref<*xf32>
    %start = gpu.wait async
    // CHECK: %1:2 = gpu.alloc async [%0] (%arg0) : memref<?xf32>
    %device, %allocated = gpu.alloc async [%start] (%n) : memref<?xf32>
    %both = gpu.alloc host_shared () : memref<4xf32>
    %copied = gpu.memcpy async [%allocated] %device, %host : memref<?xf32>, memref<?xf32>
    gpu.memset %both, %zero : memref<4xf32>, f32
    %ran = gpu.launch_func async [%copied] @kernels::@scale blocks in (%n, %n, %n) threads in (%n, %n, %n) dynamic_shared_memory_size %bytes args(%device : memref<?xf32>)
    gpu.launch_func @kernels::@scale clusters in (%bytes, %bytes, %bytes) blocks in (%bytes, %bytes, %bytes) threads in (%bytes, %bytes, %bytes) : i32 args(%device : memref<?xf32>)
    gpu.wait [%ran]
    // CHECK: gpu.launch blocks(%arg5, %arg6, %arg7) in (%arg11 = %arg0, %arg12 = %arg0, %arg13 = %arg0) threads(%arg8, %arg9, %arg10)
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) dynamic_shared_memory_size %bytes workgroup(%shared : memref<32xf32, 3>) {
      memref.store %zero, %shared[%tx] : memref<32xf32, 3>
      memref.store %zero, %device[%gx] : memref<?xf32>
      gpu.terminator
    } {note}
    %done = gpu.launch async [%ran] clusters(%cx, %cy, %cz) in (%kx = %n, %ky = %n, %kz = %n) blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
      memref.store %zero, %device[%cy] : memref<?xf32>
      memref.store %zero, %device[%kz] : memref<?xf32>
      gpu.terminator
    }
    gpu.dealloc %device : memref<?xf32>
    gpu.host_unregister %any : memref<*xf32>
    return
  }
}

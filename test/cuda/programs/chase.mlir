// Follows links until one is negative, and returns that many sevens: a host loop that depends on
// the device, a check, a device function with branches, and a result whose size depends on data.
module attributes {gpu.container_module} {
  gpu.module @device {
    func.func private @next(%links: memref<?xi64>, %at: i64) -> i64 {
      %c0 = arith.constant 0 : index
      %size = memref.dim %links, %c0 : memref<?xi64>
      %position = arith.index_cast %at : i64 to index
      %is_inside = arith.cmpi ult, %position, %size : index
      cf.assert %is_inside, "link out of range" loc("model/chase")
      %link = memref.load %links[%position] : memref<?xi64>
      %is_loop = arith.cmpi eq, %link, %at : i64
      cf.cond_br %is_loop, ^stop, ^done(%link : i64)
    ^stop:
      %end = arith.constant -1 : i64
      %also = arith.addi %end, %end : i64
      cf.br ^done(%also : i64)
    ^done(%result: i64):
      return %result : i64
    }
    gpu.func @step(%links: memref<?xi64>, %cursor: memref<i64>) kernel {
      %at = memref.load %cursor[] : memref<i64>
      %next = func.call @next(%links, %at) : (memref<?xi64>, i64) -> i64
      memref.store %next, %cursor[] : memref<i64>
      gpu.return
    }
  }
  func.func @main(%links: memref<?xi64>, %start: i64) -> (index, memref<?x2xf32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0 : i64
    %seven = arith.constant 7.0 : f32
    %cursor = memref.alloc() : memref<i64>
    %seen = memref.alloca() : memref<i64>
    memref.store %start, %seen[] : memref<i64>
    gpu.memcpy %cursor, %seen : memref<i64>, memref<i64>
    %count = loop.while (%steps = %c0) : (index) -> index {
      gpu.memcpy %seen, %cursor : memref<i64>, memref<i64>
      %at = memref.load %seen[] : memref<i64>
      %goes_on = arith.cmpi sge, %at, %zero : i64
      loop.condition(%goes_on) %steps : index
    } do {
    ^bb0(%steps: index):
      gpu.launch_func @device::@step blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
          args(%links : memref<?xi64>, %cursor : memref<i64>)
      %more = arith.addi %steps, %c1 : index
      loop.yield %more : index
    }
    memref.dealloc %cursor : memref<i64>
    %sevens = memref.alloc(%count) : memref<?x2xf32>
    gpu.memset %sevens, %seven : memref<?x2xf32>, f32
    return %count, %sevens : index, memref<?x2xf32>
  }
}

// A gather of the first `count` rows, which checks its indices in parallel and allocates as it goes.
func.func private @check(%at: index) {
  %size = arith.constant 8 : index
  %inside = arith.cmpi ult, %at, %size : index
  cf.assert %inside, "index \"out\" of range: 100%" loc("model/gather")
  return
}

func.func @main(%x: memref<8xf32>, %count: index, %indices: memref<2xindex>,
                %out: memref<2xf32> {bufferize.result}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %gathered = memref.alloc(%count) : memref<?xf32>
  loop.parallel (%i) = (%c0) to (%count) step (%c1) {
    %own = memref.alloc(%count) : memref<?xindex>
    %at = memref.load %indices[%i] : memref<2xindex>
    memref.store %at, %own[%i] : memref<?xindex>
    func.call @check(%at) : (index) -> ()
    %value = memref.load %x[%at] : memref<8xf32>
    memref.store %value, %gathered[%i] : memref<?xf32>
    memref.dealloc %own : memref<?xindex>
    loop.reduce
  }
  memref.copy %gathered, %out : memref<?xf32> to memref<2xf32>
  memref.dealloc %gathered : memref<?xf32>
  return
}

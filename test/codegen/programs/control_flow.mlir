// Values that leave loops and branches: scalars that swap places, vectors, masks and buffers.
func.func @main(%x: memref<4x10xf32>, %two: index,
                %sums: memref<10xf32> {bufferize.result},
                %positive: memref<10xi1> {bufferize.result},
                %steps: memref<10xindex> {bufferize.result}) -> (i32, i32, index, f32, i8) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0.0 : f32
  %zeros = arith.constant dense<0.0> : vector<10xf32>
  %some = arith.constant dense<[true, true, false, true, true, true, true, true, true, true]> : vector<10xi1>
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32

  %a, %b, %sum, %all, %ignored = loop.for %i = %c0 to %c4 step %c1
      iter_args(%p = %one, %q = %three, %acc = %zeros, %mask = %some, %never = %zero)
      -> (i32, i32, vector<10xf32>, vector<10xi1>, f32) {
    %row = vector.transfer_read %x[%i, %c0], %zero {in_bounds = [true]} : memref<4x10xf32>, vector<10xf32>
    %total = arith.addf %acc, %row : vector<10xf32>
    %wide = arith.extf %total : vector<10xf32> to vector<10xf64>
    %bound = arith.constant dense<-1.0> : vector<10xf64>
    %above = arith.cmpf ogt, %wide, %bound : vector<10xf64>
    %both = arith.andi %above, %mask : vector<10xi1>
    %next = arith.addi %p, %q : i32
    loop.yield %next, %p, %total, %both, %zero : i32, i32, vector<10xf32>, vector<10xi1>, f32
  }
  vector.transfer_write %sum, %sums[%c0] {in_bounds = [true]} : vector<10xf32>, memref<10xf32>
  vector.transfer_write %all, %positive[%c0] {in_bounds = [true]} : vector<10xi1>, memref<10xi1>
  %lanes = vector.step : vector<10xindex>
  %shift = vector.broadcast %two : index to vector<10xindex>
  %shifted = arith.muli %lanes, %shift : vector<10xindex>
  vector.transfer_write %shifted, %steps[%c0] {in_bounds = [true]} : vector<10xindex>, memref<10xindex>

  %limit = arith.constant 100 : index
  %last:2 = loop.while (%m = %c1, %n = %two) : (index, index) -> (index, index) {
    %goes_on = arith.cmpi slt, %m, %limit : index
    loop.condition(%goes_on) %n, %m : index, index
  } do {
  ^bb0(%n: index, %m: index):
    %larger = arith.addi %m, %n : index
    loop.yield %larger, %m : index, index
  }

  %is_two = arith.cmpi ugt, %two, %c1 : index
  %chosen = loop.if %is_two -> memref<?xf32> {
    %view = memref.cast %sums : memref<10xf32> to memref<?xf32>
    loop.yield %view : memref<?xf32>
  } else {
    %flat = memref.collapse_shape %x [[0, 1]] : memref<4x10xf32> into memref<40xf32>
    %view = memref.cast %flat : memref<40xf32> to memref<?xf32>
    loop.yield %view : memref<?xf32>
  }
  %element = memref.load %chosen[%c4] : memref<?xf32>

  // The step after the last would overflow eight bits.
  %low = arith.constant 100 : i8
  %high = arith.constant 127 : i8
  %stride = arith.constant 20 : i8
  %final = loop.for %k = %low to %high step %stride iter_args(%seen = %low) -> i8 : i8 {
    loop.yield %k : i8
  }
  return %a, %b, %last#1, %element, %final : i32, i32, index, f32, i8
}

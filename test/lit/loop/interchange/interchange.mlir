// RUN: irkit-opt %s --loop-interchange='order=1,0' --verify-semantics --verify-diagnostics \
// RUN:   | FileCheck %s
// RUN: not irkit-opt %s --loop-interchange='order=1,1' 2>&1 | FileCheck %s --check-prefix=ORDER

// ORDER: error: the 'order' of 'loop-interchange' must be a permutation

// The terms of each sum keep their order.
// CHECK-LABEL: func.func @column_sums
// CHECK: loop.for %[[I:.*]] = {{.*}} to %c4
// CHECK: loop.for %[[J:.*]] = {{.*}} to %c8
// CHECK-NEXT: memref.load %arg0[%[[I]], %[[J]]]
func.func @column_sums(%x: memref<4x8xf32>, %sums: memref<8xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  loop.for %j = %c0 to %c8 step %c1 {
    loop.for %i = %c0 to %c4 step %c1 {
      %0 = memref.load %x[%i, %j] : memref<4x8xf32>
      %1 = memref.load %sums[%j] : memref<8xf32>
      %2 = arith.addf %0, %1 : f32
      memref.store %2, %sums[%j] : memref<8xf32>
    }
  }
  return
}

// CHECK-LABEL: func.func @overlapping_views
func.func @overlapping_views(%x: memref<5x5xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %from = memref.subview %x[0, 1] [4, 4] [1, 1] : memref<5x5xf32> to memref<4x4xf32, strided<[5, 1], offset: 1>>
  %to = memref.subview %x[1, 0] [4, 4] [1, 1] : memref<5x5xf32> to memref<4x4xf32, strided<[5, 1], offset: 5>>
  // expected-remark @+1 {{may touch the same element}}
  loop.for %i = %c0 to %c4 step %c1 {
    loop.for %j = %c0 to %c4 step %c1 {
      %0 = memref.load %from[%i, %j] : memref<4x4xf32, strided<[5, 1], offset: 1>>
      memref.store %0, %to[%i, %j] : memref<4x4xf32, strided<[5, 1], offset: 5>>
    }
  }
  return
}

func.func private @touch(%x: memref<f32>) {
  return
}

func.func @call(%x: memref<f32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-remark @+1 {{not interchanged: the effects of 'func.call'}}
  loop.for %i = %c0 to %n step %c1 {
    loop.for %j = %c0 to %n step %c1 {
      func.call @touch(%x) : (memref<f32>) -> ()
    }
  }
  return
}

func.func @imperfect(%x: memref<4x4xf32>, %value: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  // expected-remark @+1 {{2 perfectly nested loops are needed, but there are 1}}
  loop.for %i = %c0 to %c4 step %c1 {
    %0 = memref.load %x[%i, %i] : memref<4x4xf32>
    loop.for %j = %c0 to %c4 step %c1 {
      memref.store %0, %x[%i, %j] : memref<4x4xf32>
    }
  }
  return
}

// RUN: irkit-opt %s --gpu-parallelize-loops --verify-semantics --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func.func @scan_down_columns
// CHECK: loop.parallel (%[[J:.*]]) =
// CHECK-NEXT: loop.for %[[I:.*]] = %c1
// CHECK-NOT: loop.for
// CHECK: memref.store %{{.*}}, %arg0[%[[I]], %[[J]]]
func.func @scan_down_columns(%x: memref<9x9xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  loop.for %i = %c1 to %c9 step %c1 {
    %above = arith.subi %i, %c1 : index
    loop.for %j = %c0 to %c9 step %c1 {
      %0 = memref.load %x[%above, %j] : memref<9x9xf32>
      %1 = memref.load %x[%i, %j] : memref<9x9xf32>
      %2 = arith.addf %0, %1 : f32
      memref.store %2, %x[%i, %j] : memref<9x9xf32>
    }
  }
  return
}

// A thread of its own would read the first element of a row after another has changed it.
// CHECK-LABEL: func.func @reads_before_the_row
// CHECK: loop.parallel (%{{[a-z0-9]*}}) =
// CHECK-NEXT: memref.load
// CHECK-NEXT: loop.for
func.func @reads_before_the_row(%x: memref<9x9xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  loop.for %i = %c0 to %c9 step %c1 {
    %first = memref.load %x[%i, %c0] : memref<9x9xf32>
    loop.for %j = %c0 to %c9 step %c1 {
      %0 = memref.load %x[%i, %j] : memref<9x9xf32>
      %1 = arith.subf %0, %first : f32
      memref.store %1, %x[%i, %j] : memref<9x9xf32>
    }
  }
  return
}

// A sum that a program spells out keeps its order.
// CHECK-LABEL: func.func @sums_in_order
// CHECK-NOT: loop.parallel
// CHECK: return
func.func @sums_in_order(%x: memref<80xf32>, %total: memref<f32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c80 = arith.constant 80 : index
  // expected-remark @+1 {{may touch the same element}}
  loop.for %i = %c0 to %c80 step %c1 {
    %0 = memref.load %x[%i] : memref<80xf32>
    %1 = memref.load %total[] : memref<f32>
    %2 = arith.addf %0, %1 : f32
    memref.store %2, %total[] : memref<f32>
  }
  return
}

// CHECK-LABEL: func.func @scatter_subtract
// CHECK: loop.parallel
// CHECK: %[[TERM:.*]] = arith.subi %c0_i32
// CHECK-NEXT: memref.atomic_rmw addi %[[TERM]], %arg2
func.func @scatter_subtract(%keys: memref<80xindex>, %x: memref<80xi32>, %y: memref<4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c80 = arith.constant 80 : index
  loop.for %i = %c0 to %c80 step %c1 {
    %key = memref.load %keys[%i] : memref<80xindex>
    %k = arith.andi %key, %c3 : index
    %0 = memref.load %y[%k] : memref<4xi32>
    %1 = memref.load %x[%i] : memref<80xi32>
    %2 = arith.subi %0, %1 : i32
    memref.store %2, %y[%k] : memref<4xi32>
  }
  return
}

// CHECK-LABEL: func.func @last_row_wins
// CHECK: %[[WINNERS:.*]] = memref.alloc() : memref<4xi32>
// CHECK: loop.parallel (%{{[a-z0-9]*}}) =
// CHECK: memref.store %c-1_i32, %[[WINNERS]]
// CHECK: loop.parallel (%{{[a-z0-9]*}}) =
// CHECK: memref.atomic_rmw maxs %{{.*}}, %[[WINNERS]]
// CHECK: loop.parallel (%{{.*}}, %{{.*}}) =
// CHECK: memref.load %[[WINNERS]]
// CHECK: loop.if
// CHECK-NEXT: memref.store %{{.*}}, %arg2
func.func @last_row_wins(%keys: memref<20xindex>, %x: memref<20x4xf32>, %y: memref<4x4xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c20 = arith.constant 20 : index
  loop.for %i = %c0 to %c20 step %c1 {
    %k = memref.load %keys[%i] : memref<20xindex>
    %is_inside = arith.cmpi ult, %k, %c4 : index
    loop.if %is_inside {
      loop.for %j = %c0 to %c4 step %c1 {
        %0 = memref.load %x[%i, %j] : memref<20x4xf32>
        memref.store %0, %y[%k, %j] : memref<4x4xf32>
      }
    }
  }
  return
}
